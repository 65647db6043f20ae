"""A Source gives timed frames, and says where there is a cut or a gap. This file has the kind that was recorded."""

import dataclasses
import logging
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tck.base.progress import Progress, silent
from tck.errors import TckError
from tck.media import shots
from tck.media.freezing import Freezing
from tck.media.paths import existing
from tck.media.stillness import Attention, Doze, thumbnail_of
from tck.media.video import Frame, sampled_frames

log = logging.getLogger(__name__)

STILL_SECONDS = 60.0  # that each picture in a fixed camera's folder is taken to last
Look = Callable[[Frame], np.ndarray]
"""Takes from a frame the pixels that the caller wants."""


@dataclass(frozen=True)
class Outage:
    """Frames have stopped coming, or never began. The source keeps trying."""

    cause: str


@dataclass(frozen=True, eq=False)
class Sample:
    picture: np.ndarray  # what the caller's `look` took from the frame
    shape: tuple[int, int]  # the whole frame's height and width, as displayed
    time: float  # seconds since the first frame
    shot: int = 0  # rises at each cut and each gap: nothing is known to carry on from one shot to the next
    arrived: float | None = None  # by the wall clock, where the frame was waited for
    still: str | None = None  # the file, in a folder of stills
    frozen: bool = False  # whether the camera has long sent nothing new

    @property
    def scale(self) -> np.ndarray:
        """What a box in a picture of the whole frame is multiplied by, to be in the frame's own pixels."""
        return np.tile(np.divide(self.shape, self.picture.shape[:2])[::-1], 2)

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return thumbnail_of(self.picture)


class Source(ABC):
    name: str  # fit to be shown: it holds no password
    path: Path | None  # where it can be read again; None for one that never ends
    endless: bool
    lookahead: float  # seconds that an answer may wait for the frames that follow

    def frames(self, fps: float | None = None, progress: Progress = silent) -> Iterator[Frame]:
        """`fps` frames a second, or all of them. A source that cannot be opened at all raises."""
        started = False
        for arrival in self._arrivals(_rate(fps), progress, threading.Event()):
            if isinstance(arrival, Frame):
                started = True
                yield from () if arrival.is_repeat else [arrival]
            elif started:
                log.warning("%s: %s Trying again.", self.name, arrival.cause)
            else:
                raise TckError(f"{self.name}: {arrival.cause}")

    def samples(
        self, fps: float | None = None, look: Look = Frame.pixels, progress: Progress = silent
    ) -> Iterator[Sample]:
        """`frames`, each with the number of its shot."""
        return (sample for sample in self._in_shots(self.frames(fps, progress), look) if isinstance(sample, Sample))

    def watched(
        self, fps: float | None, look: Look, stop: threading.Event, attention: Attention | None = None
    ) -> Generator[Sample | Outage, None, None]:
        """`samples` until `stop` is set, with each outage in its place among them.

        A scene gives few while nothing changes where the `attention` is, and a damaged frame gives none.
        """
        return self._in_shots(
            _worth_answering(self._arrivals(_rate(fps), silent, stop), attention or Attention()), look
        )

    def as_stills(self) -> "Source":
        """For a fixed camera, whose folders hold frames that are minutes apart."""
        return self

    @abstractmethod
    def _arrivals(self, rate: float, progress: Progress, stop: threading.Event) -> Iterator[Frame | Outage]: ...

    def _in_shots(self, arrivals: Iterable[Frame | Outage], look: Look) -> Generator[Sample | Outage, None, None]:
        def looked_at() -> Iterator[tuple[Sample | Outage, np.ndarray | None]]:
            gaps = 0
            for arrival in arrivals:
                if isinstance(arrival, Outage):
                    yield arrival, None
                    continue
                gaps += arrival.after_gap
                sample = Sample(
                    look(arrival), arrival.shape, arrival.time, gaps, arrival.arrived, arrival.still, arrival.frozen
                )
                yield sample, shots.small(sample.picture)

        number = shots.numbered_shots if self.lookahead else shots.numbered_at_once
        for item, cuts in number(looked_at()):
            yield item if isinstance(item, Outage) else dataclasses.replace(item, shot=item.shot + cuts)


class Recording(Source):
    """A video file, an animation or a folder of frames."""

    path: Path
    endless = False
    lookahead = math.inf

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)

    def _arrivals(self, rate: float, progress: Progress, stop: threading.Event) -> Iterator[Frame]:
        for frame in sampled_frames(existing(self.path), rate, progress):
            if stop.is_set():
                return
            yield frame

    def as_stills(self) -> Source:
        return Stills(self.path) if self.path.is_dir() else self


class Stills(Recording):
    """A folder in which each picture stands until the next, and so comes twice: when it begins, and when it ends."""

    lookahead = 0.0

    def _arrivals(self, rate: float, progress: Progress, stop: threading.Event) -> Iterator[Frame]:
        for number, frame in enumerate(super()._arrivals(math.inf, progress, stop)):
            yield dataclasses.replace(frame, time=number * STILL_SECONDS)
            yield dataclasses.replace(frame, time=(number + 1) * STILL_SECONDS - 1, is_repeat=True)


def _worth_answering(arrivals: Iterable[Frame | Outage], attention: Attention) -> Iterator[Frame | Outage]:
    doze = Doze(attention)
    freezing = Freezing()
    frozen = after_gap = False
    for arrival in arrivals:
        if isinstance(arrival, Outage):
            yield arrival
        elif arrival.is_damaged:
            after_gap |= arrival.after_gap
        else:
            arrival.after_gap |= after_gap
            after_gap = False
            thumbnail = doze.glance_at(arrival)
            arrival.frozen = frozen = frozen if arrival.is_repeat else freezing.is_frozen(thumbnail, arrival.time)
            yield from [arrival] if doze.takes(arrival, thumbnail) else ()


def _rate(fps: float | None) -> float:
    if fps is not None and not 0 < fps < math.inf:
        raise TckError(f"fps is {fps}, but must be above 0.")
    return fps or math.inf
