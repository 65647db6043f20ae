"""COCO's JSON, as COCO itself, CVAT, Roboflow, FiftyOne and Label Studio lay it out."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.files import replacing
from tck.errors import TckError
from tck.formats.documents import fault_in, json_in, mentions
from tck.formats.drawn import MALFORMED, Drawing, Objects, Remarks, Shape, Subset, size_from
from tck.formats.geometry import Box, box_around, box_around_turned
from tck.formats.splits import Part, part_of_file
from tck.formats.tree import Tree, home_of


def in_file(file: Path) -> list[Subset]:
    if file.suffix.lower() != ".json" or not mentions(file, '"images"', '"categories"'):
        return []
    return [_subset(file, Tree(home_of(file.parent)))]


def in_folder(tree: Tree) -> list[Subset]:
    files = tree.near_top(".json")
    # COCO and CVAT keep captions and key points beside these, for the same pictures.
    usual = [file for file in files if file.name.startswith("instances_") or file.name == "_annotations.coco.json"]
    if usual or tree.may_be_classes:
        return [_subset(file, Tree(home_of(file.parent))) for file in usual]
    found: dict[Part | None, Path] = {}
    for file in files:
        if mentions(file, '"images"', '"categories"', '"annotations"'):
            other = found.setdefault(_part(file, tree), file)
            if other != file:
                raise TckError(f"{tree.root}: has boxes in both {other.name} and {file.name}. Name the file to use.")
    return [_subset(file, tree) for file in found.values()]


def _part(file: Path, tree: Tree) -> Part | None:
    return part_of_file(file) or tree.part_of(file) or Tree(tree.root.absolute().parent).part_of(file.absolute())


def _subset(file: Path, tree: Tree) -> Subset:
    part = _part(file, tree)
    return Subset(part, partial(_read, file, tree, part))


def _read(file: Path, tree: Tree, part: Part | None, remarks: Remarks) -> Iterator[Drawing]:
    content = json_in(file)
    subset = file.stem.partition("_")[2] or file.stem  # instances_train2017.json is for train2017/
    home = home_of(file.parent)
    folders = [home / "images" / subset, home / subset, file.parent, home, home / "images", home / "data"]
    drawings: dict[str, Drawing] = {}
    where = str(file)
    try:
        names = {_id(each["id"]): "" if each["name"] is None else str(each["name"]) for each in content["categories"]}
        images = content["images"]
        annotations = content.get("annotations") or ()
        for image in images:
            where = f"{file}, image {_id(image['id'])}"
            name = image.get("file_name") or image.get("coco_url") or image["file_name"]  # LVIS has only addresses
            path = tree.picture(name, where, folders, part)
            drawing = Drawing(path, [], size_from(image.get("width"), image.get("height")))
            if drawings.setdefault(_id(image["id"]), drawing).path != path:
                raise TckError(f"{where}: two pictures have this id, so its boxes could be on either. Renumber them.")
        for number, thing in enumerate(annotations, 1):
            where = f"{file}, annotation {number}"
            if _id(thing["image_id"]) not in drawings:
                remarks.add("skipped boxes on pictures that the file does not list", where)
            elif (box := _box(thing)) is None:
                remarks.add("skipped annotations with neither a box nor an outline", where)
            elif (label := names.get(_id(thing["category_id"]))) is None:
                raise TckError(f"{where}: has category {_id(thing['category_id'])}, which 'categories' lacks. Add it.")
            else:
                is_crowd = thing.get("iscrowd") in (1, "1", "true")
                drawings[_id(thing["image_id"])].shapes.append(Shape(where, label, box, is_crowd))
    except MALFORMED as error:
        raise TckError(f"{where}: is not COCO's JSON of boxes ({fault_in(error)}). Export it again.") from error
    yield from drawings.values()


def _id(value: Any) -> str:
    """1, 1.0 and "1" are one id."""
    if not isinstance(value, int | float | str):
        raise TypeError("an id is neither a number nor text")
    return str(value).removesuffix(".0")


def _box(thing: dict[str, Any]) -> Box | None:
    stated = [float(number) for number in thing.get("bbox") or ()]
    if not any(stated) and (outlined := _box_of_outline(thing.get("segmentation"))):
        return outlined
    if not stated:
        return None
    if len(stated) != 4:
        raise ValueError(f"its bbox has {len(stated)} numbers, not 4")
    left, top, width, height = stated
    attributes = thing.get("attributes")
    degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0  # as CVAT writes it
    return box_around_turned((left, top, left + width, top + height), degrees)


def _box_of_outline(outline: Any) -> Box | None:
    """An outline is a list of polygons, or a mask as the lengths of its runs."""
    if not outline:
        return None
    if not isinstance(outline, dict):
        numbers = np.concatenate([np.ravel(polygon) for polygon in outline])
        return box_around(numbers) if numbers.size else None
    height = max(1, int(outline["size"][0]))
    counts = outline["counts"]
    # Runs go down each column in turn, and start with the background.
    ends = np.cumsum(_unpacked(counts) if isinstance(counts, str) else counts, dtype=np.int64)
    runs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    runs = runs[runs[:, 1] > runs[:, 0]] - (0, 1)  # each one's first and last pixel
    if not len(runs):
        return None
    columns, rows = np.divmod(runs, height)
    if (columns[:, 0] != columns[:, 1]).any():  # a run that wraps touches both the bottom and the top
        rows = np.array([0, height - 1])
    return float(columns.min()), float(rows.min()), float(columns.max() + 1), float(rows.max() + 1)


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits of a signed number, lowest first, and a sixth if more follow.

    From the fourth on, a number is the difference from the run two before.
    """
    counts: list[int] = []
    number = 0
    bits = 0
    for code in (ord(character) - ord("0") for character in text):
        number += (code % 32) << bits
        bits += 5
        if bits > 64:
            raise ValueError("its mask is damaged")
        if code < 32:
            signed = number - (1 << bits) if code >= 16 else number
            counts.append(signed + counts[-2] if len(counts) > 2 else signed)
            number = 0
            bits = 0
    return counts


def write_coco(file: Path, classes: Sequence[str], pictures: Sequence[tuple[Path, tuple[int, int], Objects]]) -> None:
    """Each picture comes with its width and height. Unknown things are left out."""
    images = []
    annotations: list[dict[str, Any]] = []
    for number, (path, (width, height), objects) in enumerate(pictures, 1):
        name = Path(os.path.relpath(path, file.parent)).as_posix()
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for thing in objects:
            if thing["label"] is None:
                continue
            left, top, right, bottom = thing["box"]
            box = [left, top, round(right - left, 1), round(bottom - top, 1)]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": classes.index(thing["label"]) + 1,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "iscrowd": 0,
                    "score": thing["confidence"],
                }
            )
    content = {
        "info": {"description": "Labelled by a tck model"},
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }
    with replacing(file) as draft:
        draft.write_text(json.dumps(content), encoding="utf-8")
