import numpy as np
import pytest

from tck.base.neighbours import Index, neighbour_graph


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("search", ["brute", "kd-tree"])
def test_search_matches_sorting_every_distance(seed, search):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(60, 1 + 7 * seed))
    queries = rng.normal(size=(9, 1 + 7 * seed))
    plain = ((queries[:, None] - points) ** 2).sum(axis=2)
    distances, indices = Index(points, search).nearest(queries, 5)
    assert (indices == plain.argsort(axis=1)[:, :5]).all()
    assert np.allclose(distances, np.sort(plain, axis=1)[:, :5])


def test_a_duplicate_point_is_never_its_own_neighbour():
    indices = neighbour_graph(np.zeros((8, 3)), 2)[1]
    assert indices.shape == (8, 2)
    assert (indices != np.arange(8)[:, None]).all()
