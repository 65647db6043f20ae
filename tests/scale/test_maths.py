import numpy as np
import pytest
from scipy import linalg

from tck.config.sections import LayerConfig
from tck.scale import eigenmap
from tck.scale.energy import descend, energy_and_gradient
from tck.scale.graph import build_neighbourhoods
from tck.scale.rbf import fit_mapping


def plain_energy(inputs, outputs, labels, count, pull, push):
    """Equations 1 to 4, word for word."""
    gap = ((inputs[:, None] - inputs) ** 2).sum(axis=2)
    near = [sorted(set(range(len(inputs))) - {j}, key=gap[j].__getitem__)[:count] for j in range(len(inputs))]
    t = np.mean([gap[j, k] for j in range(len(inputs)) for k in near[j]])
    d = ((outputs[:, None] - outputs) ** 2).sum(axis=2)
    total = 0.0
    for j, around in enumerate(near):
        for k in around:
            total += (1 - pull - push) * d[j, k] * np.exp(-gap[j, k] / t)
            if labels[j] & labels[k]:
                total += pull * d[j, k]
                total += push * sum(max(0, 1 + d[j, k] - d[j, q]) for q in around if not labels[j] & labels[q])
    return total


@pytest.mark.parametrize(("seed", "pull", "push"), [(0, 1, 0), (1, 0, 1), (2, 0, 0), (3, 0.2, 0.3)])
def test_energy_and_gradient_match_the_equations(seed, pull, push, monkeypatch):
    monkeypatch.setattr("tck.base.neighbours.BLOCK_VALUES", 100)
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(14, 4))
    outputs = rng.normal(size=(14, 3))
    labels = np.column_stack([rng.integers(3, size=14), rng.choice([-1, 3], 14)])
    sets = [set(row) - {-1} for row in labels.tolist()]
    energy, gradient = energy_and_gradient(outputs, build_neighbourhoods(inputs, labels, 5, 0), pull, push)
    assert energy == pytest.approx(plain_energy(inputs, outputs, sets, 5, pull, push), rel=1e-4)
    for place in np.ndindex(outputs.shape):
        nudge = np.zeros_like(outputs)
        nudge[place] = 1e-6
        up, down = (plain_energy(inputs, outputs + sign * nudge, sets, 5, pull, push) for sign in (1, -1))
        assert gradient[place] == pytest.approx((up - down) / 2e-6, abs=2e-3)


@pytest.mark.parametrize("dense_limit", [5000, 10])
def test_the_eigenmap_solves_the_generalised_problem(dense_limit, monkeypatch):
    monkeypatch.setattr(eigenmap, "DENSE_LIMIT", dense_limit)
    rng = np.random.default_rng(0)
    adjacency = build_neighbourhoods(rng.normal(size=(60, 3)), np.zeros((60, 1), int), 8, 0).adjacency()
    degree = np.diag(adjacency.toarray().sum(axis=1))
    plain = linalg.eigh(degree - adjacency.toarray(), degree)[1][:, 1:4]
    assert np.allclose(np.abs(eigenmap.component_eigenmap(adjacency, 3, rng)), np.abs(plain), atol=2e-3)


def test_pieces_of_a_graph_start_apart_and_descent_lowers_the_energy():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 10)[:, None]
    graph = build_neighbourhoods(rng.normal(size=(30, 3)) + 100 * labels, labels, 4, 0)
    start = eigenmap.eigenmap(graph.adjacency(), 40, rng)
    gaps = np.linalg.norm(start[:, None] - start, axis=2)
    assert gaps[labels != labels.T].min() > gaps[labels == labels.T].max()
    end = descend(start, graph, 0.2, 0.3, 30, lambda _: None)
    assert energy_and_gradient(end, graph, 0.2, 0.3)[0] < 0.2 * energy_and_gradient(start, graph, 0.2, 0.3)[0]


def test_the_papers_regression_is_least_squares_on_each_outputs_own_centres():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(50, 4))
    targets = rng.normal(size=(50, 2))
    mapping = fit_mapping(points, targets, LayerConfig(kernels=7, kernel_width="paper", ridge=0, whiten=False), rng)
    own_centres = [mapping.centres[weights != 0] + mapping.origin for weights in mapping.weights.T]
    assert [len(centres) for centres in own_centres] == [7, 7]
    assert len(mapping.centres) > 7
    gaps = np.sort(np.linalg.norm(own_centres[0][:, None] - own_centres[0], axis=2))
    assert mapping.sigma == pytest.approx(gaps[:, 1].mean(), rel=1e-4)
    for centres, target, found in zip(own_centres, targets.T, mapping(points).T, strict=True):
        design = np.exp(-((points[:, None] - centres) ** 2).sum(axis=2) / (2 * mapping.sigma**2))
        assert np.allclose(found, design @ np.linalg.lstsq(design, target, rcond=None)[0], atol=1e-3)


def test_a_wide_layer_passes_on_more_numbers_than_it_has_kernels():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(80, 30))
    mapping = fit_mapping(points, points, LayerConfig(kernels=5, kernel_width="paper", ridge=0, whiten=False), rng)
    assert np.linalg.matrix_rank(mapping(points), tol=1e-3) == 30
