"""Each sample's neighbourhood S(j), its heat-kernel weights, and which neighbours share a label with it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tck.base.neighbours import neighbour_graph


@dataclass(frozen=True)
class Neighbourhoods:
    """[samples, slots] arrays. An empty slot is neither `same` nor `other`, and has no `heat`."""

    index: np.ndarray
    heat: np.ndarray
    same: np.ndarray
    other: np.ndarray

    def matrix_of(self, values: np.ndarray) -> sparse.csr_matrix:
        """[samples, samples], from a value for each slot."""
        count, slots = self.index.shape
        rows = np.repeat(np.arange(count), slots)
        return sparse.csr_matrix((values.ravel(), (rows, self.index.ravel())), (count, count))

    def adjacency(self) -> sparse.csr_matrix:
        directed = self.matrix_of(self.heat.astype(float))
        directed.eliminate_zeros()
        return directed.maximum(directed.T)


def share_a_label(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Over the last axis of two label arrays that are padded with -1."""
    return ((first[..., :, None] == second[..., None, :]) & (first[..., :, None] >= 0)).any(axis=(-2, -1))


def build_neighbourhoods(points: np.ndarray, labels: np.ndarray, neighbours: int, classmates: int) -> Neighbourhoods:
    """The `neighbours` nearest samples and, beyond the paper, the `classmates` nearest of the sample's class.

    On hard data most nearest neighbours are of other classes, and without classmates a class stays in pieces.
    """
    points = (points - points.mean(axis=0)).astype(np.float32)
    distances, index = neighbour_graph(points, neighbours)
    temperature = max(float(distances.mean()), 1e-12)
    mate_index = np.zeros((len(points), classmates), int)
    mate_distances = np.full((len(points), classmates), np.inf)
    for number in np.unique(labels[:, 0]) if classmates else ():
        members = np.flatnonzero((labels == number).any(axis=1))
        if len(members) > 1:
            gaps, mates = neighbour_graph(points[members], min(classmates, len(members) - 1))
            first = labels[members, 0] == number
            mate_index[members[first], : gaps.shape[1]] = members[mates[first]]
            mate_distances[members[first], : gaps.shape[1]] = gaps[first]
        else:  # a class of one is its own classmate, or nothing would push its neighbours away
            mate_index[members, 0] = members
            mate_distances[members, 0] = 0
    mate_distances[(mate_index[:, :, None] == index[:, None, :]).any(axis=2)] = np.inf
    index = np.hstack([index, mate_index])
    distances = np.hstack([distances, mate_distances])
    filled = np.isfinite(distances)
    same = share_a_label(labels[:, None], labels[index])
    # The floor keeps an outlier attached, so that no degree is zero.
    heat = np.maximum(np.exp(-distances / temperature), 1e-6) * filled
    return Neighbourhoods(index.astype(np.int32), heat.astype(np.float32), same & filled, ~same & filled)
