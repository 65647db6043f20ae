"""Nearest neighbours by kd-tree or by brute force, with the same answers either way."""

from importlib.util import find_spec
from typing import Literal

import numpy as np

Search = Literal["auto", "brute", "kd-tree"]

KD_TREE_MAX_WIDTH = 16  # wider than this, a kd-tree visits most points and loses to a matrix product
KD_TREE_MIN_POINTS = 20_000  # below this, importing scikit-learn costs more than the tree saves
BLOCK_VALUES = 2**22


def squared_distances(queries: np.ndarray, points: np.ndarray, norms: np.ndarray | None = None) -> np.ndarray:
    """All pairs, [queries, points]. `norms` are the points' squared lengths, if known."""
    distances = queries @ points.T
    distances *= -2
    distances += np.einsum("ij,ij->i", points, points) if norms is None else norms
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    return np.maximum(distances, 0, out=distances)


def whitener(scatter: np.ndarray, shrinkage: float) -> np.ndarray:
    """A matrix after which that scatter, with `shrinkage` times its mean variance added, is alike in all directions."""
    least = shrinkage * scatter.diagonal().mean() + 1e-12
    return np.linalg.inv(np.linalg.cholesky(scatter + least * np.eye(len(scatter)))).T.astype(np.float32)


def blocks(rows: int, columns: int) -> list[slice]:
    """Runs of rows small enough that a [rows, columns] block is cheap to hold."""
    step = max(1, BLOCK_VALUES // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def smallest(distances: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` smallest values and their columns, ascending; ties go to the lower column."""
    if count == 1:
        chosen = distances.argmin(axis=1)[:, None]
        return np.take_along_axis(distances, chosen, axis=1), chosen
    cutoff = np.partition(distances, count - 1, axis=1)[:, count - 1 : count]
    rows, columns = np.nonzero(distances <= cutoff)
    order = np.lexsort((distances[rows, columns], rows))
    chosen = columns[order][np.searchsorted(rows, np.arange(len(distances)))[:, None] + np.arange(count)]
    return np.take_along_axis(distances, chosen, axis=1), chosen


class Index:
    def __init__(self, points: np.ndarray, search: Search = "auto") -> None:
        self.points = points
        self.norms = np.einsum("ij,ij->i", points, points)
        self.tree = None
        narrow_and_long = points.shape[1] <= KD_TREE_MAX_WIDTH and len(points) >= KD_TREE_MIN_POINTS
        wants_tree = search == "kd-tree" or (search == "auto" and narrow_and_long)
        if wants_tree and find_spec("sklearn"):  # the small install lacks it
            from sklearn.neighbors import KDTree

            self.tree = KDTree(points)

    def nearest(self, queries: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Squared distances and indices of up to `count` neighbours a query, nearest first."""
        count = min(count, len(self.points))
        if self.tree is not None:
            distances, indices = self.tree.query(queries, k=count)
            return (distances**2).astype(self.points.dtype), indices
        found = [
            smallest(squared_distances(queries[rows], self.points, self.norms), count)
            for rows in blocks(len(queries), len(self.points))
        ]
        return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])


def neighbour_graph(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `count` nearest other points, as `Index.nearest` gives them."""
    distances, indices = Index(points).nearest(points, count + 1)
    # Among duplicates a point need not come first in its own list, or appear at all.
    others = np.argsort(indices == np.arange(len(points))[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(distances, others, axis=1), np.take_along_axis(indices, others, axis=1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
