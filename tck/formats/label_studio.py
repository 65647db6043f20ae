"""Label Studio's own exports: JSON, JSON-MIN and CSV, with choices or with regions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tck.errors import TckError
from tck.formats.cells import openings, plain
from tck.formats.documents import fault_in, json_in, mentions
from tck.formats.drawn import (
    MALFORMED,
    Drawing,
    Remarks,
    Shape,
    Subset,
    box_around,
    box_around_ellipse,
    box_around_turned,
)
from tck.formats.referenced import Referenced
from tck.formats.tree import Tree
from tck.media.images import displayed_size
from tck.media.paths import has_media_suffix

# Columns that tools add, and that are never the label.
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
# A region has its label under one of these. The last is for a project that keeps its labels apart from its tools.
LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
UNREAD_KEYS = {"keypointlabels", "brushlabels", "labels"}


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
    try:
        for number, task in enumerate(tasks, 1):
            data = task.get("data", task)
            picture = _picture_key(data)
            answers: dict[str, list[str]] = {}
            if data is task:  # JSON-MIN
                keys = [key for key in task if key != picture and plain(key) not in BOOKKEEPING]
                answers = {key: choices_in(task[key]) for key in keys}
            for annotation in _standing(task):
                for result in annotation["result"]:
                    answers.setdefault(result.get("from_name", ""), []).extend(choices_in(result["value"]))
            answers = {name: labels for name, labels in answers.items() if labels}
            if len(answers) > 1 and "label" not in answers:
                names = " and ".join(map(repr, answers))
                raise TckError(
                    f"{file}, task {number}: {names} could each be the label. Name the one you mean 'label'."
                )
            yield number, str(data[picture]), answers.get("label") or next(iter(answers.values()), [])
    except MALFORMED as error:
        raise TckError(f"{file}: is not Label Studio's JSON export of pictures. Export it again, or as CSV.") from error


def _picture_key(data: dict[str, Any]) -> str:
    for key, text in data.items():
        if isinstance(text, str) and has_media_suffix(Path(text.split("?X-")[0])):  # less a cloud's signature
            return key
    raise KeyError("image")


def _standing(task: dict[str, Any]) -> list[dict[str, Any]]:
    return [annotation for annotation in task.get("annotations", ()) if not annotation.get("was_cancelled")]


def in_file(file: Path) -> list[Subset]:
    if file.suffix.lower() not in (".json", ".csv", ".tsv"):
        return []
    *own_keys, shared_key = (f'"{key}"' for key in LABEL_KEYS)
    has_regions = any(mentions(file, key) for key in own_keys) or mentions(file, shared_key, '"original_width"')
    return [Subset(None, partial(_read_regions, file))] if has_regions else []


def in_folder(tree: Tree) -> list[Subset]:
    files = [] if tree.may_be_classes else tree.near_top(".json", ".csv", ".tsv")
    found = [subset for file in files for subset in in_file(file)]
    if len(found) > 1:
        raise TckError(f"{tree.root}: has several of Label Studio's exports. Name the file to use.")
    return found


def _read_regions(file: Path, remarks: Remarks) -> Iterator[Drawing]:
    files = Referenced(file)
    drawings = {}
    where = str(file)
    try:
        tasks = json_in(file) if file.suffix.lower() == ".json" else _tasks_in_table(file)
        for number, task in enumerate(tasks, 1):
            where = f"{file}, task {number}"
            data = task.get("data", task)
            values = _flat_values(task) if data is task else _result_values(task)
            if values is None:
                remarks.add("skipped tasks that nobody has annotated", where)
                continue
            path = files.file(data[_picture_key(data)], where)
            regions = [value for value in values if _is_region(value)]
            if any(map(_is_unread, values)):
                remarks.add("skipped key points and brush masks, in tasks", where)
            # Where several people drew on one picture, all their boxes together would count each thing twice.
            drawings[path] = Drawing(path, [_shape(region, displayed_size(path), where) for region in regions])
    except (*MALFORMED, RecursionError) as error:
        raise TckError(f"{where}: is not as Label Studio writes it ({fault_in(error)}). Export it again.") from error
    yield from drawings.values()


def _tasks_in_table(table: Path) -> list[dict[str, Any]]:
    """Its CSV is JSON-MIN, with a task a row, and lists written as JSON."""
    header = max((line for line in openings(table) if line.is_first), key=lambda line: len(line.cells))
    rows = ([json.loads(cell) if cell.startswith("[{") else cell for cell in cells] for _, cells in header.rows(table))
    return [dict(zip(header.cells, cells, strict=True)) for cells in rows]


def _flat_values(task: dict[str, Any]) -> list[Any] | None:
    """Of a task in JSON-MIN. None if nobody has annotated it."""
    values = [value for field in task.values() if isinstance(field, list) for value in field]
    return values if values or task.get("annotation_id") else None


def _result_values(task: dict[str, Any]) -> list[Any] | None:
    """Of a task's last annotation, if it has one."""
    annotations = _standing(task)
    return [result.get("value") for result in annotations[-1]["result"]] if annotations else None


def _is_region(value: Any) -> bool:
    """A key point or a brush mask may have `labels` too."""
    if not isinstance(value, dict) or value.keys().isdisjoint(LABEL_KEYS):
        return False
    return "labels" not in value or not value.keys().isdisjoint(("height", "radiusX", "points"))


def _is_unread(value: Any) -> bool:
    return isinstance(value, dict) and not _is_region(value) and bool(value.keys() & UNREAD_KEYS)


def _shape(region: dict[str, Any], size: tuple[int, int], where: str) -> Shape:
    """Its numbers are percentages of the picture as displayed, and a box turns about its first corner."""
    across = size[0] / 100
    down = size[1] / 100
    degrees = region.get("rotation") or 0
    if "points" in region:
        box = box_around([(x * across, y * down) for x, y in region["points"]])
    elif "radiusX" in region:
        radii = (region["radiusX"] * across, region["radiusY"] * down)
        box = box_around_ellipse(region["x"] * across, region["y"] * down, radii, degrees)
    else:
        left = region["x"] * across
        top = region["y"] * down
        upright = (left, top, left + region["width"] * across, top + region["height"] * down)
        box = box_around_turned(upright, degrees, pivot=(left, top))
    labels = [label for key in LABEL_KEYS for label in region.get(key, ())]
    return Shape(where, str(labels[0]) if labels else "", box)
