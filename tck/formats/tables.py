"""Label tables: which column is which, and the label of each file."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tck.errors import TckError
from tck.formats.cells import AMBIGUOUS_NUMBER, Opening, openings, plain
from tck.formats.drawn import Row
from tck.formats.label_studio import BOOKKEEPING, choices_in, superseded
from tck.formats.names import class_name
from tck.formats.points import point_columns, point_in
from tck.formats.referenced import Referenced
from tck.media.paths import has_media_suffix, is_image

log = logging.getLogger(__name__)

# Each in order of preference.
SURE_PATHS = ("path", "file", "filename", "filepath", "image")
OTHER_PATHS = (
    *("imagepath", "imagefile", "imagefilename", "imagename", "img", "imgpath", "imgname", "photo", "picture"),
    *("video", "clip", "imageurl", "url", "imageid", "imgid", "id", "name"),
)
PATHS = SURE_PATHS + OTHER_PATHS
LABELS = ("label", "class")
OTHER_LABELS = ("labels", "classname", "labelname", "category", "choice", "species", "breed", "target", "tag", "type")
TIMES = ("time", "times", "seconds")
YES = {"1", "1.0", "true"}
NO = {"0", "0.0", "false", ""}
ROWS_SAMPLED = 20  # to see which columns hold files' names


@dataclass(frozen=True)
class Columns:
    path: int
    labels: list[int]  # one; or, in a one-hot table, one for each class
    time: int | None = None
    point: tuple[int, int] | None = None


def column(table: Path, header: Opening, headings: Sequence[str]) -> int | None:
    """The column under the first of `headings` that there is."""
    cells = [*map(plain, header.cells)]
    heading = next((heading for heading in headings if heading in cells), None)
    if heading and cells.count(heading) > 1:
        raise TckError(f"{table}, line {header.line}: has two {heading!r} columns. Keep one.")
    return cells.index(heading) if heading else None


def has_any(opening: Opening, headings: Iterable[str]) -> bool:
    return not set(map(plain, opening.cells)).isdisjoint(headings)


def read_table(table: Path, with_points: bool = False) -> list[Row]:
    """`x` and `y` columns mean a point only `with_points`. Otherwise they are columns like any other."""
    header, is_header = _header(table)
    records = list(header.rows(table, is_header))
    if has_any(header, ["annotationid"]):
        replaced = superseded([dict(zip(header.cells, cells, strict=False)) for _, cells in records])
        records = [record for at, record in enumerate(records) if at not in replaced]
    columns = _columns(table, header, [cells for _, cells in records], with_points) if is_header else Columns(0, [1])
    files = Referenced(table)
    rows = []
    unlabelled = 0
    for line, cells in records:
        where = f"{table}, line {line}"
        if len(columns.labels) > 1:
            texts = [header.cells[at] for at in columns.labels if cells[at].casefold() in YES]
        else:
            texts = choices_in(cells[columns.labels[0]])
        labels = [*filter(None, map(class_name, texts))]
        if not labels:
            unlabelled += not cells[columns.path].startswith("#")
            continue
        if not cells[columns.path]:
            raise TckError(f"{where}: has the label {labels[0]!r} but no path. Fill it in or delete the row.")
        path = files.file(cells[columns.path], where)
        time = time_in(cells, columns.time, path, where)
        point = point_in(cells, columns.point, path, time, where)
        rows += [Row(path, label, time, line, point) for label in labels]
    if unlabelled:
        log.warning("%s: skipped %d %s with no label.", table, unlabelled, "row" if unlabelled == 1 else "rows")
    return rows


def _columns(table: Path, header: Opening, rows: Sequence[list[str]], with_points: bool) -> Columns:
    # Of several columns that may be the path, one that holds files' names comes before one of ids.
    with_files = {
        plain(heading)
        for cells in rows[:ROWS_SAMPLED]
        for heading, cell in zip(header.cells, cells, strict=False)
        if has_media_suffix(Path(cell))
    }
    path = column(table, header, [*SURE_PATHS, *sorted(OTHER_PATHS, key=lambda heading: heading not in with_files)])
    assert path is not None
    time = column(table, header, TIMES)
    point = point_columns(table, header, rows) if with_points else None
    return Columns(path, label_columns(table, header, {path, time, *(point or ())}, rows), time, point)


def _header(table: Path) -> tuple[Opening, bool]:
    """The line that sets the columns, and whether it is a header rather than the first row."""
    found = openings(table)
    for opening in found:
        if has_any(opening, SURE_PATHS) and has_any(opening, LABELS):
            return opening, True
        if len(opening.cells) == 2 and opening.is_first and has_media_suffix(Path(opening.cells[0])):
            return opening, False
    possible = [opening for opening in found if has_any(opening, PATHS) and sum(map(bool, opening.cells)) > 1]
    if possible:
        return max(possible, key=lambda opening: has_any(opening, LABELS + OTHER_LABELS)), True
    raise TckError(f"{table}: has no header with 'path' and 'label' columns. Add the line: path,label")


def label_columns(table: Path, header: Opening, taken: set[int | None], rows: Sequence[list[str]]) -> list[int]:
    """The one column of labels; or, in a one-hot table, a column for each class."""
    free = [at for at, cell in enumerate(header.cells) if cell and at not in taken and plain(cell) not in BOOKKEEPING]
    likely = [at for at in free if plain(header.cells[at]) in LABELS + OTHER_LABELS]
    named = column(table, header, LABELS)
    ticks = len(free) > 1 and all(cells[at].casefold() in YES | NO for cells in rows for at in free)
    if (
        named is None
        and ticks
        and (not likely or all(sum(cells[at].casefold() in YES for at in free) == 1 for cells in rows))
    ):
        # Roboflow gives the pictures that have no label a column of their own.
        return [at for at in free if header.cells[at] != "Unlabeled" or len(free) == 2]
    if len(candidates := likely or free) == 1:
        if named is None:
            log.info("%s: taking the column %r as the label.", table, header.cells[candidates[0]])
        return candidates
    names = " and ".join(repr(header.cells[at]) for at in candidates[:6])
    if named is None:
        could = f"{names} could each be the label" if candidates else "has no column of labels"
        raise TckError(f"{table}, line {header.line}: {could}. Head the one that you mean 'label'.")
    log.warning(
        "%s: %s could each be the label; using %r. To choose another, head that one alone 'label'.",
        *(table, names, header.cells[named]),
    )
    return [named]


def time_in(cells: Sequence[str], at: int | None, path: Path, where: str) -> float | None:
    """In seconds. A photo has none, whatever its row says."""
    if at is None or not (text := cells[at]) or is_image(path):
        return None
    if AMBIGUOUS_NUMBER.fullmatch(text):
        raise TckError(f"{where}: the time {text!r} could be a decimal or thousands. Write it with a point.")
    match = re.fullmatch(r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?(\d{0,9}[.,]?\d{1,20}(?:[eE][-+]?\d{1,2})?) ?s?", text)
    if not match:
        raise TckError(f"{where}: the time {text!r} is not seconds or [h:]mm:ss. Write, say, 12.5 or 1:02.5.")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds
