"""Label tables: which column is which, and the label of each file."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tck.errors import TckError
from tck.formats.cells import Opening, openings, plain
from tck.formats.label_studio import BOOKKEEPING, choices_in
from tck.formats.names import class_name
from tck.formats.referenced import Referenced
from tck.media.paths import has_media_suffix, is_image

log = logging.getLogger(__name__)

# Each in order of preference.
PATHS = (
    *("path", "file", "filename", "filepath", "image", "imagepath", "imagefile", "imagefilename", "imagename", "img"),
    *("imgpath", "imgname", "photo", "picture", "video", "clip", "imageurl", "url", "imageid", "imgid", "id", "name"),
)
LABELS = ("label", "class")
OTHER_LABELS = ("labels", "classname", "labelname", "category", "choice", "species", "breed", "target", "tag", "type")
TIMES = ("time", "times", "seconds")
YES, NO = {"1", "1.0", "true"}, {"0", "0.0", "false", ""}


@dataclass(frozen=True)
class Row:
    path: Path
    label: str
    time: float | None = None
    line: int = 0


def column(table: Path, header: Opening, headings: Sequence[str]) -> int | None:
    """The column under the first of `headings` that there is."""
    cells = [*map(plain, header.cells)]
    heading = next((heading for heading in headings if heading in cells), None)
    if heading and cells.count(heading) > 1:
        raise TckError(f"{table}, line {header.line}: has two {heading!r} columns. Keep one.")
    return cells.index(heading) if heading else None


def has_any(opening: Opening, headings: Iterable[str]) -> bool:
    return not set(map(plain, opening.cells)).isdisjoint(headings)


def read_table(table: Path) -> list[Row]:
    header, is_header = _header(table)
    records = list(header.rows(table, is_header))
    # Of several columns that may be the path, one that holds files' names comes before one of ids.
    filled = [
        plain(header.cells[at])
        for _, cells in records[:20]
        for at in range(len(cells))
        if has_media_suffix(Path(cells[at]))
    ]
    paths = [*PATHS[:5], *sorted(PATHS[5:], key=lambda heading: heading not in filled)]
    path_at, time_at = (column(table, header, paths), column(table, header, TIMES)) if is_header else (0, None)
    assert path_at is not None
    label_at = label_columns(table, header, {path_at, time_at}, [cells for _, cells in records]) if is_header else [1]
    files, rows, unlabelled = Referenced(table), [], 0
    for line, cells in records:
        if len(label_at) > 1:
            labels = [header.cells[at] for at in label_at if cells[at].casefold() in YES]
        else:
            labels = choices_in(cells[label_at[0]])
        labels, where = [*filter(None, map(class_name, labels))], f"{table}, line {line}"
        if not labels:
            unlabelled += not cells[path_at].startswith("#")
            continue
        if not cells[path_at]:
            raise TckError(f"{where}: has the label {labels[0]!r} but no path. Fill it in or delete the row.")
        found, time = files.file(cells[path_at], where), "" if time_at is None else cells[time_at]
        rows += [
            Row(found, label, _seconds(time, where) if time and not is_image(found) else None, line) for label in labels
        ]
    if unlabelled:
        log.warning("%s: skipped %d %s with no label.", table, unlabelled, "row" if unlabelled == 1 else "rows")
    return rows


def _header(table: Path) -> tuple[Opening, bool]:
    """The line that sets the columns, and whether it is a header rather than the first row."""
    found = openings(table)
    for opening in found:
        if has_any(opening, PATHS[:5]) and has_any(opening, LABELS):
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


def _seconds(text: str, where: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise TckError(f"{where}: the time {text!r} could be a decimal or thousands. Write it with a point.")
    match = re.fullmatch(r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?(\d{0,9}[.,]?\d{1,20}(?:[eE][-+]?\d{1,2})?) ?s?", text)
    if not match:
        raise TckError(f"{where}: the time {text!r} is not seconds or [h:]mm:ss. Write, say, 12.5 or 1:02.5.")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds
