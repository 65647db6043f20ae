"""The gallery: the examples with a vector for each, and which of them vote."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tck.base.neighbours import Index
from tck.data.examples import Examples
from tck.data.runs import positions
from tck.heads.blind import unlike_labelled, without_blind_guesses

MOST_OTHERS = 512  # entries for all that is not the user's: as many as 16 classes have
# A correction is of a picture that lies among another class's. Until training has parted them, it reaches only two
# fifths as far as other entries do, or it would take that class's pictures with it.
NARROWING = 6.0


@dataclass(frozen=True)
class Gallery:
    examples: Examples
    vectors: np.ndarray  # a row for each example
    entries: np.ndarray  # the rows that vote
    probes: np.ndarray  # vectors to calibrate on, of pictures that the network did not learn: augmented, or added later
    probe_keys: np.ndarray
    others: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # rows that stand for none of the classes
    blind: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # vectors of made-up blind frames

    @classmethod
    def enrol(
        cls,
        examples: Examples,
        vectors: np.ndarray,
        per_class: int | None,
        probes: np.ndarray | None = None,
        probe_keys: np.ndarray | None = None,
        before: "Gallery | None" = None,
    ) -> "Gallery":
        """A class whose pictures are as they were `before` keeps its entries, and so its answers."""
        settled = before._entries_by_members() if before else {}
        blind = before.blind if before else vectors[:0]
        examples = without_blind_guesses(examples, vectors, blind)

        # A zone's few labels are often of its rarest looks, which its many frames would crowd out.
        always_votes = examples.pinned | ((examples.zone >= 0) & (examples.given[:, 0] >= 0) & ~examples.is_frame)

        def chosen(rows: np.ndarray, limit: int | None) -> np.ndarray:
            keys = examples.key[rows]
            known = settled.get(keys.tobytes())
            if known is None:
                typical = _representatives(examples, vectors, rows, limit)
            else:
                typical = rows[positions(known, keys)]
            return np.union1d(typical, rows[always_votes[rows]])

        by_class = [chosen(rows, per_class) for rows in _members(examples)]
        entries = np.unique(np.concatenate([np.zeros(0, np.int64), *by_class]))
        others = chosen(np.flatnonzero(examples.is_other), MOST_OTHERS)
        if probes is None or probe_keys is None:
            probes = vectors[:0]
            probe_keys = examples.key[:0]
        held = np.isin(probe_keys, examples.key)
        return cls(examples, vectors, entries, probes[held], probe_keys[held], others, blind)

    @property
    def voters(self) -> dict[str, Any]:
        """What a Head is made of."""
        examples = self.examples
        narrowing = np.where(examples.pinned, np.float32(NARROWING), np.float32(1))
        is_labelled = (examples.given[:, 0] >= 0) & ~(examples.is_copy & (examples.zone >= 0))  # relighting may blind
        return {
            "classes": examples.classes,
            "points": self.vectors[self.entries],
            "labels": examples.labels[self.entries],
            "pinned": examples.pinned[self.entries],
            "sureness": np.where(examples.reached >= 0, examples.sureness, np.float32(1))[self.entries],
            "narrowing": narrowing[self.entries],
            "others": self.vectors[self.others],
            "others_narrowing": narrowing[self.others],
            "blind": unlike_labelled(self.blind, self.vectors[is_labelled]),
        }

    def _entries_by_members(self) -> dict[bytes, np.ndarray]:
        key = self.examples.key
        votes = np.isin(np.arange(len(self.examples)), [*self.entries, *self.others])
        groups = [*_members(self.examples), np.flatnonzero(self.examples.is_other)]
        return {key[rows].tobytes(): key[rows[votes[rows]]] for rows in groups}

    def vectors_of(self, examples: Examples, embed: Callable[[Iterable[np.ndarray]], np.ndarray]) -> np.ndarray:
        """Only the pictures that are new to us are embedded."""
        known = positions(examples.key, self.examples.key)
        vectors = self.vectors[known]
        if (known < 0).any():
            vectors[known < 0] = embed(examples.images(np.flatnonzero(known < 0)))
        return vectors

    def probing(self, rows: np.ndarray) -> "Gallery":
        """With these examples among its probes."""
        keys = np.concatenate([self.probe_keys, self.examples.key[rows]])
        return replace(self, probes=np.concatenate([self.probes, self.vectors[rows]]), probe_keys=keys)

    def without(self, keys: Sequence[int], per_class: int | None) -> "Gallery":
        rows = np.flatnonzero(~np.isin(self.examples.key, keys))
        return Gallery.enrol(
            self.examples.take(rows), self.vectors[rows], per_class, self.probes, self.probe_keys, self
        )

    def mapped(self, mapping: Callable[[np.ndarray], np.ndarray], per_class: int | None) -> "Gallery":
        vectors, probes = (mapping(points).astype(np.float32) for points in (self.vectors, self.probes))
        return Gallery.enrol(self.examples, vectors, per_class, probes, self.probe_keys)


def _members(examples: Examples) -> list[np.ndarray]:
    return [np.flatnonzero((examples.labels == number).any(axis=1)) for number in range(len(examples.classes))]


def _representatives(examples: Examples, vectors: np.ndarray, rows: np.ndarray, limit: int | None) -> np.ndarray:
    if limit is None or len(rows) <= limit:
        return rows
    photos = rows[~examples.is_frame[rows]]
    frames = rows[examples.is_frame[rows]]
    photos = _medoids(vectors, examples.worth, photos, max(limit - len(frames), (limit + 1) // 2))
    return np.concatenate([photos, _medoids(vectors, examples.worth, frames, limit - len(photos))])


def _medoids(vectors: np.ndarray, worth: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Typical members, not extreme ones: the extremes are where spreading goes wrong."""
    rows = rows[np.sort(np.unique(vectors[rows], axis=0, return_index=True)[1])]
    if len(rows) <= count or not count:
        return rows[:count]
    from sklearn.cluster import KMeans

    points = vectors[rows]
    worth = worth[rows]
    along = np.cumsum(worth) - worth
    evenly = points[np.interp(np.linspace(0, along[-1], count), along, np.arange(len(rows))).astype(int)]
    centres = KMeans(count, init=evenly, n_init=1, max_iter=5).fit(points, sample_weight=worth).cluster_centers_
    return rows[np.unique(Index(points, "brute").nearest(centres)[1])]
