"""What the user has pointed at, as values: found and labelled, but not yet decoded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.marks import Marks, Role, labels_of
from tck.errors import OnError, skipping
from tck.media.images import displayed_size, read_image
from tck.media.paths import is_video, natural_key
from tck.media.video import RATE, Reader, frames_at, sampled_frames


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


@dataclass(frozen=True)
class Boxed:
    path: Path
    labels: tuple[str, ...]
    boxes: np.ndarray  # [things, 4]: left, top, right and bottom, in pixels of the picture as displayed
    # Regions of things that were not boxed one by one: neither a thing to learn nor backdrop.
    crowds: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    crowd_labels: tuple[str, ...] = ()  # for each, the class that it holds; "" if that may be any


@dataclass(frozen=True)
class File:
    """A photo, a whole clip or one moment of a clip, and what the user has said of it."""

    source: str  # its path; on a studio's desk, from the workspace
    role: Role
    labels: tuple[str, ...] = ()  # of a THING; in other roles the marks hold them
    marks: Marks = ()
    is_clip: bool = False
    time: float | None = None

    @property
    def path(self) -> Path:
        return Path(self.source)

    @property
    def name(self) -> str:
        return self.source if self.time is None else f"{self.source} at {self.time:g} s"

    @property
    def all_labels(self) -> tuple[str, ...]:
        return self.labels or labels_of(self.marks)

    @property
    def has_boxes(self) -> bool:
        """For each thing in it. One that only says where its one thing is has none."""
        is_scene = self.role == Role.SCENE and not self.has_zones
        return is_scene or any(mark.box and mark.label for mark in self.marks)

    @property
    def has_zones(self) -> bool:
        return any(mark.zone for mark in self.marks)


@dataclass(frozen=True)
class Inputs:
    files: Sequence[File] = ()
    datasets: Sequence[Any] = ()  # of tf.data, whose elements are unlabelled clips
    multi_label: bool = False

    def having(self, *roles: Role) -> list[File]:
        return [file for file in self.files if file.role in roles]

    @property
    def has_video(self) -> bool:
        return bool(self.datasets) or any(file.is_clip for file in self.having(Role.UNLABELLED))

    @property
    def classes(self) -> list[str]:
        return class_names(self.having(Role.THING, Role.SCENE))


def class_names(items: Iterable[Item | File]) -> list[str]:
    return sorted({label for item in items for label in item.labels}, key=natural_key)


def shape_of(path: Path) -> tuple[int, int]:
    """Height and width, as displayed."""
    return next(iter(Reader(path))).shape if is_video(path) or path.is_dir() else displayed_size(path)[::-1]


def pictures_in(
    files: Iterable[File], on_error: OnError = None, rate: float = RATE, most: int | None = None
) -> Iterator[tuple[File, np.ndarray]]:
    """Each photo and moment at full size, and of a whole clip `rate` moments a second, up to `most`."""
    by_path: dict[Path, list[File]] = {}
    for file in files:
        by_path.setdefault(file.path, []).append(file)
    for path, own in by_path.items():
        moments = [file for file in own if file.time is not None]
        with skipping(on_error):
            for file in own:
                if file.is_clip:
                    for frame in islice(sampled_frames(path, rate), most):
                        yield replace(file, is_clip=False, time=frame.time), frame.pixels()
                elif file.time is None:
                    yield file, read_image(path)
            for time, image in frames_at(path, {file.time or 0 for file in moments}) if moments else ():
                yield from ((file, image) for file in moments if file.time == time)
