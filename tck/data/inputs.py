"""What the user has pointed at, as values: found and labelled, but not yet decoded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.marks import Mark, Marks
from tck.media.images import read_image
from tck.media.paths import is_video, natural_key


@dataclass(frozen=True)
class Item:
    """A photo, one frame of a video (with `time`), or a whole clip, and its labels."""

    path: Path
    labels: tuple[str, ...]
    time: float | None = None
    # Where the thing is, if the user has said, in pixels of the picture as displayed.
    point: tuple[float, float] | None = None
    box: tuple[float, float, float, float] | None = None

    @property
    def is_clip(self) -> bool:
        return is_video(self.path) and self.time is None

    @property
    def name(self) -> str:
        return str(self.path) if self.time is None else f"{self.path} at {self.time:g} s"


@dataclass(frozen=True)
class Boxed:
    path: Path
    labels: tuple[str, ...]
    boxes: np.ndarray  # [things, 4]: left, top, right and bottom, in pixels of the picture as displayed
    # Regions of things that were not boxed one by one: neither a thing to learn nor backdrop.
    crowds: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    crowd_labels: tuple[str, ...] = ()  # for each, the class that it holds; "" if that may be any


@dataclass(frozen=True)
class Inputs:
    items: Sequence[Item] = ()
    footage: Sequence[Path] = ()
    datasets: Sequence[Any] = ()
    multi_label: bool = False
    boxes: Sequence[Boxed] = ()  # scenes with a box round each thing; `items` are then those that had none
    empty: Sequence[Path] = ()
    unlabelled: Sequence[Path] = ()  # photos, in no order; unlabelled clips are `footage`
    other: Sequence[Item] = ()  # photos and clips of things that are not the user's
    test: Sequence[Item] = ()  # to be kept and compared on, and never learned from
    test_scenes: Sequence[Boxed] = ()

    @property
    def has_video(self) -> bool:
        return bool(self.footage or self.datasets)

    @property
    def classes(self) -> list[str]:
        return class_names([*self.items, *self.boxes])


def marks_of(scene: Boxed, shape: Sequence[int]) -> Marks:
    """For its picture of this `shape`. A crowd is a mark with no label."""
    things = [*zip(scene.labels, scene.boxes, strict=True), *((None, crowd) for crowd in scene.crowds)]
    return tuple(Mark.in_pixels(shape, label, box) for label, box in things)


def class_names(items: Iterable[Item | Boxed]) -> list[str]:
    return sorted({label for item in items for label in item.labels}, key=natural_key)


def read_stills(items: Sequence[Item]) -> Iterator[np.ndarray]:
    """The full-size picture of each item that is no clip, in order. Each video is decoded once."""
    moments: dict[Path, dict[float, bytes]] = {}
    for item in items:
        if item.time is None:
            yield read_image(item.path)
            continue
        if item.path not in moments:
            moments[item.path] = _packed_frames(item.path, items)
        yield _unpack(moments[item.path][item.time])


def _packed_frames(path: Path, items: Sequence[Item]) -> dict[float, bytes]:
    """Kept as PNG: items come in order of class, not time, and hundreds of raw frames would fill memory."""
    import cv2

    from tck.media.video import frames_at

    times = [item.time for item in items if item.path == path and item.time is not None]
    return {time: cv2.imencode(".png", frame)[1].tobytes() for time, frame in frames_at(path, times)}


def _unpack(png: bytes) -> np.ndarray:
    import cv2

    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
