"""What the user has labelled: a folder with a subfolder a class, or a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from tck.data.inputs import Item, class_names
from tck.errors import OnError, Remedy, TckError
from tck.formats.box_table import box_header
from tck.formats.boxes import subsets_in
from tck.formats.cells import TABLE_SUFFIXES
from tck.formats.drawn import Row
from tck.formats.label_studio import read_choices
from tck.formats.layouts import opened
from tck.formats.names import class_name, warn_of_case_twins
from tck.formats.splits import Part
from tck.formats.tables import read_table
from tck.formats.zone_rows import require_no_zones
from tck.media.paths import entries_in, files_under, has_media_suffix, kinds_beside, natural_key, pass_over

TABLE_NAME = "labels.csv"


def read_rows(path: Path, part: Part = "train", with_points: bool = False, on_error: OnError = None) -> list[Row]:
    try:
        return _rows_in(opened(path, part), with_points, on_error)
    except TckError:
        # What is wrong with it as labels is beside the point, if it was never meant as such.
        if path.suffix.lower() not in TABLE_SUFFIXES and subsets_in(path):
            raise _holds_boxes(path) from None
        raise


def _holds_boxes(path: Path) -> TckError:
    return TckError(f"{path}: holds boxes, which are for a model that finds things.", Remedy.TRAIN_TO_FIND)


def _rows_in(path: Path, with_points: bool, on_error: OnError) -> list[Row]:
    if not path.is_dir():
        if has_media_suffix(path):
            raise TckError(f"{path}: carries no label. Give a folder with a subfolder a class, or a table.")
        rows = read_choices(path) if path.suffix.lower() == ".json" else read_table(path, with_points, on_error)
        if not rows:
            raise TckError(f"{path}: has no labelled rows. Fill in its label column.")
        return rows
    if table := table_in(path):
        return _rows_in(table, with_points, on_error)
    folders = {entry: list[Path]() for entry in entries_in(path) if entry.is_dir()}
    if not folders:
        raise TckError(f"{path}: has no classes. Put each class's photos in a subfolder named for it.")
    others = [entry for entry in entries_in(path) if entry not in folders]
    for folder, files in folders.items():
        for file in files_under(folder):
            (files if has_media_suffix(file) else others).append(file)
        if not class_name(folder.name):
            raise TckError(f"{path}: has a folder called {folder.name!r}, which is no name for a class. Rename it.")
        if not files:
            raise TckError(
                f"{folder}: this class has no photos or videos{kinds_beside(folder)}. Add some, or delete it."
            )
    pass_over(path, others, "that are no picture or video in a class's folder")
    return [Row(file, class_name(folder.name)) for folder, files in folders.items() for file in files]


def table_in(folder: Path) -> Path | None:
    """The table that labels a folder which has no subfolders."""
    entries = entries_in(folder)
    tables = [entry for entry in entries if entry.suffix.lower() in (".csv", ".xlsx")]
    tables = [table for table in tables if table.name in (TABLE_NAME, "_classes.csv")] or tables
    return tables[0] if len(tables) == 1 and not any(map(Path.is_dir, entries)) else None


def group_rows(rows: Iterable[Row]) -> list[Item]:
    """One item for each file or moment, in an order that does not depend on the table's."""
    groups: dict[tuple[Path, float | None], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.path, row.time].append(row)
    items = []
    for (path, time), group in groups.items():
        labels = tuple(sorted({row.label for row in group}, key=natural_key))
        points = {row.point: row.line for row in group if row.point}
        if len(points) > 1:
            lines = " and ".join(map(str, list(points.values())[:2]))
            raise TckError(f"{path}: lines {lines} of its table give it two points. Keep one, or give a box for each.")
        items.append(Item(path, labels, time, point=next(iter(points), None)))
    return sorted(items, key=lambda item: (natural_key(item.labels[0]), natural_key(item.path), item.time or 0))


def read_labelled(path: Path, multi_label: bool = False, part: Part = "train", for_finding: bool = False) -> list[Item]:
    return items_of(read_rows(path, part, with_points=for_finding), path, multi_label, for_finding)


def items_of(rows: Sequence[Row], path: Path, multi_label: bool, for_finding: bool) -> list[Item]:
    """Refuses rows that contradict each other. `path` is where they came from."""
    require_no_zones(rows, path)
    first: dict[tuple[Path, float | None], Row] = {}
    for row in sorted(rows, key=lambda row: row.time is not None):
        # A row without a time labels the whole file, and so each moment of it too.
        earlier = first.get((row.path, None)) or first.setdefault((row.path, row.time), row)
        if earlier.label != row.label and not multi_label:
            if not for_finding and box_header(path):
                raise _holds_boxes(path)
            raise TckError(
                f"{path}, line {row.line}: labels {row.path.name} {row.label!r}, but line {earlier.line} says "
                f"{earlier.label!r}. Keep one.",
                Remedy.ALLOW_SEVERAL_LABELS,
            )
    items = group_rows(rows)
    warn_of_case_twins(class_names(items), path)
    return items
