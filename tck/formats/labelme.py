"""LabelMe: a JSON file for each picture, as AnyLabeling writes too."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tck.errors import TckError
from tck.formats.documents import fault_in, json_in, mentions
from tck.formats.drawn import MALFORMED, Drawing, Remarks, Shape, Subset, check_boxed, size_from
from tck.formats.geometry import Box, box_around, box_centred_on
from tck.formats.sidecars import namesake_of, subset_of, subsets_of
from tck.formats.tree import Tree, as_path, home_of, joined

WITHOUT_AREA = ("point", "points", "line", "linestrip")
IGNORE = "__ignore__"  # LabelMe's label for a region that counts as neither thing nor backdrop
BACKGROUND = "_background_"


def _is_labelme(file: Path) -> bool:
    return file.suffix.lower() == ".json" and mentions(file, '"shapes"', '"imagePath"')


def in_file(file: Path) -> list[Subset]:
    return [subset_of(file, _read)] if _is_labelme(file) else []


def in_folder(tree: Tree) -> list[Subset]:
    home = Tree(home_of(tree.root))
    return subsets_of({file: home.part_of(file) for file in tree.files if _is_labelme(file)}, home, _read)


def _read(file: Path, tree: Tree, remarks: Remarks) -> Drawing:
    content = json_in(file)
    things: dict[object, Shape] = {}
    unread = []
    where = str(file)
    try:
        picture = _picture(file, content["imagePath"], tree)
        for number, shape in enumerate(content["shapes"], 1):
            where = f"{file}, shape {number}"
            label = str(shape["label"] or "")
            if label == BACKGROUND or shape.get("shape_type") in WITHOUT_AREA or not shape["points"]:
                remarks.add("skipped points, lines and background, which outline no thing", where)
                unread += [(where, shape["points"])] if shape["points"] and label not in (BACKGROUND, IGNORE) else []
                continue
            thing = Shape(where, "" if label == IGNORE else label, _box(shape), is_crowd=label == IGNORE)
            # Shapes of one label and group are the pieces of one thing that something else partly hides.
            key = number if shape.get("group_id") is None else (label, shape["group_id"])
            things[key] = replace(thing, box=box_around([things[key].box, thing.box])) if key in things else thing
        check_boxed(unread, list(things.values()))
        size = size_from(content.get("imageWidth"), content.get("imageHeight"))
    except MALFORMED as error:
        raise TckError(f"{where}: is not as LabelMe writes it ({fault_in(error)}). Save it again.") from error
    return Drawing(picture, list(things.values()), size)


def _picture(file: Path, stated: str, tree: Tree) -> Path:
    if os.path.isfile(picture := joined(file.parent, as_path(stated))):
        return picture
    return namesake_of(file, tree) or tree.picture(stated, str(file), [], tree.part_of(file))


def _box(shape: dict[str, Any]) -> Box:
    if shape.get("shape_type") != "circle":
        return box_around(shape["points"])  # a rectangle has two opposite corners, whichever were clicked
    (x, y), on_rim = shape["points"]
    diameter = 2 * math.dist((x, y), on_rim)
    return box_centred_on(x, y, diameter, diameter)
