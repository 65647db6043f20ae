"""YOLO's sets: a text file of rows for each picture, as Ultralytics, Darknet, CVAT, Roboflow and labelImg keep them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from tck.errors import TckError
from tck.formats.documents import mentions, text_of
from tck.formats.drawn import SHARES, Drawing, MissingPart, Objects, Remarks, Shape, Subset, by_part
from tck.formats.splits import Part
from tck.formats.tree import PICTURE_FOLDERS, Tree, home_of, joined
from tck.formats.yolo_rows import BOX, NO_SHARE, box_reader, seem_to_be_poses
from tck.formats.yolo_settings import YAML_SUFFIXES, YoloSettings, is_names_file, locate, names_in, read_settings
from tck.media.paths import is_image

USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "obj.data")


def in_file(file: Path) -> list[Subset]:
    if file.suffix.lower() in (*YAML_SUFFIXES, ".data") or is_names_file(file):
        return _subsets(read_settings(file), Tree(home_of(file.parent)))
    return []


def in_folder(tree: Tree) -> list[Subset]:
    described = _descriptions(tree.root)
    lists = sorted(filter(is_names_file, tree.files), key=lambda file: len(file.parts))
    texts = [file for file in tree.with_suffix(".txt") if not is_names_file(file)]
    if described and (texts or not tree.may_be_classes):
        if described[0].name not in USUAL_NAMES and described[1:]:
            raise TckError(f"{tree.root}: has both {described[0].name} and {described[1].name}. Name the file to use.")
        return _subsets(read_settings(described[0]), tree)
    home = Tree(home_of(tree.root))
    if not texts or not any(_label_file(picture, home.root) for picture in home.pictures):
        return []
    if lists:
        return _subsets(read_settings(lists[0]), home)
    if not (tree.root / "labels").is_dir():
        return []
    if above := _descriptions(joined(tree.root, "..")):  # this is one part of a set
        return _subsets(replace(read_settings(above[0]), roots=[tree.root], parts={}), tree)
    raise TckError(f"{tree.root}: has YOLO's label files but no class names. Add classes.txt, with a name a line.")


def _descriptions(folder: Path) -> list[Path]:
    usual = [folder / name for name in USUAL_NAMES if (folder / name).is_file()]
    others = [file for suffix in (*YAML_SUFFIXES, ".data") for file in sorted(folder.glob(f"[!.]*{suffix}"))]
    return usual or [file for file in others if mentions(file, "names", "train")]


def _subsets(settings: YoloSettings, tree: Tree) -> list[Subset]:
    if settings.parts:
        return [Subset(part, partial(_read_stated, settings, part)) for part in settings.parts]
    if not tree.pictures:
        raise TckError(f"{settings.file}: has no pictures in or below {tree.root}. Put them there, in images/.")
    return by_part(((tree.part_of(each), each) for each in tree.pictures), partial(_read_found, settings, tree.root))


def _read_stated(settings: YoloSettings, part: Part, remarks: Remarks) -> Iterator[Drawing]:
    """Only the pictures that the part names. As in Ultralytics, one with no label file is an empty scene."""
    pictures: list[Path] = []
    for entry in settings.parts[part]:
        path = locate(entry, settings.roots)
        if path is None:
            raise MissingPart(f"{settings.file}: gives {entry!r} for {part}, which is not there. Mend the path.")
        if path.is_dir():
            pictures += Tree(path).pictures
        else:
            pictures += [path] if is_image(path) else _listed(path, settings.roots)
    root = next(filter(Path.is_dir, settings.roots))
    return _drawings(settings, {picture: _label_file(picture, root) for picture in pictures}, remarks)


def _listed(file: Path, roots: list[Path]) -> Iterator[Path]:
    for number, line in enumerate(map(str.strip, text_of(file).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        picture = locate(line, [file.parent, *roots])
        if picture is None:
            raise TckError(f"{file}, line {number}: there is no picture {line!r}. Put it there, or delete the line.")
        yield picture


def _read_found(settings: YoloSettings, root: Path, pictures: Sequence[Path], remarks: Remarks) -> Iterator[Drawing]:
    """Nothing says which pictures belong to the set, so those do that share a folder with a labelled one."""
    files = {picture: _label_file(picture, root) for picture in pictures}
    folders = {picture.parent for picture, file in files.items() if file}
    for picture in pictures:
        if picture.parent not in folders:
            remarks.add("passed over pictures in folders that have no label files", picture)
            del files[picture]
    return _drawings(settings, files, remarks)


def _label_file(picture: Path, root: Path) -> Path | None:
    steps = picture.parent.parts
    folders = [
        Path(*steps[:at], name, *steps[at + 1 :])
        for at in reversed(range(len(steps)))
        if steps[at].casefold() in PICTURE_FOLDERS
        for name in ("labels", "Labels")
    ]
    folders += [picture.parent, picture.parent / "labels"]
    if picture.is_relative_to(root):
        folders.append(root / "labels" / picture.parent.relative_to(root))
    return next(filter(Path.is_file, (folder / f"{picture.stem}.txt" for folder in folders)), None)


def _drawings(settings: YoloSettings, files: dict[Path, Path | None], remarks: Remarks) -> Iterator[Drawing]:
    @cache
    def names_for(folder: Path) -> dict[int, str]:
        """labelImg writes a list into each folder that it saves to, and the lists may differ."""
        own = folder / settings.file.name
        return names_in(own) if is_names_file(own) and own.is_file() else settings.names

    rows = {picture: list(_rows(file, names_for(file.parent))) if file else [] for picture, file in files.items()}
    every_row = [numbers for each in rows.values() for _, _, numbers in each]
    seem_poses = not settings.are_poses and seem_to_be_poses(every_row)
    box_of = box_reader(every_row, settings.are_poses or seem_poses)
    for picture, file in files.items():
        if seem_poses and rows[picture]:
            remarks.add("with no kpt_shape stated, took rows for poses rather than outlines in label files", file)
        if file is None:
            remarks.add("took pictures with no label file for empty scenes", picture)
        yield Drawing(picture, [Shape(where, name, box_of(numbers)) for where, name, numbers in rows[picture]], SHARES)


def _rows(file: Path, names: dict[int, str]) -> Iterator[tuple[str, str, list[float]]]:
    """Each row's place, its class's name and its other numbers."""
    for line, text in enumerate(text_of(file).splitlines(), 1):
        where = f"{file}, line {line}"
        if not (words := text.partition("#")[0].split()):
            continue
        try:
            number, *numbers = map(float, words)
        except ValueError:
            numbers = []
        if len(numbers) < BOX or not number.is_integer():
            raise TckError(f"{where}: is not a class number and a box. Write: class x y width height")
        if int(number) not in names:
            raise TckError(f"{where}: has class number {number:g}, which the list of names lacks. Add it.")
        if all(NO_SHARE <= each < np.inf for each in numbers[2:BOX]):
            raise TckError(f"{where}: seems to be in pixels. Divide by the picture's width and height, as YOLO does.")
        yield where, names[int(number)], numbers


def start_yolo(folder: Path, classes: Sequence[str]) -> None:
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    settings = {"train": "images", "val": "images", "names": dict(enumerate(classes))}
    (folder / "data.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")


def add_to_yolo(folder: Path, stem: str, image: np.ndarray, classes: Sequence[str], objects: Objects) -> None:
    """The picture is saved as displayed, so that no reader can turn it another way than its boxes."""
    Image.fromarray(image).save(folder / "images" / f"{stem}.jpg", quality=95)
    height, width = image.shape[:2]
    lines = []
    for thing in objects:
        if thing["label"] is None:
            continue
        corners = np.reshape(thing["box"], (2, 2)) / (width, height)
        values = (f"{value:.6f}" for value in (*corners.mean(axis=0), *(corners[1] - corners[0])))
        lines.append(f"{classes.index(thing['label'])} {' '.join(values)}\n")
    (folder / "labels" / f"{stem}.txt").write_text("".join(lines))
