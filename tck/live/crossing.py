"""When a tracked thing crosses a line. `find --line` and `watch` both count with this."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from tck.errors import TckError
from tck.locate.boxes import centres
from tck.model.following import Life, Sighting

Line = tuple[float, float, float, float]
"""X and Y of one end, then of the other, in pixels."""

Direction = Literal["forward", "back"]

# Both are shares of the thing's own extent across the line. A box jitters by far less than TRAVEL, so a thing that
# stands on the line never seems to cross it.
TRAVEL = 0.5  # how far it must have come from the farthest that it was on the other side
CLEARANCE = 0.1  # how far from the line it must first be, to be on one side


@dataclass(frozen=True)
class Crossing:
    label: str | None
    track: int | None
    direction: Direction
    returned: bool  # whether it undoes this thing's crossing before


@dataclass
class Passage:
    """One thing's dealings with the line."""

    centre: np.ndarray
    extent: float = 0.0  # pixels, the most that it has been: to hide a part of a thing moves the middle of its box
    farthest: float = 0.0  # pixels from the line on the side that it belongs to, above 0 beyond it; 0 for no side yet
    between_ends: bool = False  # whether it last changed sides there, and not round an end
    last: Crossing | None = None


class Gate:
    """Forward is from left to right across a line that is drawn from top to bottom, and turns with the line."""

    def __init__(self, line: Line) -> None:
        self._start = np.array(line[:2], float)
        self._along = np.array(line[2:], float) - self._start
        self._forward = np.array([self._along[1], -self._along[0]]) / np.linalg.norm(self._along)
        self._passages: WeakKeyDictionary[Life, Passage] = WeakKeyDictionary()  # each goes when its track does

    def crossings(self, sightings: Iterable[Sighting]) -> list[Crossing]:
        """Those that this frame completes."""
        return [crossing for sighting in sightings if (crossing := self._crossing(sighting))]

    def rename(self, names: Mapping[str, str]) -> None:
        """So that a thing which returns is taken off the total that it is now in."""
        for passage in self._passages.values():
            if passage.last and passage.last.label and passage.last.label in names:
                passage.last = replace(passage.last, label=names[passage.last.label])

    def _crossing(self, sighting: Sighting) -> Crossing | None:
        box = np.array(sighting.found.box)
        passage = self._passages.setdefault(sighting.life, Passage(centres(box)))
        extent = max(passage.extent, float(np.abs(self._forward) @ (box[2:] - box[:2])))
        passage.extent = extent
        beyond = self._step(passage, centres(box))
        if not passage.farthest:
            passage.farthest = beyond if abs(beyond) >= CLEARANCE * extent else 0.0
        elif (beyond > 0) == (passage.farthest > 0):
            passage.farthest = max(passage.farthest, beyond, key=abs)
        elif beyond and sighting.steady and abs(beyond - passage.farthest) >= TRAVEL * extent:
            passage.farthest = beyond
            if passage.between_ends:
                return self._record(passage, sighting, "forward" if beyond > 0 else "back")
        return None

    def _step(self, passage: Passage, centre: np.ndarray) -> float:
        """Moves the thing to `centre`, and says how far beyond the line that is."""
        before, now = (float((point - self._start) @ self._forward) for point in (passage.centre, centre))
        if (before > 0) != (now > 0):
            met = passage.centre + (centre - passage.centre) * before / (before - now)
            passage.between_ends = bool(0 <= (met - self._start) @ self._along <= self._along @ self._along)
        passage.centre = centre
        return now

    def _record(self, passage: Passage, sighting: Sighting, direction: Direction) -> Crossing:
        last = passage.last
        if last and not last.returned and last.direction != direction:
            # Under the name that it was counted by, so that the two cancel.
            passage.last = Crossing(last.label, sighting.found.track, direction, returned=True)
        else:
            passage.last = Crossing(sighting.found.label, sighting.found.track, direction, returned=False)
        return passage.last


def parse_line(line: Line | str) -> Line:
    with suppress(ValueError, TypeError):
        x1, y1, x2, y2 = map(float, line.split(",") if isinstance(line, str) else line)
        if (x1, y1) != (x2, y2) and np.isfinite([x1, y1, x2, y2]).all():
            return x1, y1, x2, y2
    raise TckError(f"The line {line!r} is not X1,Y1,X2,Y2, two different points in pixels. Write, say, 320,0,320,360.")
