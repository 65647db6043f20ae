"""The graph of photos and whole tracks, and the walk over it that ends at a label or at "unknown".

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
UNRIVALLED = 0.9  # likewise, for a match that is seldom wrong once the footage is known to be of the classes
SAME_CLIP = 3.0  # the weight of the way across a doubtful cut, where "unknown" weighs 1
EDGES = 24  # a node
BALANCING_ROUNDS = 30


@dataclass(frozen=True)
class Graph:
    points: np.ndarray  # unit vectors, a row a picture
    sources: list[np.ndarray]  # the rows of each labelled photo or track
    labels: np.ndarray  # of the sources
    tracks: list[np.ndarray]  # the rows of each track that has no label
    clips: np.ndarray  # of the tracks
    doubtful: np.ndarray  # whether each track begins or ends at what may not be a cut
    uncut: "Graph | None" = None  # the same before some tracks were cut; what it measured of the rest still holds

    def _centres(self, groups: list[np.ndarray]) -> np.ndarray:
        sums = self.points[[rows[0] for rows in groups]]
        for at, rows in enumerate(groups):
            if len(rows) > 1:
                sums[at] = self.points[rows].sum(axis=0)
        return unit(sums)

    @cached_property
    def _to_tracks(self) -> np.ndarray:
        """[sources, tracks]: the distance to the track's nearest frame."""
        if self.uncut is None:
            return self._measured(self.tracks)
        places = {(rows[0], len(rows)): at for at, rows in enumerate(self.uncut.tracks)}
        before = np.array([places.get((rows[0], len(rows)), -1) for rows in self.tracks])
        distances = self.uncut._to_tracks[:, before]
        distances[:, before < 0] = self._measured([self.tracks[at] for at in np.flatnonzero(before < 0)])
        return distances

    def nearest_frames(self, sources: np.ndarray) -> np.ndarray:
        """For each of these sources, the row of the frame that is most like it."""
        centres = self._centres([self.sources[at] for at in sources])
        homes = self._to_tracks[sources].argmin(axis=1)
        rows = np.zeros(len(sources), np.int64)
        for home in np.unique(homes):
            track = self.tracks[home]
            rows[homes == home] = track[(centres[homes == home] @ self.points[track].T).argmax(axis=1)]
        return rows

    def _measured(self, tracks: list[np.ndarray]) -> np.ndarray:
        centres = self._centres(self.sources)
        frames = self.points[np.concatenate(tracks)]
        starts = np.cumsum([0, *map(len, tracks[:-1])])
        parts = (
            np.maximum.reduceat(centres[part] @ frames.T, starts, axis=1) for part in blocks(len(centres), len(frames))
        )
        return 1 + NEAR - np.concatenate(list(parts))

    @cached_property
    def _to_classes(self) -> np.ndarray:
        return np.stack([self._to_tracks[self.labels == label].min(axis=0) for label in np.unique(self.labels)])

    def _runners_up(self) -> np.ndarray:
        """Each track's distance to its second nearest class."""
        return np.sort(np.pad(self._to_classes, ((0, 1), (0, 0)), constant_values=1 + NEAR), axis=0)[1]

    def matches(self) -> np.ndarray:
        """For each track, the source that has it as its nearest, and has no close rival there; or -1."""
        track = self._to_tracks.argmin(axis=1)
        is_plain = self._to_tracks.min(axis=1) < UNRIVALLED * self._runners_up()[track]
        sources = np.full(len(self.tracks), -1)
        sources[track[is_plain]] = np.flatnonzero(is_plain)
        return sources

    def reach(self) -> float:
        """Long if the classes have clear matches in the footage, and short if it seems to show other things."""
        by_class = self._to_classes
        track = by_class.argmin(axis=1)
        distance = by_class.min(axis=1)
        mutual = by_class.argmin(axis=0)[track] == np.arange(len(by_class))
        clear = (mutual & (distance < CLEAR * self._runners_up()[track])).sum() / min(by_class.shape)
        stretch = np.interp(clear, [BY_CHANCE, BY_DESIGN], [0, STRETCH])
        return float(np.clip(stretch * np.median(distance[mutual]), *REACH))

    def chances(self, reach: float) -> np.ndarray:
        """[tracks, classes]: where a walk from each track ends. What a row lacks of 1 is "unknown"."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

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
        steps = between @ sparse.diags(track_pull) + SAME_CLIP * self.within_clips()
        ends = (to_sources @ sparse.csr_array((source_pull, (np.arange(len(self.sources)), self.labels)))).toarray()
        total = steps @ np.ones(len(self.tracks)) + ends.sum(axis=1) + 1
        return np.asarray(splu(sparse.csc_matrix(sparse.diags(total) - steps)).solve(ends))

    def within_clips(self) -> Any:
        """From beside a doubtful cut to the rest of the clip, in proportion. A clip of many things leads nowhere."""
        from scipy import sparse

        lengths = np.array([*map(len, self.tracks)], float)
        shares = sparse.lil_array((len(lengths), len(lengths)))
        for at in np.flatnonzero(self.doubtful):
            others = np.setdiff1d(np.flatnonzero(self.clips == self.clips[at]), at)
            longest = others[np.argsort(-lengths[others], kind="stable")[:EDGES]]
            shares[at, longest] = lengths[longest] / max(lengths[others].sum(), 1)
        return shares.tocsr()


def _edges(distances: np.ndarray, reach: float) -> Any:
    """Sparse weights, to the nearest of each row and of each column."""
    from scipy import sparse

    def of_rows(matrix: np.ndarray) -> Any:
        gaps, columns = smallest(matrix, min(EDGES, matrix.shape[1]))
        rows = np.repeat(np.arange(len(matrix)), gaps.shape[1])
        weights = (gaps.ravel().astype(np.float64) / reach) ** -SHARPNESS
        return sparse.csr_array((weights, (rows, columns.ravel())), matrix.shape)

    return of_rows(distances).maximum(of_rows(distances.T).T)
