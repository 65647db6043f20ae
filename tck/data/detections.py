"""Detections: what a model says of one picture, or what is truly in it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from tck.data.marks import Marks, labels_of

UNKNOWN = -1


@dataclass(frozen=True)
class Detections:
    """A row for each thing, in parallel arrays. A model that names whole pictures gives one row a picture."""

    classes: tuple[str, ...]
    scores: np.ndarray  # [things, classes]
    confidence: np.ndarray  # the chance that something is there, and is of the class that scored best
    accepted: np.ndarray  # whether that is enough to give the name
    boxes: np.ndarray  # left, top, right and bottom, in pixels; NaN if only the picture is known
    objectness: np.ndarray  # the chance that something is there
    embeddings: np.ndarray
    evidence: np.ndarray  # what the Calibrator made the confidence of

    @classmethod
    def true(cls, marks: Marks, shape: Sequence[int]) -> Self:
        """Labels that have no box are all of one thing. A mark with no label is a crowd, and is not `accepted`."""
        names = labels_of(tuple(mark for mark in marks if not mark.box))
        things = [(names, np.full(4, np.nan), bool(names))] if any(not mark.box for mark in marks) else []
        for mark in (mark for mark in marks if mark.box):
            names = tuple(filter(None, [mark.label or mark.crowd_of]))
            things.append((names, mark.box_in(shape), mark.label is not None))
        classes = tuple(dict.fromkeys(name for names, _, _ in things for name in names))
        scores = np.array([[name in names for name in classes] for names, _, _ in things], np.float32)
        certain = np.ones(len(things), np.float32)
        nothing = np.zeros((len(things), 0), np.float32)
        accepted = np.array([is_thing for _, _, is_thing in things], bool)
        boxes = np.reshape([box for _, box, _ in things], (-1, 4))
        return cls(
            classes, scores.reshape(len(things), len(classes)), certain, accepted, boxes, certain, nothing, nothing
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One or more, of the same classes."""
        return cls(parts[0].classes, *(np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS))

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in COLUMNS})

    @cached_property
    def best(self) -> np.ndarray:
        """The number of each one's likeliest class."""
        return self.scores.argmax(axis=1) if self.classes else np.full(len(self), UNKNOWN)

    @property
    def guesses(self) -> list[str]:
        return [self.classes[best] for best in self.best.tolist()]

    @property
    def labels(self) -> list[str | None]:
        """None for unknown."""
        pairs = zip(self.best.tolist(), self.accepted.tolist(), strict=True)
        return [self.classes[best] if accepted else None for best, accepted in pairs]

    def scores_for(self, classes: Sequence[str]) -> np.ndarray:
        """[things, classes], with 0 for a class that is not one of ours."""
        number = {name: at for at, name in enumerate(self.classes)}
        return np.pad(self.scores, ((0, 0), (0, 1)))[:, [number.get(name, -1) for name in classes]]


COLUMNS = [column.name for column in fields(Detections)][1:]
