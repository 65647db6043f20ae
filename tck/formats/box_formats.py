"""COCO's and YOLO's files of boxes, read and written."""

import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from tck.base.files import replacing
from tck.errors import TckError, first_line
from tck.formats.cells import text_of
from tck.formats.label_studio import json_in
from tck.formats.layouts import PARTS, STAND_INS, Part
from tck.formats.referenced import Referenced
from tck.media.paths import files_under, is_image

log = logging.getLogger(__name__)

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names")


@dataclass(frozen=True)
class Entry:
    """One box as a file states it, or with none, just the picture."""

    where: str
    path: Path
    label: str = ""
    box: Sequence[float] | None = None
    in_shares: bool = False  # of the picture's sides, not in pixels


def coco_entries(file: Path) -> Iterator[Entry]:
    content = json_in(file)
    if not isinstance(content, dict):
        return
    # COCO's own layout has annotations/ beside the pictures' folders.
    files, paths = Referenced(file.parent if file.parent.name == "annotations" else file), {}
    try:
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        for image in content["images"]:
            where = f"{file}, image {image['id']}"
            paths[image["id"]] = files.file(image["file_name"], where)
            yield Entry(where, paths[image["id"]])
        for number, thing in enumerate(content["annotations"], 1):
            left, top, width, height = map(float, thing["bbox"])
            if not thing.get("iscrowd"):
                box = (left, top, left + width, top + height)
                yield Entry(f"{file}, annotation {number}", paths[thing["image_id"]], names[thing["category_id"]], box)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise TckError(f"{file}: is not COCO's JSON of boxes ({cause}). Export it again.") from error


def yolo_home(path: Path) -> Path | None:
    """The file of class names, if `path` is one or a folder that has one beside YOLO's label files."""
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return path
    names = next((path / name for name in NAME_FILES if (path / name).is_file()), None)
    return names if names and any(file.suffix == ".txt" and file != names for file in files_under(path)) else None


def yolo_entries(home: Path, part: Part) -> Iterator[Entry]:
    """A picture's labels are beside it, or where `labels` stands for `images` in its path."""
    names, images = _yolo_names(home), [file for file in files_under(home.parent) if is_image(file)]
    parts = {
        image: next((PARTS[name] for name in image.relative_to(home.parent).parts if name in PARTS), None)
        for image in images
    }
    parts = _stated_parts(home, images) or parts
    if wanted := next((each for each in STAND_INS[part] if each in parts.values()), None):
        log.info("%s: is split into parts; using %s.", home.parent, wanted)
    images = [image for image in images if parts.get(image) == wanted]
    if not images:
        raise TckError(f"{home}: has no pictures to {'train' if part == 'train' else 'test'} on in its folder.")
    for image in images:
        yield Entry(str(image), image)
        steps = ["labels" if name == "images" else name for name in image.relative_to(home.parent).parts]
        file = next(
            filter(Path.is_file, (path.with_suffix(".txt") for path in (home.parent.joinpath(*steps), image))), None
        )
        for number, line in enumerate(text_of(file).splitlines() if file else (), 1):
            if line.strip():
                yield _yolo_entry(f"{file}, line {number}", image, line.split(), names)


def _stated_parts(home: Path, images: Sequence[Path]) -> dict[Path, Part | None]:
    """By the folders that the YAML file gives for each part, where those are below it."""
    settings = yaml.load(text_of(home), yaml.BaseLoader) if home.suffix.lower() in (".yaml", ".yml") else {}
    stated = {key: value for key, value in settings.items() if key in PARTS and isinstance(value, str) and value}
    folders = {home.parent / value.removeprefix("../"): PARTS[key] for key, value in stated.items()}
    if len(folders) < 2:  # one folder serves for every part
        return {}
    return {image: part for image in images for folder, part in folders.items() if folder in image.parents}


def _yolo_names(home: Path) -> dict[int, str]:
    if home.suffix.lower() not in (".yaml", ".yml"):
        return dict(enumerate(text_of(home).splitlines()))
    try:
        names = yaml.load(text_of(home), yaml.BaseLoader)["names"]  # all as text: "no" and "007" are names too
        pairs = names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else ())
        return {int(number): name for number, name in pairs if isinstance(name, str)}
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise TckError(f"{home}: has no list of 'names' ({first_line(error)}). Export it again.") from error


def _yolo_entry(where: str, image: Path, words: list[str], names: Mapping[int, str]) -> Entry:
    try:
        number, values = int(words[0]), np.array(words[1:], float)
        if len(values) in (4, 5):  # the fifth is a confidence
            box = np.concatenate([values[:2] - values[2:4] / 2, values[:2] + values[2:4] / 2])
        else:  # an outline
            box = np.concatenate([values.reshape(-1, 2).min(axis=0), values.reshape(-1, 2).max(axis=0)])
    except ValueError:
        raise TckError(f"{where}: is not a class number and a box. Write: class x y width height") from None
    if number not in names:
        raise TckError(f"{where}: has class number {number}, which the list of names lacks. Add it.")
    return Entry(where, image, names[number], box.tolist(), in_shares=True)


Objects = Sequence[Mapping[str, Any]]  # each with a `label`, a `confidence` and a `box`


def write_coco(file: Path, classes: Sequence[str], pictures: Sequence[tuple[Path, tuple[int, int], Objects]]) -> None:
    """Each picture comes with its width and height. Unknown things are left out."""
    images, annotations = [], list[dict[str, Any]]()
    for number, (path, (width, height), objects) in enumerate(pictures, 1):
        name = Path(os.path.relpath(path, file.parent)).as_posix()
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for thing in (thing for thing in objects if thing["label"] is not None):
            left, top, right, bottom = thing["box"]
            box = [left, top, round(right - left, 1), round(bottom - top, 1)]
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": classes.index(thing["label"]) + 1}
            annotations.append(
                {**ids, "bbox": box, "area": box[2] * box[3], "iscrowd": 0, "score": thing["confidence"]}
            )
    content = {
        "info": {"description": "Labelled by a tck model"},
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }
    with replacing(file) as draft:
        draft.write_text(json.dumps(content), encoding="utf-8")


def start_yolo(folder: Path, classes: Sequence[str]) -> None:
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    settings = {"train": "images", "val": "images", "names": dict(enumerate(classes))}
    (folder / "data.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")


def add_to_yolo(folder: Path, stem: str, image: np.ndarray, classes: Sequence[str], objects: Objects) -> None:
    """The picture is saved as displayed, so that no reader can turn it another way than its boxes."""
    Image.fromarray(image).save(folder / "images" / f"{stem}.jpg", quality=95)
    lines = []
    for thing in (thing for thing in objects if thing["label"] is not None):
        corners = np.reshape(thing["box"], (2, 2)) / image.shape[1::-1]
        values = (f"{value:.6f}" for value in (*corners.mean(axis=0), *(corners[1] - corners[0])))
        lines.append(f"{classes.index(thing['label'])} {' '.join(values)}\n")
    (folder / "labels" / f"{stem}.txt").write_text("".join(lines))
