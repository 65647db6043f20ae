"""Pascal VOC: an XML file for each picture, as its own kit, labelImg, CVAT and Roboflow write them."""

import logging
import math
import re
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from tck.errors import TckError
from tck.formats.documents import fault_in, mentions, text_of, xml_in
from tck.formats.drawn import MALFORMED, Drawing, Remarks, Shape, Subset, size_from
from tck.formats.geometry import Box, box_around, box_around_turned, box_centred_on
from tck.formats.sidecars import namesake_of, subset_of, subsets_of
from tck.formats.splits import Part, part_of_file
from tck.formats.tree import PICTURE_FOLDERS, Tree, as_path, home_of, tails_of

log = logging.getLogger(__name__)

# A picture that is in several of these lists belongs to the first. Beside them are lists for single classes.
LISTS = ("train", "val", "valid", "validation", "test", "trainval", "default")
LIST_FOLDERS = ("ImageSets/Main", "ImageSets", ".")  # the first that has lists counts
PICTURE = re.compile(r"(.+?)\.(jpe?g|png|bmp|webp|tiff?)(\s|$)", re.IGNORECASE)


def _is_voc(file: Path) -> bool:
    return file.suffix.lower() == ".xml" and any(mentions(file, tag) for tag in ("<annotation>", "<annotation "))


def in_file(file: Path) -> list[Subset]:
    return [subset_of(file, _read)] if _is_voc(file) else []


def in_folder(tree: Tree) -> list[Subset]:
    files = list(filter(_is_voc, tree.files))
    home = Tree(home_of(tree.root))
    listed_in = cache(_listed)
    parts: dict[Path, Part | None] = {}
    for file in files:
        above = [folder for folder in file.parents if folder.is_relative_to(tree.root)]
        listed = next(filter(None, map(listed_in, [*above, home.root])), {})
        names = [name for name in map(str, tails_of(as_path(str(file.with_suffix(""))))) if name in listed]
        if names or not listed:
            parts[file] = listed[names[0]] if names else home.part_of(file)
    if files and not parts:
        raise TckError(f"{tree.root}: its lists, such as train.txt, name none of its XML files. Mend or remove them.")
    if unlisted := len(files) - len(parts):
        log.warning("%s: passed over XML files that no list, such as train.txt, names: %d.", tree.root, unlisted)
    return subsets_of(parts, home, _read)


def _listed(home: Path) -> dict[str, Part | None]:
    """The part of each picture that the set's lists name."""
    parts: dict[str, Part | None] = {}
    for folder in LIST_FOLDERS:
        lists = {file.stem.casefold(): file for file in (home / folder).glob("*.txt")}
        for file in (lists[name] for name in LISTS if name in lists):
            for line in filter(None, map(str.strip, text_of(file).splitlines())):
                parts.setdefault(_name_in(line), part_of_file(file))
        if parts:
            break
    return parts


def _name_in(line: str) -> str:
    """The path below the pictures' folder, without its extension.

    The kit lists bare names, CVAT such paths, and PaddleDetection a picture's whole path and then its XML file's.
    """
    picture = PICTURE.match(line.strip('"'))
    steps = as_path(picture[1] if picture else line.strip('"')).parts
    start = max((at + 1 for at, step in enumerate(steps[:-1]) if step.casefold() in PICTURE_FOLDERS), default=0)
    return "/".join(steps[start:])


def _read(file: Path, tree: Tree, remarks: Remarks) -> Drawing:
    root = xml_in(file)
    # The name inside goes stale when the pair of files is renamed.
    name = root.findtext("filename", "").strip() or file.stem
    picture = namesake_of(file, tree) or tree.picture(name, str(file), [file.parent], tree.part_of(file))
    shapes = []
    for number, thing in enumerate(root.findall("object"), 1):
        where = f"{file}, object {number}"
        try:
            box = _box(thing)
        except MALFORMED as error:
            raise TckError(f"{where}: its box cannot be read ({fault_in(error)}). Draw it again.") from error
        if box is None:
            remarks.add("skipped objects with neither a box nor an outline", where)
        else:
            shapes.append(Shape(where, thing.findtext("name", ""), box))
    return Drawing(picture, shapes, size_from(root.findtext("size/width"), root.findtext("size/height")))


def _box(thing: Element) -> Box | None:
    if (upright := thing.find("bndbox")) is not None:
        left, top, right, bottom = _numbers(upright, "xmin", "ymin", "xmax", "ymax")
        degrees = float(thing.findtext("attributes/attribute[name='rotation']/value") or 0)  # as CVAT writes it
        return box_around_turned((left, top, right, bottom), degrees)
    if (turned := thing.find("robndbox")) is not None:  # as roLabelImg writes it
        x, y, width, height, angle = _numbers(turned, "cx", "cy", "w", "h", "angle")
        return box_around_turned(box_centred_on(x, y, width, height), math.degrees(angle))
    outline = [float(each.text or "") for each in thing.iterfind("polygon//*") if each.tag[0] in "xy"]
    return box_around(outline) if outline else None


def _numbers(element: Element, *tags: str) -> list[float]:
    texts = {child.tag: child.text or "" for child in element}
    return [float(texts[tag]) for tag in tags]
