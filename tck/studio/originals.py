"""The files behind a workspace's pictures, for whatever has to read them again: training, and testing."""

import dataclasses
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from tck.base.files import replacing
from tck.data.collection import Collection
from tck.data.inputs import File
from tck.data.marks import Marks, Role
from tck.data.runs import runs
from tck.data.sources import MOMENT, STAND_INS, STUDIO_FOLDERS
from tck.media.paths import has_media_suffix, is_video
from tck.model.desk import files_in
from tck.studio.workspace import Workspace, usable

FRAMES_A_STAND_IN = 12  # of a track whose clip is not in the workspace


def original(workspace: Workspace, source: str) -> str | None:
    """Where in the workspace the file is that a model noted as `source`. The workspace may have moved since."""
    steps = PureWindowsPath(source).parts
    for at, step in enumerate(steps):
        if step in STUDIO_FOLDERS and is_there(workspace, relative := "/".join(steps[at:])):
            return relative
    return None


def is_there(workspace: Workspace, relative: str) -> bool:
    path = workspace.root / relative
    if not has_media_suffix(path) or not os.path.isfile(path):
        return False
    return workspace.holds(path) if path.is_symlink() else _holds(workspace, path.parent, path.parent.stat().st_ino)


@lru_cache(4096)
def _holds(workspace: Workspace, folder: Path, inode: int) -> bool:
    """Following the links above each of many thousand files would take seconds."""
    return workspace.holds(folder)


def waiting_files(workspace: Workspace) -> list[File]:
    """Without those that someone has deleted or moved since they arrived."""
    return [file for file in files_in(workspace.state().desk.waiting) if is_there(workspace, file.source)]


def held_files(workspace: Workspace, *roles: Role, stand_ins: bool = True) -> dict[File, np.ndarray]:
    """The model's pictures in these roles, or in any, as files again; and the rows that each stands for.

    Where the original is not in the workspace, the picture that the model kept is written out to stand in for it.
    """
    model = workspace.model()
    if model is None:
        return {}
    held = model.collection
    rows = held.rows_of(*roles) if roles else np.arange(len(held))
    files: dict[File, np.ndarray] = {}
    for run in runs(np.where(held.is_frame, held.clip, -1 - np.arange(len(held)))[rows]):
        own = rows[run]
        moment = MOMENT.fullmatch(held.source[own[0]])
        noted = moment["clip"] if moment else held.source[own[0]]
        source = None if held.role[own[0]] == Role.REGION else original(workspace, noted)
        if source and moment:
            files[dataclasses.replace(_photo(held, own[0], source), time=float(moment["time"]))] = own
        elif source and is_video(workspace.root / source) == held.is_frame[own[0]]:
            files |= _as_given(held, own, source)
        elif stand_ins:
            files |= _standing_in(workspace, held, own)
    return files


def _as_given(held: Collection, rows: np.ndarray, source: str) -> dict[File, np.ndarray]:
    first = rows[0]
    if not held.is_frame[first]:
        return {_photo(held, first, source): rows}
    if held.answered[rows].any() or len({held.names[row] for row in rows}) > 1:
        answers = [rows[track][len(track) // 2] for track in runs(held.track[rows]) if held.names[rows[track[0]]]]
        return {File(source, Role.UNLABELLED, is_clip=True): rows} | _moments(held, answers, source)
    role = Role(held.role[first])
    if role == Role.THING:
        marked = [row for row in rows if held.marks[row]]
        return {File(source, role, held.names[first], is_clip=True): rows} | _moments(held, marked, source)
    return {File(source, role, marks=held.marks[first], is_clip=True): rows}


def _moments(held: Collection, rows: Iterable[int], source: str) -> dict[File, np.ndarray]:
    return {
        File(source, Role.THING, held.names[row], held.marks[row], time=float(held.time[row])): np.array([row])
        for row in rows
    }


def _photo(held: Collection, row: int, source: str) -> File:
    if held.role[row] == Role.REGION:
        return File(source, Role.THING if held.names[row] else Role.OTHER, held.names[row])
    return File(source, Role(held.role[row]), held.names[row], held.marks[row])


def _standing_in(workspace: Workspace, held: Collection, rows: np.ndarray) -> dict[File, np.ndarray]:
    files = {}
    for track in runs(held.track[rows]):
        for part in np.array_split(rows[track], min(len(track), FRAMES_A_STAND_IN)):
            row = int(part[0])
            source = f"{STAND_INS}/{held.key[row]:x}.jpg"
            if not is_there(workspace, source):
                with replacing(workspace.inside(workspace.root / source)) as draft:
                    draft.write_bytes(held.picture[row].jpeg())
            files[_photo(held, row, source)] = part
    return files


def test_files(workspace: Workspace) -> list[File]:
    """Those that the trained model can be tried on, by their whole paths."""
    waiting = (file for file in waiting_files(workspace) if file.role == Role.TEST)
    return list(workspace.inputs(usable([*held_files(workspace, Role.TEST), *waiting], workspace.kind)).files)


def zone_marks(workspace: Workspace) -> dict[tuple[str, float | None], Marks]:
    """What the user has said of zones, by the file and its moment. A waiting file says all that its held one does."""
    held = held_files(workspace, Role.SCENE, stand_ins=False)
    files = [*held, *files_in(workspace.state().desk.waiting)]
    return {(file.source, file.time): file.marks for file in files if file.role == Role.SCENE and file.has_zones}


def tracks_by_source(workspace: Workspace, role: Role) -> dict[str, int]:
    """For each file that is a photo or a whole clip, a track by which to change it."""
    waiting = workspace.state().desk.waiting
    held = held_files(workspace, role).items()
    tracks = [(file, int(workspace.trained().collection.track[rows[0]])) for file, rows in held]
    tracks += zip(files_in(waiting), waiting.track.tolist(), strict=True)
    return {file.source: track for file, track in tracks if file.time is None}
