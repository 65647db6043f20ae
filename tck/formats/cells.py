"""Tables as spreadsheets save them, and cells that spreadsheets will not take for formulas."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from tck.errors import TckError, first_line
from tck.formats.documents import MAX_BYTES, text_of

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx"}
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5000  # of a workbook
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # lines
FORMULA = re.compile(r"'*[=+\-@\t\r]")
AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2},\d{3}")  # 1,234 is over a thousand in some countries only

Record = tuple[int, list[str]]  # a row's first line, and its cells


def as_cell(text: str) -> str:
    """Guards text that a spreadsheet would run, with the apostrophe that reading a table takes off again."""
    return f"'{text}" if FORMULA.match(text) else text


def csv_line(cells: Iterable[object]) -> str:
    """Without its ending. Text stays text, whatever line breaks or formulas are in it."""
    line = io.StringIO()
    csv.writer(line).writerow(as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def write_table(table: Path, rows: Iterable[Iterable[object]]) -> None:
    """The byte-order mark is what tells Excel that the file is UTF-8."""
    table.write_text(
        "".join(csv_line(row) + "\r\n" for row in rows), encoding="utf-8-sig", errors="replace", newline=""
    )


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


@dataclass(frozen=True)
class Opening:
    """One way to read one of a table's first lines, which may be its header."""

    table: Path
    line: int
    cells: list[str]
    is_first: bool  # of the lines that are not blank
    records_from: Callable[[int], Iterator[Record]]  # the rows after so many lines, read the same way

    @cached_property
    def headings(self) -> list[str]:
        return [plain(cell) for cell in self.cells]

    def has(self, headings: Iterable[str]) -> bool:
        return any(heading in self.headings for heading in headings)

    def column(self, headings: Sequence[str]) -> int | None:
        """The column under the first of `headings` that there is."""
        heading = next((heading for heading in headings if heading in self.headings), None)
        if heading and self.headings.count(heading) > 1:
            raise TckError(f"{self.where()}: has two {heading!r} columns. Keep one.")
        return self.headings.index(heading) if heading else None

    def where(self, line: int | None = None) -> str:
        return f"{self.table}, line {line or self.line}"

    def rows(self, is_header: bool = True) -> Iterator[Record]:
        """Each as long as this line; blank rows and repeats of the header are left out."""
        for line, cells in self.records_from(self.line - (not is_header)):
            if any(cells[len(self.cells) :]):
                raise TckError(f"{self.where(line)}: has more cells than columns. Quote cells that hold the separator.")
            cells = [*cells, *[""] * len(self.cells)][: len(self.cells)]
            is_repeat = is_header and all(plain(cell) == self.headings[at] for at, cell in enumerate(cells))
            if any(cells) and not is_repeat:
                yield line, cells


def openings(table: Path) -> list[Opening]:
    if table.suffix.lower() == ".xlsx":
        rows = _workbook_rows(table)
        return [
            Opening(table, at + 1, cells, not any(map(any, rows[:at])), lambda skip: enumerate(rows[skip:], skip + 1))
            for at, cells in enumerate(rows[:HEADER_WITHIN])
        ]
    lines = _bounded(table, io.StringIO(text_of(table), newline=""))
    found = []
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        is_first = not any(map(str.strip, lines[:at]))
        for separator in SEPARATORS:
            _, cells = next(_records(table, [line], separator, 0, strict=False))
            found.append(Opening(table, at + 1, cells, is_first, partial(_records, table, lines, separator)))
    return found


def number_in(cell: str, where: str, wanted: str) -> float:
    """A number of pixels, with a decimal point or comma."""
    if not cell:
        raise TckError(f"{where}: an empty cell is not a number. Give {wanted} in pixels.")
    if AMBIGUOUS_NUMBER.fullmatch(cell):
        raise TckError(f"{where}: {cell!r} could be a decimal or thousands. Write it with a point, or with neither.")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise TckError(f"{where}: {cell!r} is not a number. Give {wanted} in pixels.") from None


def _bounded(table: Path, rows: Iterable) -> list:
    if len(found := list(islice(rows, MAX_ROWS + 2))) > MAX_ROWS + 1:
        raise TckError(f"{table}: has more than {MAX_ROWS:,} rows. Split the table.")
    return found


def _records(table: Path, lines: list[str], separator: str, first: int, strict: bool = True) -> Iterator[Record]:
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=strict)
    start = first + 1
    try:
        for cells in reader:
            yield start, [_from_cell(cell) for cell in cells]
            start = first + reader.line_num + 1
    except csv.Error as error:
        raise TckError(f"{table}, line {start}: {first_line(error)}. Check its quotes.") from error


def _from_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _workbook_rows(table: Path) -> list[list[str]]:
    """Of the first sheet that has anything on it. A formula gives the value that was last saved for it."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(table) as archive, warnings.catch_warnings(action="ignore"), table.open("rb") as file:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TckError(f"{table}: unpacks to more than {MAX_BYTES // 10**6} MB. Split it.")
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                texts = ([*map(_from_value, row[:MAX_COLUMNS])] for row in sheet.iter_rows(values_only=True))
                if any(map(any, rows := _bounded(table, texts))):
                    return rows
    except TckError:
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip libraries raise
        raise TckError(f"{table}: is not a readable workbook ({first_line(error)}). Save it again.") from error
    return []


def _from_value(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else _from_cell(str(value))
