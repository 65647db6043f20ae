"""A random sample of a model's answers, as a folder: a table for the user to mark, and the evidence for each."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tck.errors import TckError
from tck.formats.cells import TABLE_SUFFIXES, openings, plain, write_table
from tck.formats.documents import text_of

TABLE = "check.csv"
EVIDENCE = "sample.json"
HIDDEN = ("id", "evidence", "named")  # what is kept there of each answer
MARKS = {
    **dict.fromkeys(("yes", "y", "right", "true", "1"), True),
    **dict.fromkeys(("no", "n", "wrong", "false", "0"), False),
}


class MarkedAnswer(NamedTuple):
    evidence: list[float]  # that its confidence was made of
    was_named: bool  # by the threshold that the model had then
    is_right: bool


@dataclass(frozen=True)
class MarkedSample:
    model_id: str
    marked: dict[str, MarkedAnswer]  # by the id of its picture


def write_sample(folder: Path, records: Sequence[Mapping[str, Any]], model_id: str) -> None:
    """The table does not say how sure the model was, which would sway the marks."""
    by_name = {Path(record["image"]).name: record for record in records}
    rows = ([name, each["guess"], "", each["path"], each["time"]] for name, each in by_name.items())
    write_table(folder / TABLE, [["path", "answer", "right", "source", "source_time"], *rows])
    answers = {name: {key: each[key] for key in HIDDEN} for name, each in by_name.items()}
    (folder / EVIDENCE).write_text(json.dumps({"model": model_id, "answers": answers}))


def is_sample(path: Path) -> bool:
    """The folder, or a table in it."""
    return (path / EVIDENCE).is_file() or (path.suffix.lower() in TABLE_SUFFIXES and path.with_name(EVIDENCE).is_file())


def read_sample(path: Path) -> MarkedSample:
    table = path / TABLE if path.is_dir() else path
    file = table.with_name(EVIDENCE)
    try:
        stored = json.loads(text_of(file))
        model_id = stored["model"]
        answers = {
            name: (each["id"], [*map(float, each["evidence"])], each["named"])
            for name, each in stored["answers"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TckError(f"{file}: is damaged. Draw a new sample with tck suggest --random.") from error
    marked = {}
    for where, name, is_right in _marks(table):
        if name not in answers:
            raise TckError(f"{where}: {name!r} is not in this sample. Leave the paths as they were.")
        picture, evidence, was_named = answers[name]
        marked[picture] = MarkedAnswer(evidence, was_named, is_right)
    if not marked:
        raise TckError(f"{table}: has no answer marked. Write yes or no under 'right', and save it under this name.")
    return MarkedSample(model_id, marked)


def _marks(table: Path) -> Iterator[tuple[str, str, bool]]:
    header = next((each for each in openings(table) if {"path", "right"} <= {*each.headings}), None)
    if header is None:
        raise TckError(f"{table}: lacks the column 'path' or 'right'. Put its first row back.")
    for line, cells in header.rows():
        name, mark = (cells[header.headings.index(heading)] for heading in ("path", "right"))
        if mark and plain(mark) not in MARKS:
            raise TckError(f"{header.where(line)}: {mark!r} is no mark. Write yes or no, or leave it blank.")
        if mark:
            yield header.where(line), name, MARKS[plain(mark)]
