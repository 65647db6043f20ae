"""What every format of boxes is read into, before any of it is checked against the pictures."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tck.errors import Remedy, TckError
from tck.formats.geometry import Box, Size, box_around
from tck.formats.splits import Part

log = logging.getLogger(__name__)

T = TypeVar("T")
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
    zone: str = ""  # of a fixed camera's frame, if the label is only of that


class Remarks:
    """What was mended or passed over. Each kind is said once, with a count and its first place."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, Remedy | None], list[object]] = defaultdict(list)

    def add(self, what: str, where: object, remedy: Remedy | None = None) -> None:
        self._places[what, remedy].append(where)

    def say(self, source: Path) -> None:
        for (what, remedy), places in self._places.items():
            first = f"first: {places[0]}" if places[1:] else places[0]
            log.warning(TckError(f"{source}: {what}: {len(places)} ({first}).", remedy))


@dataclass(frozen=True)
class Subset:
    """Pictures of one part of a split, or of none. It is read only if wanted, so other parts may be absent."""

    part: Part | None
    read: Callable[[Remarks], Iterable[Drawing | Row]]


def by_part(entries: Iterable[tuple[Part | None, T]], read: Callable[..., Iterable[Drawing | Row]]) -> list[Subset]:
    """A subset for each part among the entries. `read` will be given that part's entries, and the remarks."""
    groups: dict[Part | None, list[T]] = defaultdict(list)
    for part, entry in entries:
        groups[part].append(entry)
    return [Subset(part, partial(read, group)) for part, group in groups.items()]


class MissingPart(TckError):
    """A part of a split is named, but has nothing in it. Another may stand in."""


def check_boxed(unread: Iterable[tuple[str, ArrayLike]], shapes: Sequence[Shape]) -> None:
    """Points and lines, each with its place. To pass over one that is in no box would teach its thing as backdrop."""
    for where, points in unread:
        x, y = np.reshape(box_around(points), (2, 2)).mean(axis=0)
        if not any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in (s.box for s in shapes)):
            raise TckError(
                f"{where}: is of a kind that gives no box, and lies in none. Draw one round it, or delete it."
            )


def size_from(width: Any, height: Any) -> Size | None:
    """Tools that did not open the picture leave its size out, or write 0."""
    try:
        size = (float(width), float(height))
    except MALFORMED:
        return None
    return size if all(1 < side < LONGEST_SIDE for side in size) else None
