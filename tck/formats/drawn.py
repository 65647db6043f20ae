"""What every format of boxes is read into, before any of it is checked against the pictures."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tck.errors import TckError
from tck.formats.splits import Part

log = logging.getLogger(__name__)

Box = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[float, float]  # width, height
Objects = Sequence[Mapping[str, Any]]  # as `tck find` gives them: each with a `label`, a `confidence` and a `box`

SHARES: Size = (1, 1)  # the stated size of a picture whose boxes are shares of its sides
LONGEST_SIDE = 1_000_000  # pixels; a stated size beyond this is of no picture
# What reading a value of the wrong type or shape out of a parsed file can raise.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Shape:
    where: str  # the file and the line or entry, for messages
    label: str
    box: Box
    is_crowd: bool = False  # a region of things that were not boxed one by one


@dataclass(frozen=True)
class Drawing:
    """A picture, and what was drawn on it."""

    path: Path
    shapes: list[Shape] = field(default_factory=list)
    stated_size: Size | None = None  # of the picture that the shapes were drawn on, if the file says


@dataclass(frozen=True)
class Row:
    """A label for a whole photo or clip, or for one moment of a clip."""

    path: Path
    label: str
    time: float | None = None
    line: int = 0
    point: tuple[float, float] | None = None  # on the thing, in pixels of the picture as displayed


class Remarks:
    """What was mended or passed over. Each kind is said once, with a count and its first place."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first: dict[str, object] = {}

    def add(self, what: str, where: object) -> None:
        self._counts[what] += 1
        self._first.setdefault(what, where)

    def say(self, source: Path) -> None:
        for what, count in self._counts.items():
            log.warning("%s: %s: %d (%s%s).", source, what, count, "first: " if count > 1 else "", self._first[what])


@dataclass(frozen=True)
class Subset:
    """Pictures of one part of a split, or of none. It is read only if wanted, so other parts may be absent."""

    part: Part | None
    read: Callable[[Remarks], Iterable[Drawing | Row]]


class MissingPart(TckError):
    """A part of a split is named, but has nothing in it. Another may stand in."""


def box_around(points: ArrayLike) -> Box:
    """`points` are pairs of x and y, or those numbers in one row."""
    pairs = np.asarray(points, float).reshape(-1, 2)
    left, top = pairs.min(axis=0).tolist()
    right, bottom = pairs.max(axis=0).tolist()
    return left, top, right, bottom


def check_boxed(unread: Iterable[tuple[str, ArrayLike]], shapes: Sequence[Shape]) -> None:
    """Points and lines, each with its place. To pass over one that is in no box would teach its thing as backdrop."""
    for where, points in unread:
        x, y = np.reshape(box_around(points), (2, 2)).mean(axis=0)
        if not any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in (s.box for s in shapes)):
            raise TckError(
                f"{where}: is of a kind that gives no box, and lies in none. Draw one round it, or delete it."
            )


def corners_of(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def box_around_turned(box: Box, degrees: float, pivot: ArrayLike | None = None) -> Box:
    """The upright box around one that is turned clockwise about `pivot`, or else about its centre."""
    if not degrees:
        return box
    corners = corners_of(box)
    centre = corners.mean(axis=0) if pivot is None else np.asarray(pivot)
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    with np.errstate(all="ignore"):  # an edge that is no finite number is refused later, with its place
        return box_around((corners - centre) @ np.array([[cosine, sine], [-sine, cosine]]) + centre)


def box_around_ellipse(x: float, y: float, radii: Size, degrees: float) -> Box:
    """`x` and `y` are its centre. `radii` are across and down, before it is turned."""
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    across = math.hypot(radii[0] * cosine, radii[1] * sine)
    down = math.hypot(radii[0] * sine, radii[1] * cosine)
    return x - across, y - down, x + across, y + down


def size_from(width: Any, height: Any) -> Size | None:
    """Tools that did not open the picture leave its size out, or write 0."""
    try:
        size = (float(width), float(height))
    except MALFORMED:
        return None
    return size if all(1 < side < LONGEST_SIDE for side in size) else None
