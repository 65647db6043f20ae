"""Label propagation (Zhu et al., 2003), as a walk over photos and whole tracks that ends at a label or at "unknown".

A walk starts at a track without a label and steps to what looks like it, until it arrives at something that the
user labelled. At each step it may instead end at "unknown", which lies at a distance called the reach. Second
takes of a thing pass the walk to each other and lose nothing by it. Footage of an untaught thing has no short way
out, and ends at "unknown".
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tck.base.neighbours import blocks, smallest, unit

# Distances are 1 - cosine, plus NEAR, so that the very same picture is not infinitely closer than a like one.
NEAR = 0.05
SHARPNESS = 16  # an edge weighs distance ** -SHARPNESS
REACH = (0.12, 1.0)  # the least and the most
STRETCH = 2.4  # the reach over the usual distance from a photo to its own track
BY_CHANCE = 0.15  # the share of classes that have a clear match in footage of other things
BY_DESIGN = 0.55  # and in footage of their own
CLEAR = 0.8  # a match is clear if it is this much nearer than the next class
EDGES = 24  # a node; further ones weigh next to nothing
BALANCING_ROUNDS = 30  # after which the pulls hardly move


@dataclass(frozen=True)
class Graph:
    points: np.ndarray  # unit vectors, a row a picture
    sources: list[np.ndarray]  # the rows of each labelled photo or track
    labels: np.ndarray  # of the sources; `classes` for one that shows none of the user's things
    classes: int
    tracks: list[np.ndarray]  # the rows of each track that has no label

    @property
    def given(self) -> np.ndarray:
        """[sources, classes]: the labels, one-hot."""
        return np.asarray(self.labels[:, None] == np.arange(self.classes), float)

    def _centres(self, groups: list[np.ndarray]) -> np.ndarray:
        sums = self.points[[rows[0] for rows in groups]]
        for at, rows in enumerate(groups):
            if len(rows) > 1:
                sums[at] = self.points[rows].sum(axis=0)
        return unit(sums)

    @cached_property
    def _to_tracks(self) -> np.ndarray:
        """[sources, tracks]: the distance to the track's nearest frame."""
        centres = self._centres(self.sources)
        frames = self.points[np.concatenate(self.tracks)]
        starts = np.cumsum([0, *map(len, self.tracks[:-1])])
        parts = (
            np.maximum.reduceat(centres[part] @ frames.T, starts, axis=1) for part in blocks(len(centres), len(frames))
        )
        return 1 + NEAR - np.concatenate(list(parts))

    def reach(self) -> float:
        """Long if the classes have clear matches in the footage, and short if it seems to show other things."""
        by_class = np.stack([self._to_tracks[self.labels == label].min(axis=0) for label in np.unique(self.labels)])
        runners_up = np.sort(np.pad(by_class, ((0, 1), (0, 0)), constant_values=1 + NEAR), axis=0)[1]
        track = by_class.argmin(axis=1)
        distance = by_class.min(axis=1)
        mutual = by_class.argmin(axis=0)[track] == np.arange(len(by_class))
        clear = (mutual & (distance < CLEAR * runners_up[track])).sum() / min(by_class.shape)
        stretch = np.interp(clear, [BY_CHANCE, BY_DESIGN], [0, STRETCH])
        return float(np.clip(stretch * np.median(distance[mutual]), *REACH))

    def walk(self) -> tuple[Any, np.ndarray]:
        """For a walk from each track: the chance that its first step is to each source, and that it ends at each class.

        What a row of the latter lacks of 1 is "unknown".
        """
        from scipy import sparse
        from scipy.sparse.linalg import splu

        reach = self.reach()
        centres = self._centres(self.tracks)
        apart = 1 + NEAR - centres @ centres.T
        np.fill_diagonal(apart, np.inf)
        between = _edges(apart, reach)
        to_sources = _edges(self._to_tracks.T, reach)
        # Sinkhorn's balancing: each node has one unit of pull to give, so a photo that has found its own footage
        # draws no look-alike, and one that has not draws harder. No class is owed any share of the footage.
        track_pull = np.ones(len(self.tracks))
        source_pull = np.ones(len(self.sources))
        for _ in range(BALANCING_ROUNDS):
            track_total = between @ track_pull + to_sources @ source_pull + 1
            source_total = to_sources.T @ track_pull + 1
            track_pull = np.sqrt(track_pull / track_total)
            source_pull = np.sqrt(source_pull / source_total)
        steps = between @ sparse.diags(track_pull)
        to_sources = to_sources @ sparse.diags(source_pull)
        total = steps.sum(axis=1) + to_sources.sum(axis=1) + 1
        chances = splu(sparse.csc_matrix(sparse.diags(total) - steps)).solve(to_sources @ self.given)
        return sparse.csr_array(to_sources / total[:, None]), chances


def _edges(distances: np.ndarray, reach: float) -> Any:
    """Sparse weights, to the nearest of each row and of each column."""
    from scipy import sparse

    def of_rows(matrix: np.ndarray) -> Any:
        gaps, columns = smallest(matrix, min(EDGES, matrix.shape[1]))
        rows = np.repeat(np.arange(len(matrix)), gaps.shape[1])
        weights = (gaps.ravel().astype(np.float64) / reach) ** -SHARPNESS
        return sparse.csr_array((weights, (rows, columns.ravel())), matrix.shape)

    return of_rows(distances).maximum(of_rows(distances.T).T)
