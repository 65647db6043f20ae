"""The frames that are gathered from the first camera, to teach its zones' states. They arrive as any footage does."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from tck.base.files import replacing
from tck.data.inputs import File
from tck.data.marks import Role, labels_of
from tck.data.zones import ZoneMap
from tck.media.source import Sample
from tck.media.stillness import Attention, changed_cells
from tck.studio.pictures import jpeg
from tck.studio.workspace import Workspace

PREFIX = "footage/camera "
MOST_FRAMES = 2000
SLOWING = 0.1  # seconds that each frame adds to the wait for the next, so that they last for days
RESTING = 10  # times as long, the wait is while no zone changes
CHANGED = 0.02  # of one zone's area


def is_gathered(source: str) -> bool:
    return source.startswith(PREFIX)


def frames_folder(workspace: Workspace) -> Path | None:
    cameras = workspace.state().desk.cameras
    return workspace.root / f"{PREFIX}{cameras[0]['id'][:8]}" if cameras else None


def gathered(workspace: Workspace) -> list[Path]:
    """The oldest first."""
    folder = frames_folder(workspace)
    return sorted(folder.glob("[!.]*.jpg")) if folder else []


def is_of_another_camera(workspace: Workspace, source: str) -> bool:
    return is_gathered(source) and (workspace.root / source).parent != frames_folder(workspace)


def trained_zones(workspace: Workspace) -> ZoneMap | None:
    model = workspace.model()
    return ZoneMap.of(model.config["zones"]) if model and model.config.get("zones") else None


def zone_map_of(workspace: Workspace) -> ZoneMap | None:
    """Those that are drawn on the first camera, or else the model's own."""
    cameras = workspace.state().desk.cameras
    return ZoneMap.of(cameras[0]) if cameras and cameras[0]["zone"] else trained_zones(workspace)


def holds_things(workspace: Workspace) -> bool:
    """A workspace has one model, so one that is for naming or finding cannot be for states too."""
    if workspace.model():
        return workspace.kind != "states"
    waiting = workspace.state().desk.waiting
    boxes = any(mark.box for marks in waiting.marks for mark in marks)
    return boxes or bool(waiting.has_role(Role.THING).any())


def of_zones(workspace: Workspace, files: Iterable[File], zones: ZoneMap) -> list[File]:
    """The last word on each frame of this camera, without what was said of zones that are gone."""
    latest: dict[tuple[str, float | None], File] = {}
    for file in (file for file in files if not is_of_another_camera(workspace, file.source)):
        if file.role == Role.SCENE:
            marks = tuple(mark for mark in file.marks if mark.zone in zones.names and mark.label)
            role = Role.SCENE if marks else Role.UNLABELLED
            latest[file.source, file.time] = replace(file, role=role, labels=labels_of(marks), marks=marks)
        else:
            latest.setdefault((file.source, file.time), file)
    return list(latest.values())


class Gatherer:
    """It keeps a frame whenever the zones have changed, and now and then one anyway."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = frames_folder(workspace)
        self._count = len(gathered(workspace))
        self._kept = -math.inf
        self._last: np.ndarray | None = None

    @property
    def is_over(self) -> bool:
        """Once it has enough, or its camera is no longer the first."""
        return self._count >= MOST_FRAMES or frames_folder(self._workspace) != self._folder

    def offer(self, sample: Sample) -> None:
        zones = zone_map_of(self._workspace)
        folder = self._folder
        if not zones or not folder or sample.frozen or self.is_over:
            return
        inside = Attention(zones.outlines, False, zones.size).cells(sample.thumbnail.shape, sample.shape)
        changed = changed_cells(sample.thumbnail, self._last)[inside]
        has_changed = changed.sum() > CHANGED * changed.size / len(zones.names)
        if time.monotonic() - self._kept < (1 + SLOWING * self._count) * (1 if has_changed else RESTING):
            return
        with replacing(self._workspace.inside(folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.jpg")) as draft:
            draft.write_bytes(jpeg(sample.picture, max(sample.picture.shape)))
        self._count += 1
        self._kept = time.monotonic()
        self._last = sample.thumbnail
