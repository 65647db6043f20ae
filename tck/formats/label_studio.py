"""Label Studio's exports of a project that classifies pictures: JSON, JSON-MIN, and the cells of its CSV."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tck.errors import TckError, first_line
from tck.formats.cells import plain, text_of
from tck.media.paths import has_media_suffix

# Columns that tools add, and that are never the label.
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}


def json_in(file: Path) -> Any:
    try:
        return json.loads(text_of(file))
    except (ValueError, RecursionError) as error:
        raise TckError(f"{file}: is not JSON ({first_line(error)}). Export it again.") from error


def choices_in(value: Any) -> list[str]:
    """One choice is written as it is, and several as {"choices": [...]}, which a CSV holds as text."""
    if isinstance(value, str) and value.startswith('{"choices"'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    choices = value.get("choices") if isinstance(value, dict) else [value]
    return [choice for choice in choices if isinstance(choice, str)] if isinstance(choices, list) else []


def tasks_in(file: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each task's place in the file, its picture as the file names it, and its labels."""
    tasks = json_in(file)
    if isinstance(tasks, dict) and "categories" in tasks:
        raise TckError(f"{file}: holds boxes, which are for a model that finds things. Train one with --find.")
    try:
        for number, task in enumerate(tasks, 1):
            data = task.get("data", task)
            picture = next(key for key, text in data.items() if has_media_suffix(Path(str(text).split("?X-")[0])))
            answers: dict[str, list[str]] = {}
            if data is task:
                answers = {k: choices_in(v) for k, v in task.items() if k != picture and plain(k) not in BOOKKEEPING}
            for annotation in task.get("annotations", ()):
                for result in () if annotation.get("was_cancelled") else annotation["result"]:
                    answers.setdefault(result.get("from_name", ""), []).extend(choices_in(result["value"]))
            answers = {name: labels for name, labels in answers.items() if labels}
            if len(answers) > 1 and "label" not in answers:
                names = " and ".join(map(repr, answers))
                raise TckError(
                    f"{file}, task {number}: {names} could each be the label. Name the one you mean 'label'."
                )
            yield number, str(data[picture]), answers.get("label") or next(iter(answers.values()), [])
    except (AttributeError, LookupError, TypeError, StopIteration) as error:
        raise TckError(f"{file}: is not Label Studio's JSON export of pictures. Export it again, or as CSV.") from error
