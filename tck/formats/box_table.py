"""A table with a row for each box. A row with a label and no box is a photo of one thing."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from tck.errors import TckError
from tck.formats.cells import TABLE_SUFFIXES, Opening, number_in, openings, plain
from tck.formats.documents import mentions
from tck.formats.drawn import Box, Drawing, Remarks, Row, Shape, Size, Subset, size_from
from tck.formats.names import class_name
from tck.formats.points import point_columns, point_in
from tck.formats.referenced import Referenced
from tck.formats.splits import part_of_file
from tck.formats.tables import LABELS, OTHER_LABELS, PATHS, TIMES, column, has_any, time_in
from tck.formats.tree import Tree

EDGES = (("left", "xmin", "x1"), ("top", "ymin", "y1"), ("right", "xmax", "x2"), ("bottom", "ymax", "y2"))
CORNER_AND_SIZE = (*EDGES[:2], ("width", "w"), ("height", "h"))
SIDES = (("imagewidth", "width"), ("imageheight", "height"))
USUAL_NAMES = ("boxes.csv", "_annotations.csv")
ROUNDING = 1.5  # pixels by which a stated width may differ from that between a box's edges


def box_header(table: Path) -> Opening | None:
    found = openings(table) if table.is_file() and table.suffix.lower() in TABLE_SUFFIXES else []
    return next((line for line in found if _edges_in(line) > 2 or _has_corner_and_size(line)), None)


def _edges_in(header: Opening) -> int:
    return sum(has_any(header, names) for names in EDGES)


def _has_corner_and_size(header: Opening) -> bool:
    return _edges_in(header) == 2 and all(has_any(header, names) for names in CORNER_AND_SIZE)


def in_file(file: Path) -> list[Subset]:
    header = box_header(file)
    return [Subset(part_of_file(file), partial(_read, file, header))] if header else []


def in_folder(tree: Tree) -> list[Subset]:
    tables = tree.near_top(".csv")
    usual = [table for table in tables if table.name in USUAL_NAMES]
    if not usual and not tree.may_be_classes:
        usual = [table for table in tables if any(mentions(table, name) for name in EDGES[0])]
    subsets = {}
    for table in usual:
        if header := box_header(table):
            part = part_of_file(table) or tree.part_of(table)
            if part in subsets:
                raise TckError(f"{tree.root}: has boxes in {table.name} and in another table. Name the one to use.")
            subsets[part] = Subset(part, partial(_read, table, header))
    return list(subsets.values())


def _read(table: Path, header: Opening, remarks: Remarks) -> Iterator[Drawing | Row]:
    by_size = _has_corner_and_size(header)
    path_at = _needed(table, header, PATHS)
    label_at = _needed(table, header, LABELS + OTHER_LABELS)
    edges_at = [_needed(table, header, names) for names in (CORNER_AND_SIZE if by_size else EDGES)]
    sides_at = [column(table, header, names) for names in SIDES]
    time_at = column(table, header, TIMES)
    records = list(header.rows(table))
    unboxed = [cells for _, cells in records if cells[label_at] and not any(cells[at] for at in edges_at)]
    point_at = point_columns(table, header, unboxed)
    is_from_find = has_any(header, ["confidence"])
    files = Referenced(table)
    for line, cells in records:
        where = f"{table}, line {line}"
        label = class_name(cells[label_at])
        edges = [cells[at] for at in edges_at]
        if not label and not any(edges) and (not plain(cells[path_at]) or cells[path_at].startswith("#")):
            continue  # a rule or a comment
        if not cells[path_at]:
            raise TckError(f"{where}: has no path. Fill it in or delete the row.")
        path = files.file(cells[path_at], where)
        if any(edges) and (label or not is_from_find):
            left, top, right, bottom = (number_in(edge, where, "each of the box's four edges") for edge in edges)
            box = (left, top, left + right, top + bottom) if by_size else (left, top, right, bottom)
            yield Drawing(path, [Shape(where, label, box)], _picture_size(cells, sides_at, box))
        elif label:
            time = time_in(cells, time_at, path, where)
            yield Row(path, label, time, line, point_in(cells, point_at, path, time, where))
        else:  # an empty scene, or a thing that `tck find` left unknown
            yield Drawing(path)


def _needed(table: Path, header: Opening, headings: Sequence[str]) -> int:
    if (at := column(table, header, headings)) is None:
        raise TckError(f"{table}: has no {headings[0]!r} column. Head it: path,label,left,top,right,bottom")
    return at


def _picture_size(cells: Sequence[str], sides_at: Sequence[int | None], box: Box) -> Size | None:
    """In TensorFlow's tables `width` and `height` are the picture's, and in some others the box's own."""
    width, height = (None if at is None else cells[at] for at in sides_at)
    size = size_from(width, height)
    left, top, right, bottom = box
    if size and abs(size[0] - (right - left)) <= ROUNDING and abs(size[1] - (bottom - top)) <= ROUNDING:
        return None
    return size
