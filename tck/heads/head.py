"""What every head shares: the search among its entries and the evidence that it gives, in NumPy and as nodes."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tck.base.neighbours import Index, Search, smallest, squared_distances, unit
from tck.data.detections import UNKNOWN, Detections
from tck.errors import TckError
from tck.heads.blind import CLEARLY_NEARER, to_nearest
from tck.heads.calibrator import Calibrator, sigmoid, sigmoid_nodes

if TYPE_CHECKING:
    from tck.base.graphs import Builder

# In a graph, the tensors that hold the vectors of the entries, the other things and the blind frames.
ENTRIES = "gallery/entries"
OTHERS = "gallery/others"
BLIND = "gallery/blind"
STORED = ("labels", "pinned", "narrowing", "others_narrowing", "sureness")
VIEWS = 4  # a class's entries are taken to be spread over about this many distinct views
DISTANCE_FLOOR = 0.01  # of the entries' variance; closer than this is no more reassuring
# A picture that is a fifth nearer to a class than to any other thing keeps nine tenths of its confidence.
OTHER_SHARPNESS = 12.0
STRANGENESS_UNIT = 0.01  # in which a vector holds the log of that: too small to count in any distance


@dataclass(frozen=True)
class HeadSettings:
    """The `gallery.*` keys that a model still needs after training."""

    per_class: int | None = 32
    neighbours: int = 8
    temperature: float = 0.05
    discount: float = 1.0
    search: Search = "auto"
    lone_weight: float = 1.0
    relative: bool = False  # whether a vector ends in its picture's strangeness, which its distance is divided by

    @classmethod
    def of(cls, gallery: Mapping[str, Any]) -> "HeadSettings":
        return cls(**{key.name: gallery.get(key.name, key.default) for key in dataclasses.fields(cls)})


@dataclass(frozen=True)
class Head(ABC):
    """`points` are the vectors of the gallery's entries, and `labels` their classes, padded with -1.

    A class with few entries covers few of its views, so a query is bound to lie farther from them. Each
    entry's squared distance is therefore multiplied by a discount, and a new class is not swamped.

    `others` are vectors of things that are not the user's. They take no part in the scores, and only lower the
    confidence: to half where one is as near as the nearest entry, and to nothing where it is clearly nearer.
    A picture that looks `blind` has no confidence at all, so that no threshold names it.

    An entry whose label is only a guess lends no more confidence than its `sureness`, however near it is.
    """

    kind: ClassVar[str]
    classes: tuple[str, ...]
    points: np.ndarray
    labels: np.ndarray
    settings: HeadSettings = HeadSettings()
    calibrator: Calibrator = field(default_factory=Calibrator)
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)  # whatever else the kind has learned
    pinned: np.ndarray | bool = False  # which entries are corrections
    narrowing: np.ndarray | float = 1.0  # what each entry's squared distance is multiplied by, beside its discount
    others_narrowing: np.ndarray | float = 1.0
    others: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    blind: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    sureness: np.ndarray | None = None  # of each entry; a model of format 3 or earlier takes every guess as certain

    @abstractmethod
    def scores(self, embeddings: np.ndarray, shares: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """[queries, classes], given each query's nearest entries and their shares of the vote."""

    @abstractmethod
    def score_nodes(self, build: "Builder", embedding: str, shares: str, nearest: str) -> str:
        """`scores`, node for line."""

    @classmethod
    def keep(cls, classifier: np.ndarray | None) -> dict[str, np.ndarray]:
        """The `weights`, from the linear classifier that training ended with."""
        return {}

    def weights_for(
        self, classes: Sequence[str], points: np.ndarray, labels: np.ndarray, renamed: Mapping[str, str]
    ) -> Mapping[str, np.ndarray]:
        """The `weights` after an edit that leaves these classes and entries."""
        return self.weights

    def details(self, scores: np.ndarray) -> dict[str, Any]:
        """What a record of one answer says beyond the label and confidence."""
        return {}

    def with_threshold(self, threshold: float) -> "Head":
        if not 0 <= threshold <= 1:
            raise TckError(f"threshold is {threshold}, but must be from 0 to 1.")
        return dataclasses.replace(self, calibrator=dataclasses.replace(self.calibrator, threshold=float(threshold)))

    @cached_property
    def _variance(self) -> float:
        return max(float(self.points.var(axis=0).sum()), 1e-6)

    @cached_property
    def _class_sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])[self.labels[:, 0]]

    @property
    def neighbours(self) -> int:
        return min(self.settings.neighbours, len(self.points))

    @property
    def temperature(self) -> float:
        return self.settings.temperature * self._variance

    @property
    def floor(self) -> float:
        return DISTANCE_FLOOR * self._variance

    @cached_property
    def discounts(self) -> np.ndarray:
        discounts = self.settings.discount ** (self._class_sizes**-0.5)
        return np.asarray(self.narrowing * discounts / discounts.max(), np.float32)

    @cached_property
    def crowding(self) -> np.ndarray:
        """The log of what each entry's vote is divided by: how many of its class lie near any one view."""
        crowds = np.clip(self._class_sizes / VIEWS, 1 / self.settings.lone_weight, self.neighbours)
        return np.log(np.where(self.pinned, 1 / VIEWS, crowds)).astype(np.float32)  # a correction outvotes a class

    @cached_property
    def _indices(self) -> list[tuple[np.ndarray, Index]]:
        """One for each discount, since a kd-tree knows only plain distances."""
        groups = [np.flatnonzero(self.discounts == discount) for discount in np.unique(self.discounts)]
        return [(entries, Index(self.points[entries], self.settings.search)) for entries in groups]

    def nearest(self, embeddings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Discounted squared distances, and the entries that they are to."""
        found = [(entries, *index.nearest(embeddings, count)) for entries, index in self._indices]
        candidates = np.hstack([entries[places] for entries, _, places in found])
        distances = np.hstack([gaps for _, gaps, _ in found]) * self.discounts[candidates]
        distances, order = smallest(distances, min(count, len(self.points)))
        return distances, np.take_along_axis(candidates, order, axis=1)

    def vote(
        self, embeddings: np.ndarray, hidden: np.ndarray | None = None, objectness: np.ndarray | float = 1.0
    ) -> Detections:
        """With no boxes. `hidden` [queries, entries] keeps entries out of a query's sight."""
        if not self.classes or not len(embeddings):
            return self.unnamed(embeddings, objectness)
        if hidden is None:
            distances, nearest = self.nearest(embeddings, self.neighbours)
        else:
            distances = squared_distances(embeddings, self.points) * self.discounts
            distances, nearest = smallest(np.where(hidden, 1e9, distances), self.neighbours)
        shares = softmax(-distances / self.temperature - self.crowding[nearest])
        scores = self.scores(embeddings, shares, nearest)
        distance = np.log(distances[:, 0] + self.floor)
        chance = objectness * self._chance_of_ours(embeddings, distance)
        if self.sureness is not None:
            chance = chance * np.sum(shares * self.sureness[nearest], axis=1).clip(0, 1)  # rounding may exceed 1
        if self.settings.relative:
            distance = distance - embeddings[:, -1] / STRANGENESS_UNIT
        evidence = np.column_stack([distance, scores.max(axis=1), chance])
        confidence = self.calibrator.confidence(evidence)
        accepted = self.calibrator.accepts(confidence)
        unnamed = self.unnamed(embeddings, objectness)
        return dataclasses.replace(unnamed, scores=scores, confidence=confidence, accepted=accepted, evidence=evidence)

    def unnamed(self, embeddings: np.ndarray, objectness: np.ndarray | float) -> Detections:
        """For things that there is no vote on."""
        count = len(embeddings)
        return Detections(
            self.classes,
            scores=np.zeros((count, len(self.classes)), np.float32),
            confidence=np.zeros(count, np.float32),
            accepted=np.zeros(count, bool),
            boxes=np.full((count, 4), np.nan),
            objectness=np.broadcast_to(objectness, count),
            embeddings=embeddings,
            evidence=np.zeros((count, 3), np.float32),
        )

    def _chance_of_ours(self, embeddings: np.ndarray, log_distances: np.ndarray) -> np.ndarray:
        chance = np.ones(len(embeddings), np.float32)
        if len(self.others):
            to_others = np.log(
                (squared_distances(embeddings, self.others) * self.others_narrowing).min(axis=1) + self.floor
            )
            chance *= sigmoid(OTHER_SHARPNESS * (to_others - log_distances))
        if len(self.blind):
            chance *= np.log(to_nearest(self.blind, embeddings) + self.floor) + CLEARLY_NEARER >= log_distances
        return chance

    def nodes(self, build: "Builder", embedding: str) -> dict[str, str]:
        """`vote`, node for line: the tensors that hold the `scores`, `confidence` and `label`."""
        squared = _squared_distance_nodes(build, embedding, self.points, ENTRIES)
        distances, nearest = build.TopK(build.Mul(squared, self.discounts), [self.neighbours], largest=0, outputs=2)
        shares = build.Softmax(build.Sub(build.Div(distances, -self.temperature), build.Gather(self.crowding, nearest)))
        scores = self.score_nodes(build, embedding, shares, nearest)
        log_distance = self._log_least_nodes(build, distances)
        chance: str | float = 1.0
        if len(self.others):
            squared = _squared_distance_nodes(build, embedding, self.others, OTHERS)
            to_others = self._log_least_nodes(build, build.Mul(squared, self.others_narrowing))
            chance = sigmoid_nodes(build, build.Mul(build.Sub(to_others, log_distance), OTHER_SHARPNESS))
        if len(self.blind):
            to_blind = self._log_least_nodes(build, _squared_distance_nodes(build, embedding, self.blind, BLIND))
            can_see = build.GreaterOrEqual(build.Add(to_blind, CLEARLY_NEARER), log_distance)
            chance = build.Mul(build.floats(can_see), chance)
        if self.sureness is not None:
            backing = build.Mul(shares, build.Gather(self.sureness, nearest))
            chance = build.Mul(build.Clip(build.ReduceSum(backing, [1], keepdims=0), 0.0, 1.0), chance)
        if self.settings.relative:
            log_distance = build.Sub(log_distance, build.Div(build.Gather(embedding, -1, axis=1), STRANGENESS_UNIT))
        confidence = self.calibrator.nodes(build, log_distance, build.ReduceMax(scores, [1], keepdims=0), chance)
        accepted = build.GreaterOrEqual(confidence, self.calibrator.least_accepted)
        label = build.Where(accepted, build.ArgMax(scores, axis=1, keepdims=0), UNKNOWN)
        return {"scores": scores, "confidence": confidence, "label": label}

    def _log_least_nodes(self, build: "Builder", distances: str) -> str:
        return build.Log(build.Add(build.ReduceMin(distances, [1], keepdims=0), self.floor))

    @cached_property
    def _centres(self) -> np.ndarray:
        sums = np.zeros((len(self.classes) + 1, self.points.shape[1]), np.float32)  # the last takes the padding
        np.add.at(sums, self.labels, self.points[:, None])
        return unit(sums[:-1])

    def ranking(self, embedding: np.ndarray, scores: np.ndarray) -> tuple[tuple[str, float], ...]:
        """Best first. Classes that got no vote follow in order of likeness."""
        order = np.lexsort((-(self._centres @ embedding) * (scores <= 0), -scores)).tolist()
        return tuple(zip(map(self.classes.__getitem__, order), scores[order].tolist(), strict=True))

    def arrays(self) -> dict[str, np.ndarray]:
        """What a program needs to hold the vote itself, beside an embedder-only file."""
        names = ("classes", "points", "labels", "neighbours", "temperature", "discounts", "crowding", "floor")
        numbers = {name: getattr(self, name) for name in names}
        numbers |= {name: getattr(self.calibrator, name) for name in ("by_distance", "by_score", "bias", "threshold")}
        if len(self.others):
            numbers |= {
                "others": self.others,
                "other_discounts": self.others_narrowing,
                "other_sharpness": OTHER_SHARPNESS,
            }
        numbers |= {"blind": self.blind, "blind_margin": CLEARLY_NEARER} if len(self.blind) else {}
        numbers |= {} if self.sureness is None else {"sureness": self.sureness}
        return {name: np.asarray(value) for name, value in {**numbers, **self.weights}.items()}

    def stored(self) -> dict[str, Any]:
        """What is saved of it, beside its vectors."""
        return {name: getattr(self, name) for name in STORED if getattr(self, name) is not None} | dict(self.weights)


def _squared_distance_nodes(build: "Builder", embedding: str, points: np.ndarray, name: str) -> str:
    products = build.Gemm(embedding, build.Identity(-2 * points.T, output=name), np.sum(points**2, axis=1))
    return build.Relu(build.Add(products, build.ReduceSumSquare(embedding, [1])))


def points_from(tensor: np.ndarray) -> np.ndarray:
    """The vectors that a graph's `ENTRIES`, `OTHERS` or `BLIND` holds."""
    return np.ascontiguousarray(tensor.T / -2)


def softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
