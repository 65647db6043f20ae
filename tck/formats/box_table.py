"""A table with a row for each box. A row with a label and no box is a photo of one thing."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from tck.errors import TckError
from tck.formats.cells import TABLE_SUFFIXES, Opening, Record, number_in, openings, plain
from tck.formats.documents import mentions
from tck.formats.drawn import Drawing, Remarks, Row, Shape, Subset, by_part, size_from
from tck.formats.geometry import Box, Size
from tck.formats.names import class_name
from tck.formats.points import point_columns, point_in
from tck.formats.referenced import Referenced
from tck.formats.splits import PARTS, Part, part_of_file
from tck.formats.tables import LABELS, OTHER_LABELS, PATHS, TIMES, time_in
from tck.formats.tree import Tree

EDGES = (
    ("left", "xmin", "x1", "bboxx"),
    ("top", "ymin", "y1", "bboxy"),
    ("right", "xmax", "x2"),
    ("bottom", "ymax", "y2"),
)
CORNER_AND_SIZE = (*EDGES[:2], ("bboxwidth", "width", "w"), ("bboxheight", "height", "h"))
SPLITS = ("split", "subset", "set", "partition")
SIDES = (("imagewidth", "width"), ("imageheight", "height"))
USUAL_NAMES = ("boxes.csv", "_annotations.csv")
SIGNS = ("left", "xmin", "x_min", "x1", "bbox_x")  # a table with none of these words is not worth opening
ROUNDING = 1.5  # pixels by which a stated width may differ from that between a box's edges


def box_header(table: Path) -> Opening | None:
    found = openings(table) if table.is_file() and table.suffix.lower() in TABLE_SUFFIXES else []
    return next((line for line in found if _edges_in(line) > 2 or _has_corner_and_size(line)), None)


def _edges_in(header: Opening) -> int:
    return sum(header.has(names) for names in EDGES)


def _has_corner_and_size(header: Opening) -> bool:
    return _edges_in(header) == 2 and all(header.has(names) for names in CORNER_AND_SIZE)


def in_file(file: Path) -> list[Subset]:
    return _subsets(file, part_of_file(file))


def in_folder(tree: Tree) -> list[Subset]:
    tables = tree.near_top(".csv")
    usual = [table for table in tables if table.name in USUAL_NAMES]
    if not usual and not tree.may_be_classes:
        usual = [table for table in tables if any(mentions(table, word) for word in SIGNS)]
    subsets = {}
    for table in usual:
        for subset in _subsets(table, part_of_file(table) or tree.part_of(table)):
            if subset.part in subsets:
                raise TckError(f"{tree.root}: has boxes in {table.name} and in another table. Name the one to use.")
            subsets[subset.part] = subset
    return list(subsets.values())


def _subsets(table: Path, named_part: Part | None) -> list[Subset]:
    """A row is of the part that its own cell names, or else of that which the table is named for."""
    header = box_header(table)
    if header is None:
        return []
    split_at = header.column(SPLITS)
    records = [
        (named_part if split_at is None else PARTS.get(cells[split_at].casefold(), named_part), (line, cells))
        for line, cells in header.rows()
    ]
    return by_part(records, partial(_read, header)) or [Subset(named_part, partial(_read, header, []))]


def _read(header: Opening, records: Sequence[Record], remarks: Remarks) -> Iterator[Drawing | Row]:
    by_size = _has_corner_and_size(header)
    path_at = _needed(header, PATHS)
    label_at = _needed(header, LABELS + OTHER_LABELS)
    edges_at = [_needed(header, names) for names in (CORNER_AND_SIZE if by_size else EDGES)]
    sides_at = [header.column(names) for names in SIDES]
    time_at = header.column(TIMES)
    unboxed = [cells for _, cells in records if cells[label_at] and not any(cells[at] for at in edges_at)]
    point_at = point_columns(header, unboxed)
    is_from_find = header.has(["confidence"])
    files = Referenced(header.table)
    for line, cells in records:
        where = header.where(line)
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


def _needed(header: Opening, headings: Sequence[str]) -> int:
    if (at := header.column(headings)) is None:
        raise TckError(f"{header.table}: has no {headings[0]!r} column. Head it: path,label,left,top,right,bottom")
    return at


def _picture_size(cells: Sequence[str], sides_at: Sequence[int | None], box: Box) -> Size | None:
    """In TensorFlow's tables `width` and `height` are the picture's, and in some others the box's own."""
    width, height = (None if at is None else cells[at] for at in sides_at)
    size = size_from(width, height)
    left, top, right, bottom = box
    if size and abs(size[0] - (right - left)) <= ROUNDING and abs(size[1] - (bottom - top)) <= ROUNDING:
        return None
    return size
