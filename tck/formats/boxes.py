"""Pictures with a box around each thing: from a table, or from COCO's or YOLO's files."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tck.data.inputs import Boxed
from tck.errors import TckError
from tck.formats.box_formats import Entry, coco_entries, yolo_entries, yolo_home
from tck.formats.cells import TABLE_SUFFIXES, Opening, openings, plain
from tck.formats.layouts import Part, opened, unzipped
from tck.formats.names import class_name
from tck.formats.referenced import Referenced
from tck.formats.tables import LABELS, OTHER_LABELS, PATHS, column, has_any
from tck.media.images import displayed_size
from tck.media.paths import entries_in

EDGES = (("left", "xmin", "x1"), ("top", "ymin", "y1"), ("right", "xmax", "x2"), ("bottom", "ymax", "y2"))
OVERHANG = 1.5  # pixels by which rounding may put a box outside its picture
USUAL_NAMES = ("boxes.csv", "_annotations.coco.json", "_annotations.csv")


def read_boxes(path: Path, part: Part) -> list[Boxed]:
    """Empty if `path` holds labels of another kind."""
    if home := yolo_home(unzipped(path) if path.suffix.lower() == ".zip" and path.is_file() else path):
        return _checked(path, yolo_entries(home, part))
    path = opened(path, part)
    if path.is_dir():
        if home := yolo_home(path):
            return _checked(path, yolo_entries(home, part))
        path = next((entry for entry in entries_in(path) if entry.name in USUAL_NAMES), path)
    if path.is_file() and path.suffix.lower() == ".json":
        return _checked(path, coco_entries(path))
    header = box_header(path)
    return _checked(path, _table_entries(path, header)) if header else []


def box_header(table: Path) -> Opening | None:
    found = openings(table) if table.is_file() and table.suffix.lower() in TABLE_SUFFIXES else []
    return next((line for line in found if sum(has_any(line, names) for names in EDGES) > 2), None)


def _table_entries(table: Path, header: Opening) -> Iterator[Entry]:
    wanted, files, places = (PATHS, LABELS + OTHER_LABELS, *EDGES), Referenced(table), []
    for headings in wanted:
        if (at := column(table, header, headings)) is None:
            raise TckError(f"{table}: has no {headings[0]!r} column. Head it: path,label,left,top,right,bottom")
        places.append(at)
    for line, cells in header.rows(table):
        (path, label, *edges), where = (cells[at] for at in places), f"{table}, line {line}"
        if not label and "confidence" in map(plain, header.cells):  # what tck find left unknown
            yield Entry(where, files.file(path, where))
        elif label or any(edges):
            yield Entry(where, files.file(path, where), label, [_number(edge, where) for edge in edges])
        elif plain(path) and not path.startswith("#"):  # a picture with nothing in it
            yield Entry(where, files.file(path, where))


def _number(text: str, where: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise TckError(f"{where}: {text!r} could be a decimal or thousands. Write it with a point, or with neither.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise TckError(f"{where}: {text!r} is not a number. Give each of the box's four edges in pixels.") from None


def _checked(source: Path, entries: Iterable[Entry]) -> list[Boxed]:
    sizes: dict[Path, tuple[int, int]] = {}
    things: dict[Path, dict[tuple[str, tuple[float, ...]], None]] = {}
    for entry in entries:
        if entry.path not in sizes:
            sizes[entry.path], things[entry.path] = displayed_size(entry.path), {}
        if entry.box is None:
            continue
        (width, height), where = sizes[entry.path], entry.where
        left, top, right, bottom = box = np.multiply(entry.box, [width, height] * 2 if entry.in_shares else 1).tolist()
        edges = ", ".join(f"{edge:g}" for edge in box)
        if not all(map(math.isfinite, box)) or right <= left or bottom <= top:
            raise TckError(f"{where}: the box {edges} is inside out or empty. Give left, top, right and bottom.")
        if min(left, top, width - right, height - bottom) < -OVERHANG:
            raise TckError(
                f"{where}: the box {edges} is outside {entry.path.name}, which is {width}×{height} as displayed."
            )
        if max(right - left, bottom - top) <= 1:
            raise TckError(f"{where}: the box {edges} is no larger than a pixel. Give its edges in pixels, not shares.")
        if not class_name(entry.label):
            raise TckError(f"{where}: has a box but no label. Fill it in or delete the row.")
        things[entry.path][class_name(entry.label), tuple(np.clip(box, 0, [width, height] * 2))] = None
    if things and not any(things.values()):
        raise TckError(f"{source}: has no box at all. Give one for each thing.")
    return [
        Boxed(path, tuple(label for label, _ in found), np.array([box for _, box in found], np.float32).reshape(-1, 4))
        for path, found in things.items()
    ]
