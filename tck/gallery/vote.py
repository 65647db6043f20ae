"""The vote that turns an embedding into scores, a confidence and a label.

tck/graphs builds the same arithmetic into exported files, and checks that the two agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tck.config import Search
from tck.neighbours import Index, smallest, squared_distances

UNKNOWN = -1
VIEWS = 4  # a class's entries are taken to be spread over about this many distinct views
DISTANCE_FLOOR = 0.01  # of the gallery's variance; closer than this is no more reassuring


@dataclass(frozen=True)
class Calibration:
    """confidence = sigmoid(by_distance · log distance + by_score · best score + bias)."""

    by_distance: float = -2.0
    by_score: float = 2.0
    bias: float = -3.0
    threshold: float = 0.0
    reject: float = 0.0  # the share of known things that the threshold was set to turn away
    from_service: bool = False  # set by `calibrate`, and so kept when classes change

    def confidence(self, evidence: np.ndarray) -> np.ndarray:
        odds = evidence @ np.array([self.by_distance, self.by_score]) + self.bias
        return ((1 + np.tanh(odds / 2)) / 2).astype(np.float32)


@dataclass(frozen=True)
class Votes:
    scores: np.ndarray
    evidence: np.ndarray  # [n, 2]: log distance and best score
    confidence: np.ndarray
    best: np.ndarray
    label: np.ndarray  # `best`, or UNKNOWN
    nearest: np.ndarray  # [n, neighbours] gallery entries


@dataclass(frozen=True)
class Voter:
    """Distance-weighted kNN.

    A class with few entries covers few of its views, so a query is bound to lie farther from them. Each
    entry's squared distance is therefore multiplied by its `discount`, and a new class is not swamped.
    """

    points: np.ndarray
    discounts: np.ndarray
    labels: np.ndarray  # [entries, labels an entry], padded with -1
    classes: int
    neighbours: int
    temperature: float
    floor: float
    calibration: Calibration
    softmax: np.ndarray | None = None  # [embedding + 1, classes]; if set, it gives the scores
    search: Search = "auto"

    @cached_property
    def crowding(self) -> np.ndarray:
        """The log of what each entry's vote is divided by: how many of its class lie near any one view."""
        sizes = np.bincount(self.labels[self.labels >= 0])[self.labels[:, 0]]
        return np.log(np.clip(sizes / VIEWS, 1, self.neighbours)).astype(np.float32)

    @cached_property
    def _indices(self) -> list[tuple[np.ndarray, Index]]:
        """One for each discount, since a kd-tree knows only plain distances."""
        groups = [np.flatnonzero(self.discounts == discount) for discount in np.unique(self.discounts)]
        return [(entries, Index(self.points[entries], self.search)) for entries in groups]

    def nearest(self, embeddings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Discounted squared distances, and the entries that they are to."""
        found = [(entries, *index.nearest(embeddings, count)) for entries, index in self._indices]
        candidates = np.hstack([entries[places] for entries, _, places in found])
        distances = np.hstack([gaps for _, gaps, _ in found]) * self.discounts[candidates]
        distances, order = smallest(distances, min(count, len(self.points)))
        return distances, np.take_along_axis(candidates, order, axis=1)

    def vote(self, embeddings: np.ndarray, hidden: np.ndarray | None = None) -> Votes:
        """`hidden` [queries, entries] keeps entries out of a query's sight."""
        if hidden is None:
            distances, nearest = self.nearest(embeddings, self.neighbours)
        else:
            distances = squared_distances(embeddings, self.points) * self.discounts
            distances, nearest = smallest(np.where(hidden, 1e9, distances), self.neighbours)
        if self.softmax is None:
            weights = _softmax(-distances / self.temperature - self.crowding[nearest])
            scores = np.zeros((len(embeddings), self.classes + 1), np.float32)  # the last column takes the padding
            np.add.at(scores, (np.arange(len(embeddings))[:, None, None], self.labels[nearest]), weights[..., None])
            scores = scores[:, :-1]
        else:
            scores = _softmax(embeddings @ self.softmax[:-1] + self.softmax[-1])
        evidence = np.stack([np.log(distances[:, 0] + self.floor), scores.max(axis=1)], axis=1)
        confidence, best = self.calibration.confidence(evidence), scores.argmax(axis=1)
        label = np.where(confidence >= np.float32(self.calibration.threshold), best, UNKNOWN)
        return Votes(scores, evidence, confidence, best, label, nearest)


def _softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
