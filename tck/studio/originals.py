"""The files behind a workspace's pictures, for whatever has to read them again: training, and testing."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from tck.base.files import replacing
from tck.data.collection import Collection
from tck.data.inputs import Boxed, Inputs, Item
from tck.data.marks import Mark, Role, labels_of
from tck.data.runs import runs
from tck.formats.cells import csv_line
from tck.media.images import displayed_size
from tck.media.paths import has_media_suffix, is_video
from tck.media.video import Reader
from tck.model.desk import File, files_in
from tck.studio.workspace import ADDED, Workspace

TOP_FOLDERS = ("things", "test", "footage", "empty", "other", "kept", ADDED)
STAND_INS = f"{ADDED}/from-the-model"
FRAMES_A_STAND_IN = 12  # of a track whose clip is not in the workspace


def original(workspace: Workspace, source: str) -> str | None:
    """Where in the workspace the file is that a model noted as `source`. The workspace may have moved since."""
    steps = PureWindowsPath(source).parts
    for at, step in enumerate(steps):
        if step in TOP_FOLDERS and is_there(workspace, relative := "/".join(steps[at:])):
            return relative
    return None


def is_there(workspace: Workspace, relative: str) -> bool:
    path = workspace.root / relative
    return has_media_suffix(path) and workspace.holds(path) and path.is_file()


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
        source = None if held.role[own[0]] == Role.REGION else original(workspace, held.source[own[0]])
        if source and is_video(workspace.root / source) == held.is_frame[own[0]]:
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
    return [*held_files(workspace, Role.TEST), *(file for file in waiting_files(workspace) if file.role == Role.TEST)]


def inputs_of(workspace: Workspace, files: Sequence[File], multi_label: bool = False) -> Inputs:
    """What training is given. Test pictures are not among it."""
    by_role = {role: [file for file in files if file.role == role] for role in Role}

    def paths(role: Role, clips: bool | None = None) -> list[Path]:
        return [workspace.root / file.source for file in by_role[role] if clips in (None, file.is_clip)]

    return Inputs(
        items=[_item(workspace.root / file.source, file) for file in by_role[Role.THING]],
        footage=paths(Role.UNLABELLED, clips=True),
        multi_label=multi_label,
        boxes=[_boxed(workspace.root / file.source, file.marks) for file in by_role[Role.SCENE]],
        empty=paths(Role.EMPTY),
        unlabelled=paths(Role.UNLABELLED, clips=False),
        other=[Item(workspace.root / file.source, (), file.time) for file in by_role[Role.OTHER]],
    )


def shape_of(path: Path) -> tuple[int, int]:
    """Height and width, as displayed."""
    return next(iter(Reader(path))).shape if is_video(path) else displayed_size(path)[::-1]


def _item(path: Path, file: File) -> Item:
    if not file.marks:
        return Item(path, file.labels, file.time)
    mark = file.marks[0]
    shape = shape_of(path)
    if mark.box:
        return Item(path, file.labels, file.time, box=tuple(mark.box_in(shape).tolist()))
    return Item(path, file.labels, file.time, point=tuple(mark.point_in(shape).tolist()))


def _boxed(path: Path, marks: Sequence[Mark]) -> Boxed:
    shape = shape_of(path)
    boxes = np.array([mark.box_in(shape) for mark in marks], np.float32).reshape(-1, 4)
    is_named = np.array([mark.label is not None for mark in marks], bool)
    labels = tuple(mark.label for mark in marks if mark.label is not None)
    return Boxed(path, labels, boxes[is_named], boxes[~is_named], ("",) * int((~is_named).sum()))


def test_table(workspace: Workspace, files: Sequence[File]) -> Path:
    """As a table that `tck report` and `tck calibrate` take. Only if there are boxes has it columns for them."""
    rows: list[Mapping[str, object]] = []
    for file in files:
        path = workspace.root / file.source
        for mark in (mark for mark in file.marks if mark.label):
            edges = (
                zip(("left", "top", "right", "bottom"), mark.box_in(shape_of(path)), strict=True) if mark.box else ()
            )
            rows.append({"path": str(path), "label": mark.label, "time": file.time, **dict(edges)})
    columns = list(dict.fromkeys(key for row in rows for key in row if row[key] is not None))
    lines = [csv_line(columns), *(csv_line([row.get(key) for key in columns]) for row in rows)]
    with replacing(table := workspace.notes / "test.csv") as draft:
        draft.write_text("\n".join(lines), encoding="utf-8", newline="")
    return table


def labels_in(file: File) -> tuple[str, ...]:
    return file.labels or labels_of(file.marks)
