"""Label tables: which column is which, and the label of each file."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from tck.errors import OnError, TckError, skipping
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
OTHER_LABELS = (
    "labels",
    "classname",
    "labelname",
    "category",
    "choice",
    "species",
    "breed",
    "target",
    "tag",
    "type",
    "state",
)
ZONES = ("zone", "zonename")
TIMES = ("time", "times", "seconds")
YES = {"1", "1.0", "true"}
NO = {"0", "0.0", "false", ""}
ROWS_SAMPLED = 20  # to see which columns hold files' names


def read_table(table: Path, with_points: bool = False, on_error: OnError = None) -> list[Row]:
    """`x` and `y` columns mean a point only `with_points`. `on_error` is told of each bad row, unless all are bad."""
    header, is_header = _header(table)
    records = list(header.rows(is_header))
    if header.has(["annotationid"]):
        replaced = superseded([dict(zip(header.cells, cells, strict=True)) for _, cells in records])
        records = [record for at, record in enumerate(records) if at not in replaced]
    body = [cells for _, cells in records]
    path_at = _path_column(header, body) if is_header else 0
    time_at = header.column(TIMES) if is_header else None
    point_at = point_columns(header, body) if with_points else None
    taken = {path_at, time_at, *(point_at or ())}
    others = [at for at, cell in enumerate(header.cells) if cell and at not in taken]
    zone_at = header.column(ZONES) if is_header and len(others) > 1 else None  # alone, that column is the label
    labels_at = _label_columns(header, {*taken, zone_at}, body) if is_header else [1]
    files = Referenced(table)
    rows = []
    faults: list[TckError] = []
    unlabelled = 0
    for line, cells in records:
        where = header.where(line)
        if len(labels_at) > 1:
            texts = [header.cells[at] for at in labels_at if cells[at].casefold() in YES]
        else:
            texts = choices_in(cells[labels_at[0]])
        labels = [*filter(None, map(class_name, texts))]
        if not labels:
            unlabelled += not cells[path_at].startswith("#")
            continue
        with skipping(faults.append if on_error else None):
            if not cells[path_at]:
                raise TckError(f"{where}: has the label {labels[0]!r} but no path. Fill it in or delete the row.")
            path = files.file(cells[path_at], where)
            time = time_in(cells, time_at, path, where)
            point = point_in(cells, point_at, path, time, where)
            zone = "" if zone_at is None else class_name(cells[zone_at])
            rows += [Row(path, label, time, line, point, zone) for label in labels]
    for fault in faults:
        with skipping(on_error if rows else None):
            raise fault
    if unlabelled:
        log.warning("%s: skipped %d %s with no label.", table, unlabelled, "row" if unlabelled == 1 else "rows")
    return rows


def _path_column(header: Opening, rows: Sequence[list[str]]) -> int:
    """Of several columns that may be the path, one that holds files' names comes before one of ids."""
    sampled = (pair for cells in rows[:ROWS_SAMPLED] for pair in zip(header.headings, cells, strict=True))
    with_files = {heading for heading, cell in sampled if has_media_suffix(Path(cell))}
    at = header.column([*SURE_PATHS, *sorted(OTHER_PATHS, key=lambda heading: heading not in with_files)])
    assert at is not None
    return at


def _header(table: Path) -> tuple[Opening, bool]:
    """The line that sets the columns, and whether it is a header rather than the first row."""
    found = openings(table)
    for opening in found:
        if opening.has(SURE_PATHS) and opening.has(LABELS):
            return opening, True
        if len(opening.cells) == 2 and opening.is_first and has_media_suffix(Path(opening.cells[0])):
            return opening, False
    possible = [opening for opening in found if opening.has(PATHS) and sum(map(bool, opening.cells)) > 1]
    if possible:
        return max(possible, key=lambda opening: opening.has(LABELS + OTHER_LABELS)), True
    raise TckError(f"{table}: has no header with 'path' and 'label' columns. Add the line: path,label")


def _label_columns(header: Opening, taken: set[int | None], rows: Sequence[list[str]]) -> list[int]:
    """The one column of labels; or, in a one-hot table, a column for each class."""
    free = [at for at, cell in enumerate(header.cells) if cell and at not in taken and plain(cell) not in BOOKKEEPING]
    likely = [at for at in free if header.headings[at] in LABELS + OTHER_LABELS]
    named = header.column(LABELS)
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
            log.info("%s: taking the column %r as the label.", header.table, header.cells[candidates[0]])
        return candidates
    names = " and ".join(repr(header.cells[at]) for at in candidates[:6])
    if named is None:
        could = f"{names} could each be the label" if candidates else "has no column of labels"
        raise TckError(f"{header.where()}: {could}. Head the one that you mean 'label'.")
    log.warning(
        "%s: %s could each be the label; using %r. To choose another, head that one alone 'label'.",
        *(header.table, names, header.cells[named]),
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
