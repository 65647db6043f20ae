"""CVAT's own XML, "CVAT for images": one `annotations.xml` for a task or a project."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from xml.etree.ElementTree import Element

from tck.errors import TckError
from tck.formats.documents import fault_in, mentions, xml_in
from tck.formats.drawn import MALFORMED, Drawing, Remarks, Shape, Subset, by_part, check_boxed, size_from
from tck.formats.geometry import Box, box_around, box_around_ellipse, box_around_turned
from tck.formats.splits import Part, part_of_folder
from tck.formats.tree import Tree


def in_file(file: Path) -> list[Subset]:
    if file.suffix.lower() != ".xml" or not mentions(file, "<annotations>"):
        return []
    if not (images := xml_in(file).findall("image")):
        raise TckError(f"{file}: lists no pictures. In CVAT, export as 'CVAT for images', with the images.")
    return by_part(((_part(image), image) for image in images), partial(_read, file))


def in_folder(tree: Tree) -> list[Subset]:
    return in_file(tree.root / "annotations.xml")


def _part(image: Element) -> Part | None:
    return part_of_folder(PurePath(image.get("subset", "")))


def _read(file: Path, images: Sequence[Element], remarks: Remarks) -> Iterator[Drawing]:
    tree = Tree(file.parent)
    for image in images:
        name = image.get("name", "")
        where = f"{file}, image {name!r}"
        folders = [tree.root / "images" / image.get("subset", ""), tree.root / "images", tree.root]
        shapes = []
        unread = []
        for element in image:
            try:
                box = _box(element)
                if box is None and element.tag != "tag":
                    unread.append((f"{where}, a {element.tag}", _around_points(element)))
            except MALFORMED as error:
                raise TckError(f"{where}: a {element.tag} cannot be read ({fault_in(error)}). Export again.") from error
            if box is None:
                remarks.add("skipped tags, and shapes that give no box", where)
            else:
                shapes.append(Shape(where, element.get("label", ""), box))
        check_boxed(unread, shapes)
        size = size_from(image.get("width"), image.get("height"))
        yield Drawing(tree.picture(name, where, folders, _part(image)), shapes, size)


def _box(element: Element) -> Box | None:
    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    degrees = float(element.get("rotation", 0))
    if element.tag == "box":
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        return box_around_turned((left, top, right, bottom), degrees)
    if element.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return box_around_ellipse(x, y, across, down, degrees)
    if element.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    if element.tag == "polygon":
        return _around_points(element)
    return None


def _around_points(element: Element) -> Box:
    """A skeleton has its points in its parts, and a cuboid its corners as attributes."""
    if element.tag == "cuboid":
        return box_around([[element.attrib[f"{axis}{corner}"] for axis in "xy"] for corner in ("tl1", "br2")])
    lists = [part.attrib["points"] for part in element.iter() if "points" in part.attrib]
    return box_around([point.split(",") for point in ";".join(lists).split(";")])
