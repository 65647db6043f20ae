"""Label Studio's own exports: JSON, JSON-MIN and CSV, with choices or with regions."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tck.errors import TckError
from tck.formats.cells import openings, plain
from tck.formats.documents import fault_in, json_in, mentions
from tck.formats.drawn import MALFORMED, Drawing, Remarks, Row, Shape, Subset
from tck.formats.geometry import box_around, box_around_ellipse, box_around_turned
from tck.formats.names import class_name
from tck.formats.referenced import Referenced
from tck.formats.tree import Tree
from tck.media.images import displayed_size
from tck.media.paths import has_media_suffix, natural_key

log = logging.getLogger(__name__)

# Columns that tools add, and that are never the label.
BOOKKEEPING = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
# A region has its label under one of these. The last is for a project that keeps its labels apart from its tools.
LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
# What a result that is drawn on the picture has, of any kind, and an answer about the whole picture has not.
PLACE_KEYS = {"x", "points", "vertices", "rle", "imageDataURL"}
DRAWN_KEY = re.compile(r"\w*labels")

Age = list[str | int]


def choices_in(value: Any) -> list[str]:
    """One choice is written as it is, and several as {"choices": [...]}, which a CSV holds as text."""
    if isinstance(value, str) and value.startswith('{"choices"'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    choices = value.get("choices") if isinstance(value, dict) else [value]
    return [choice for choice in choices if isinstance(choice, str)] if isinstance(choices, list) else []


def superseded(rows: Sequence[dict[str, Any]]) -> set[int]:
    """JSON-MIN and CSV have a row for each annotation. Gives the places of those that a later one replaces."""
    annotations: dict[str, list[tuple[Age, int]]] = {}
    for at, row in enumerate(rows):
        fields = {plain(key): value for key, value in row.items()}
        if fields.get("annotationid") and fields.get("id"):
            annotations.setdefault(str(fields["id"]), []).append((_age(fields["annotationid"]), at))
    return {at for of_task in annotations.values() for age, at in of_task if age < max(of_task)[0]}


def _age(annotation_id: object) -> Age:
    """Sorts the newest last. Numbers rise as annotations are made, and unlike dates survive a spreadsheet."""
    return natural_key(str(annotation_id or ""))[0]


def read_choices(file: Path) -> list[Row]:
    """From either kind of JSON. The CSV is read as any other table is."""
    files = Referenced(file)
    rows = []
    unlabelled = 0
    try:
        for number, task in _standing_tasks(json_in(file)):
            where = f"{file}, task {number}"
            data = task.get("data", task)
            picture = data[_picture_key(data)]
            labels = [*filter(None, map(class_name, _choices_of(task, where)))]
            rows += [Row(files.file(picture, where), label, None, number) for label in labels]
            unlabelled += not labels
    except MALFORMED as error:
        raise TckError(f"{file}: is not Label Studio's JSON export of pictures. Export it again, or as CSV.") from error
    if unlabelled:
        log.warning("%s: skipped %d of its tasks, which have no label.", file, unlabelled)
    return rows


def _choices_of(task: dict[str, Any], where: str) -> list[str]:
    answers: dict[str, list[str]] = {}
    if "data" not in task:  # JSON-MIN
        keys = [key for key in task if key != _picture_key(task) and plain(key) not in BOOKKEEPING]
        answers = {key: choices_in(task[key]) for key in keys}
    for result in _latest_results(task) or ():
        answers.setdefault(result.get("from_name", ""), []).extend(choices_in(result["value"]))
    answers = {name: labels for name, labels in answers.items() if labels}
    if len(answers) > 1 and "label" not in answers:
        names = " and ".join(map(repr, answers))
        raise TckError(f"{where}: {names} could each be the label. Name the one you mean 'label'.")
    return answers.get("label") or next(iter(answers.values()), [])


def _picture_key(data: dict[str, Any]) -> str:
    for key, text in data.items():
        if isinstance(text, str) and has_media_suffix(Path(text.split("?X-")[0])):  # less a cloud's signature
            return key
    raise KeyError("image")


def _standing_tasks(tasks: Sequence[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with its number in the file."""
    replaced = superseded(tasks)
    return ((at + 1, task) for at, task in enumerate(tasks) if at not in replaced)


def _latest_results(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Of a task in the full JSON. None if nobody has annotated it."""
    annotations = [annotation for annotation in task.get("annotations", ()) if not annotation.get("was_cancelled")]
    return max(reversed(annotations), key=lambda each: _age(each.get("id")))["result"] if annotations else None


def in_file(file: Path) -> list[Subset]:
    if file.suffix.lower() not in (".json", ".csv", ".tsv"):
        return []
    *own_keys, _ = LABEL_KEYS
    has_regions = any(mentions(file, f'"{key}"') for key in own_keys) or mentions(file, 'labels"', '"original_width"')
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
        for number, task in _standing_tasks(tasks):
            where = f"{file}, task {number}"
            data = task.get("data", task)
            if (values := _values_of(task)) is None:
                remarks.add("skipped tasks that nobody has annotated", where)
                continue
            path = files.file(data[_picture_key(data)], where)
            regions = _regions_among(values, where)
            # Where a picture is in several tasks, all their boxes together would count each thing twice.
            drawings[path] = Drawing(path, [_shape(region, displayed_size(path), where) for region in regions])
    except (*MALFORMED, RecursionError) as error:
        raise TckError(f"{where}: is not as Label Studio writes it ({fault_in(error)}). Export it again.") from error
    yield from drawings.values()


def _tasks_in_table(table: Path) -> list[dict[str, Any]]:
    """Its CSV is JSON-MIN, with a task a row, and lists written as JSON."""
    header = max((line for line in openings(table) if line.is_first), key=lambda line: len(line.cells))
    rows = ([json.loads(cell) if cell.startswith("[{") else cell for cell in cells] for _, cells in header.rows())
    return [dict(zip(header.cells, cells, strict=True)) for cells in rows]


def _values_of(task: dict[str, Any]) -> list[Any] | None:
    """None if nobody has annotated it."""
    if "data" in task:
        results = _latest_results(task)
        return None if results is None else [result.get("value") for result in results]
    values = [value for field in task.values() if isinstance(field, list) for value in field]  # JSON-MIN
    return values if values or task.get("annotation_id") else None


def _regions_among(values: list[Any], where: str) -> list[dict[str, Any]]:
    """To pass over a region would teach that its thing is backdrop, so one that cannot be read is refused."""
    drawn = [value for value in values if isinstance(value, dict) and (_label_keys(value) or value.keys() & PLACE_KEYS)]
    regions = [value for value in drawn if _is_readable(value)]
    # A project that keeps its labels or remarks apart from its tools states each shape again, without the label.
    places = [*map(_place, regions)]
    for value in drawn:
        if not _is_readable(value) and (_label_keys(value) or _place(value) not in places):
            kind = next((key for key in _label_keys(value) if key != "labels"), None)
            region = f"a region of {kind}" if kind else "a region with no label, or of another kind"
            raise TckError(f"{where}: has {region}. tck reads labelled rectangles, polygons and ellipses. Draw it so.")
    return regions


def _label_keys(value: dict[str, Any]) -> list[str]:
    return [*filter(DRAWN_KEY.fullmatch, value)]


def _place(value: dict[str, Any]) -> list[Any]:
    return [value.get(key) for key in sorted(PLACE_KEYS)]


def _is_readable(value: dict[str, Any]) -> bool:
    """A key point or a brush mask may have `labels` too."""
    has_shape = not value.keys().isdisjoint(("height", "radiusX", "points"))
    return has_shape and not value.keys().isdisjoint(LABEL_KEYS)


def _shape(region: dict[str, Any], size: tuple[int, int], where: str) -> Shape:
    """Its numbers are percentages of the picture as displayed, and a box turns about its first corner."""
    across = size[0] / 100
    down = size[1] / 100
    degrees = region.get("rotation") or 0
    if "points" in region:
        box = box_around([(x * across, y * down) for x, y in region["points"]])
    elif "radiusX" in region:
        radii = (region["radiusX"] * across, region["radiusY"] * down)
        box = box_around_ellipse(region["x"] * across, region["y"] * down, *radii, degrees)
    else:
        left = region["x"] * across
        top = region["y"] * down
        upright = (left, top, left + region["width"] * across, top + region["height"] * down)
        box = box_around_turned(upright, degrees, pivot=(left, top))
    labels = [label for key in LABEL_KEYS for label in region.get(key, ())]
    return Shape(where, str(labels[0]) if labels else "", box)
