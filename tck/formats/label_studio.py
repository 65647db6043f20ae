"""Label Studio's own exports: JSON and JSON-MIN, with choices or with boxes, and the cells of its CSV."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tck.errors import TckError
from tck.formats.cells import plain
from tck.formats.documents import fault_in, json_in, mentions
from tck.formats.drawn import MALFORMED, Drawing, Remarks, Shape, Subset, box_around, box_around_turned
from tck.formats.referenced import Referenced
from tck.formats.tree import Tree
from tck.media.images import displayed_size
from tck.media.paths import has_media_suffix

# Columns that tools add, and that are never the label.
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
REGIONS = ("rectanglelabels", "polygonlabels")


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
    has_regions = file.suffix.lower() == ".json" and any(mentions(file, f'"{kind}"') for kind in REGIONS)
    return [Subset(None, partial(_read_regions, file))] if has_regions else []


def in_folder(tree: Tree) -> list[Subset]:
    found = [] if tree.may_be_classes else [subset for file in tree.near_top(".json") for subset in in_file(file)]
    if len(found) > 1:
        raise TckError(f"{tree.root}: has several of Label Studio's exports. Name the file to use.")
    return found


def _read_regions(file: Path, remarks: Remarks) -> Iterator[Drawing]:
    tasks = json_in(file)
    files = Referenced(file)
    where = str(file)
    try:
        for number, task in enumerate(tasks, 1):
            where = f"{file}, task {number}"
            data = task.get("data", task)
            if data is task:  # JSON-MIN
                values = [value for field in task.values() if isinstance(field, list) for value in field]
            elif annotations := _standing(task):
                # Where several people drew on one picture, all their boxes together would count each thing twice.
                values = [result.get("value") for result in annotations[-1]["result"]]
            else:
                remarks.add("skipped tasks that nobody has annotated", where)
                continue
            path = files.file(data[_picture_key(data)], where)
            regions = [value for value in values if isinstance(value, dict) and value.keys() & set(REGIONS)]
            yield Drawing(path, [_shape(region, displayed_size(path), where) for region in regions])
    except MALFORMED as error:
        raise TckError(f"{where}: is not as Label Studio writes it ({fault_in(error)}). Export it again.") from error


def _shape(region: dict[str, Any], size: tuple[int, int], where: str) -> Shape:
    """Its numbers are percentages of the picture as displayed, and a box turns about its first corner."""
    across = size[0] / 100
    down = size[1] / 100
    if "points" in region:
        box = box_around([(x * across, y * down) for x, y in region["points"]])
    else:
        left = region["x"] * across
        top = region["y"] * down
        upright = (left, top, left + region["width"] * across, top + region["height"] * down)
        box = box_around_turned(upright, region.get("rotation", 0), pivot=(left, top))
    labels = [label for kind in REGIONS for label in region.get(kind, ())]
    return Shape(where, str(labels[0]) if labels else "", box)
