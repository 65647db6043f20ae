"""The vote that turns an embedding into scores, a confidence and a label.

tck/graphs builds the same arithmetic into exported files, and checks that the two agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tck.config import Search
from tck.neighbours import Index, smallest, squared_distances

UNKNOWN = -1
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

    `points` are the gallery's embeddings with one more coordinate, on which queries are 0. It moves the
    entries of well-covered classes away by up to `head_start`, so that a class of one photo is not swamped,
    and it leaves the search a plain Euclidean one that a kd-tree can do.
    """

    points: np.ndarray
    labels: np.ndarray  # [entries, labels an entry], padded with -1
    classes: int
    neighbours: int
    temperature: float
    head_start: float
    floor: float
    calibration: Calibration
    softmax: np.ndarray | None = None  # [embedding + 1, classes]; if set, it gives the scores
    search: Search = "auto"

    @cached_property
    def _index(self) -> Index:
        return Index(self.points, self.search)

    def vote(self, embeddings: np.ndarray, hidden: np.ndarray | None = None) -> Votes:
        """`hidden` [queries, entries] keeps entries out of a query's sight."""
        queries = np.pad(embeddings, ((0, 0), (0, 1)))
        if hidden is None:
            distances, nearest = self._index.nearest(queries, self.neighbours)
        else:
            distances, nearest = smallest(
                np.where(hidden, 1e9, squared_distances(queries, self.points)), self.neighbours
            )
        if self.softmax is None:
            weights = _softmax(-distances / self.temperature)
            scores = np.zeros(
                (len(queries), self.classes + 1), np.float32
            )  # the last column takes the padding
            np.add.at(
                scores, (np.arange(len(queries))[:, None, None], self.labels[nearest]), weights[..., None]
            )
            scores = scores[:, :-1]
        else:
            scores = _softmax(embeddings @ self.softmax[:-1] + self.softmax[-1])
        distance = np.maximum(distances[:, 0] - self.head_start, 0) + self.floor
        evidence = np.stack([np.log(distance), scores.max(axis=1)], axis=1)
        confidence, best = self.calibration.confidence(evidence), scores.argmax(axis=1)
        label = np.where(confidence >= np.float32(self.calibration.threshold), best, UNKNOWN)
        return Votes(scores, evidence, confidence, best, label, nearest)


def _softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
