"""What a model says of a picture, as programs get it: views of its Detections."""

from dataclasses import dataclass

import numpy as np

from tck.data.detections import Detections

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the picture as displayed."""


@dataclass(frozen=True, slots=True)
class Answer:
    label: str | None  # None for unknown
    confidence: float  # the chance that the first of the ranking is right
    ranking: tuple[tuple[str, float], ...]  # each class with its score, best first
    time: float | None = None  # seconds into a stream
    zone: str | None = None  # from a model that has zones


@dataclass(frozen=True, slots=True)
class Found:
    label: str | None  # None for unknown
    confidence: float  # the chance that something is there, and is of the class that scored best
    box: Box
    track: int | None = None  # in video


@dataclass(frozen=True, slots=True)
class Tracked:
    """One frame of a video."""

    time: float  # seconds since the first frame
    things: tuple[Found, ...]


def as_found(detections: Detections) -> list[Found]:
    return [*map(Found, detections.labels, detections.confidence.tolist(), map(as_box, detections.boxes))]


def as_box(edges: np.ndarray) -> Box:
    left, top, right, bottom = (round(edge, 1) for edge in edges.tolist())
    return left, top, right, bottom
