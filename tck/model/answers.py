"""What a model says of a picture."""

from dataclasses import dataclass

import numpy as np

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the picture as displayed."""


@dataclass(frozen=True, slots=True)
class Answer:
    label: str | None  # None for unknown
    confidence: float  # the chance that the first of the ranking is right
    ranking: tuple[tuple[str, float], ...]  # each class with its score, best first
    time: float | None = None  # seconds into a stream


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


@dataclass(frozen=True)
class Candidates:
    """What may be in one picture, the plainest first, before any threshold."""

    boxes: np.ndarray
    presence: np.ndarray  # the chance that something is there
    best: np.ndarray  # the class that scored best, or -1 for a box too faint to be worth naming
    confidence: np.ndarray


def as_box(edges: np.ndarray) -> Box:
    left, top, right, bottom = (round(edge, 1) for edge in edges.tolist())
    return left, top, right, bottom
