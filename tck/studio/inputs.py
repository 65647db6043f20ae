"""The workspace's files in the forms that the library takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from tck.base.files import replacing
from tck.data.inputs import Boxed, Inputs, Item
from tck.data.marks import Mark, Role
from tck.data.pictures import content_key
from tck.data.sources import ADDED
from tck.formats.cells import csv_line
from tck.media.images import displayed_size
from tck.media.paths import is_video
from tck.media.video import Reader
from tck.model.desk import File
from tck.model.leftovers import TEST_TABLE
from tck.studio.originals import has_boxes, labels_in
from tck.studio.pictures import still
from tck.studio.workspace import Workspace


def inputs_of(workspace: Workspace, files: Sequence[File], multi_label: bool = False) -> Inputs:
    by_role = {role: [file for file in files if file.role == role] for role in Role}
    tests = by_role[Role.TEST]

    def whole(file: File) -> Item:
        return Item(workspace.root / file.source, labels_in(file), file.time)

    def boxed(file: File) -> Boxed:
        return _boxed(_as_file(workspace, file), file.marks)

    return Inputs(
        items=[_item(workspace.root / file.source, file) for file in by_role[Role.THING]],
        footage=[workspace.root / file.source for file in by_role[Role.UNLABELLED] if file.is_clip],
        multi_label=multi_label,
        boxes=[*map(boxed, by_role[Role.SCENE])],
        empty=[_as_file(workspace, file) for file in by_role[Role.EMPTY]],
        unlabelled=[workspace.root / file.source for file in by_role[Role.UNLABELLED] if not file.is_clip],
        other=[*map(whole, by_role[Role.OTHER])],
        test=[whole(file) for file in tests if not has_boxes(file)],
        test_scenes=[boxed(file) for file in tests if has_boxes(file)],
    )


def _as_file(workspace: Workspace, file: File) -> Path:
    """One moment of a clip is saved as a photo, for what takes only whole files."""
    path = workspace.root / file.source
    if file.time is None:
        return path
    photo = workspace.root / ADDED / "frames" / f"{content_key(ascii((file.source, file.time)).encode()):x}.png"
    with replacing(workspace.inside(photo)) as draft:
        Image.fromarray(still(path, file.time)).save(draft)
    return photo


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
    with replacing(table := workspace.notes / TEST_TABLE) as draft:
        draft.write_text("\n".join(lines), encoding="utf-8", newline="")
    return table
