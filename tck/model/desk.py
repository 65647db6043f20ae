"""The desk: what a studio keeps in a model's state beside what it has learned, so that both have one history.

A picture is either in the model's Collection or waiting on the desk, never in both. Training moves it across.
"""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tck.data.collection import Collection, of_pictures
from tck.data.inputs import File
from tck.data.marks import Mark, Role
from tck.data.pictures import Picture, content_key

UNREAD = Picture(b"", 0, 0)  # how much of a file is kept depends on the kind of model, so only training reads it


def listed(files: Sequence[File]) -> Collection:
    """A row for each."""
    return of_pictures(
        [UNREAD] * len(files),
        [content_key(ascii((file.source, file.time)).encode()) for file in files],
        [file.labels for file in files],
        source=[file.source for file in files],
        role=[file.role for file in files],
        marks=[file.marks for file in files],
        clip=[at if file.is_clip else -1 for at, file in enumerate(files)],
        time=[np.nan if file.time is None else file.time for file in files],
    )


def files_in(waiting: Collection) -> list[File]:
    """The opposite of `listed`."""
    times = [None if np.isnan(time) else time for time in waiting.time.tolist()]
    roles = map(Role, waiting.role.tolist())
    return [*map(File, waiting.source, roles, waiting.names, waiting.marks, waiting.is_frame.tolist(), times)]


@dataclass(frozen=True)
class Desk:
    waiting: Collection = field(default_factory=lambda: listed([]))
    named: tuple[str, ...] = ()  # classes that stay even while they have no picture
    seen: Mapping[str, int] = field(default_factory=dict)  # the size of each file that has arrived from a folder
    cameras: Sequence[Mapping[str, Any]] = ()  # their lines and zones, as in a settings file; never an address
    broker: Mapping[str, str] | None = None  # like a camera, it has an `id`, by which its address is found
    declined: str | None = None  # the improved model that the user chose not to keep

    def with_files(self, files: Sequence[File]) -> "Desk":
        return dataclasses.replace(self, waiting=self.waiting.followed_by(listed(files)))

    def changed(self, change: Callable[[File], File | None]) -> "Desk":
        """With each waiting file changed, or for None taken off."""
        return dataclasses.replace(self, waiting=listed([*filter(None, map(change, files_in(self.waiting)))]))

    def without_files(self, files: Iterable[File]) -> "Desk":
        """Whatever has been said of them since."""
        gone = {(file.source, file.time) for file in files}
        return self.changed(lambda file: None if (file.source, file.time) in gone else file)

    def with_restated(self, file: File) -> "Desk":
        """In place of whatever was said of the same photo or moment."""
        return self.without_files([file]).with_files([file])

    def renamed(self, old: str, new: str) -> "Desk":
        named = tuple(dict.fromkeys(new if name == old else name for name in self.named))
        cameras = [
            {**camera, "zone": [_expecting(zone, old, new) for zone in camera["zone"]]} for camera in self.cameras
        ]
        return dataclasses.replace(self, waiting=self.waiting.renamed(old, new), named=named, cameras=cameras)

    def without(self, classes: Iterable[str]) -> "Desk":
        """A zone goes on expecting them, or a kit that lacks one would be called complete."""
        gone = set(classes)
        named = tuple(name for name in self.named if name not in gone)
        return dataclasses.replace(self, waiting=self.waiting.without(gone), named=named)

    def expecting(self, names: Iterable[str]) -> list[str]:
        """The zones that expect any of these classes."""
        wanted = set(names)
        zones = (zone for camera in self.cameras for zone in camera["zone"])
        return [zone["name"] for zone in zones if not wanted.isdisjoint(zone.get("expect", ()))]

    def to_bytes(self) -> bytes:
        files = [
            [file.source, file.role, file.labels, [*map(_stored, file.marks)], file.is_clip, file.time]
            for file in files_in(self.waiting)
        ]
        return json.dumps({**vars(self), "waiting": files}).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Desk":
        stored = json.loads(content)
        files = [
            File(source, Role(role), tuple(labels), tuple(_mark(*mark) for mark in marks), is_clip, time)
            for source, role, labels, marks, is_clip, time in stored["waiting"]
        ]
        return cls(**{**stored, "waiting": listed(files), "named": tuple(stored["named"])})


def _expecting(zone: Mapping[str, Any], old: str, new: str) -> Mapping[str, Any]:
    expect = dict(zone.get("expect", {}))
    if old not in expect:
        return zone
    count = expect.pop(old)
    return {**zone, "expect": {**expect, new: expect.get(new, 0) + count}}


def _stored(mark: Mark) -> list[Any]:
    return [mark.label, mark.box, mark.point, mark.zone]


def _mark(label: str | None, box: list[float] | None, point: list[float] | None, zone: str | None = None) -> Mark:
    return Mark(label, tuple(box) if box else None, tuple(point) if point else None, zone)
