"""What Pascal VOC and LabelMe share: a file for each picture, beside it or in a folder of their own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from tck.errors import TckError
from tck.formats.drawn import Drawing, Remarks, Row, Subset, by_part
from tck.formats.names import class_name
from tck.formats.splits import Part, is_layout_name
from tck.formats.tree import Tree, home_of
from tck.media.paths import is_image

Reader = Callable[[Path, Tree, Remarks], Drawing]


def subsets_of(parts: Mapping[Path, Part | None], tree: Tree, reader: Reader) -> list[Subset]:
    """`parts` has every such file in the tree, with the part that it belongs to."""
    return by_part(((part, file) for file, part in parts.items()), partial(_read, parts, tree, reader))


def subset_of(file: Path, reader: Reader) -> Subset:
    return Subset(None, lambda remarks: [reader(file, Tree(home_of(file.parent)), remarks)])


def namesake_of(file: Path, tree: Tree) -> Path | None:
    """The picture that has the file's own name."""
    pictures = list(filter(is_image, tree.named(file.stem)))
    beside = [picture for picture in pictures if picture.parent == file.parent]
    # Of day-1/annotations/a.xml, the picture is day-1/images/a.jpg rather than day-2/images/a.jpg.
    mirrored = [picture for picture in pictures if _own_steps(picture) == _own_steps(file)]
    return tree.likeliest(beside or mirrored or pictures, file.parent.parts, tree.part_of(file), str(file))


def _own_steps(file: Path) -> list[str]:
    return [step for step in file.parent.parts if not is_layout_name(step)]


def _read(
    parts: Mapping[Path, Part | None], tree: Tree, reader: Reader, files: Sequence[Path], remarks: Remarks
) -> Iterator[Drawing | Row]:
    """A picture with no file was never looked at, so it is no empty scene.

    Where the folders are named for the classes, it is a photo of one thing, as it would be with no boxes about.
    """
    drawings = [reader(file, tree, remarks) for file in files]
    drawn: dict[Path, Path] = {}
    for file, drawing in zip(files, drawings, strict=True):
        if (other := drawn.setdefault(drawing.path, file)) != file:
            raise TckError(f"{file}: it and {other} would both be for {drawing.path}. Add its picture, or delete it.")
    yield from drawings
    are_classes = any(
        _folder_name(each.path, tree) == class_name(shape.label) for each in drawings for shape in each.shapes
    )
    stems = {file.stem for file in parts}
    for picture in tree.pictures:
        if picture in drawn or tree.part_of(picture) != parts[files[0]]:
            continue
        if are_classes and (label := _folder_name(picture, tree)):
            yield Row(picture, label)
        elif picture.stem not in stems:
            remarks.add("passed over pictures that have no file of boxes", picture)


def _folder_name(picture: Path, tree: Tree) -> str | None:
    steps = picture.parent.relative_to(tree.root).parts if picture.is_relative_to(tree.root) else ()
    return next((class_name(step) for step in steps if not is_layout_name(step)), None)
