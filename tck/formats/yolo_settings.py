"""What describes a YOLO set: Ultralytics' `data.yaml`, Darknet's `obj.data`, or just a list of class names."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from tck.errors import TckError
from tck.formats.documents import text_of, yaml_in
from tck.formats.splits import PARTS, Part, is_layout_name, part_of_folder
from tck.formats.tree import as_path, home_of, joined, tails_of
from tck.media.paths import has_media_suffix

YAML_SUFFIXES = (".yaml", ".yml")
NOTHING = ("", "~", "null", "None")  # as a part that is not there is written
USUAL_DATA_FOLDERS = ("datasets", "../datasets", "..")
MOST_UNNAMED_CLASSES = 10_000


@dataclass(frozen=True)
class YoloSettings:
    file: Path
    names: dict[int, str]
    roots: list[Path]  # where its paths may start, the likeliest first
    parts: dict[Part, list[str]] = field(default_factory=dict)  # each one's folders and lists of pictures
    are_poses: bool = False


def is_names_file(file: Path) -> bool:
    return file.name in ("classes.txt", "_darknet.labels") or file.suffix == ".names"


def names_in(file: Path) -> dict[int, str]:
    return {number: name for number, name in enumerate(text_of(file).splitlines()) if name.strip()}


def read_settings(file: Path) -> YoloSettings:
    if is_names_file(file):
        roots = [home_of(file.parent), file.parent]
        names = {word: f"{word}.txt" for word in PARTS}
        lists = {word: name for word, name in names.items() if any(_lists_pictures(root / name) for root in roots)}
        return YoloSettings(file, names_in(file), roots, _parts(file, lists))
    stated = yaml_in(file) if file.suffix.lower() in YAML_SUFFIXES else _assignments(file)
    if not isinstance(stated, dict):
        stated = {}
    roots = [file.parent]
    if isinstance(root := stated.get("path"), str):
        # Ultralytics starts a relative `path` from a folder in its own settings, which is not known here.
        tried = [as_path(root), as_path("."), *tails_of(as_path(root))]
        tried += [as_path(folder) / as_path(root) for folder in USUAL_DATA_FOLDERS]
        roots = [joined(file.parent, path) for path in tried]
    are_poses = bool(stated.get("kpt_shape"))
    return YoloSettings(file, _names(file, stated, roots), roots, _parts(file, stated), are_poses)


def locate(text: str, roots: list[Path]) -> Path | None:
    """A file or folder that a set names. Sets get moved, so the end of its path will do, if that is of the same part.

    Roboflow writes `../train/images` for `train/images`, and CVAT `data/train.txt` for `train.txt`.
    """
    path = as_path(text)
    tails = [tail for tail in tails_of(path) if part_of_folder(tail) == part_of_folder(path)]
    if not path.is_absolute():  # `holdout/images` is not `images`, unless `holdout` is the set's own folder
        own_names = {root.resolve().name for root in roots}
        tails = [tail for tail in tails if _says_which(tail) or not _says_which(path, besides=own_names)]
    candidates = (joined(root, each) for each in (path, *tails) for root in roots)
    return next(filter(os.path.exists, candidates), None)


def _says_which(path: PurePosixPath, besides: Collection[str] = ()) -> bool:
    """Whether it has a step that tells one set or part from another, as `val` and `day-2` do, and `images` does not."""
    steps = [step for step in path.parts if step != ".." and step not in besides]
    return bool(part_of_folder(path)) or not all(map(is_layout_name, steps))


def _lists_pictures(file: Path) -> bool:
    """`test.txt` may instead hold the boxes of `test.jpg`."""
    return file.is_file() and has_media_suffix(Path(text_of(file).strip().partition("\n")[0].strip()))


def _assignments(file: Path) -> dict[str, str]:
    pairs = (line.partition("#")[0].partition("=") for line in text_of(file).splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _names(file: Path, stated: dict[str, Any], roots: list[Path]) -> dict[int, str]:
    names = stated.get("names")
    if isinstance(names, str) and names and (listed := locate(names, roots)):
        return names_in(listed)
    if isinstance(names, list):
        names = dict(enumerate(names))
    try:
        if isinstance(names, dict):
            return {int(number): name for number, name in names.items() if isinstance(name, str)}
        if names is None and 0 < int(stated["nc"]) <= MOST_UNNAMED_CLASSES:
            return {number: f"class_{number}" for number in range(int(stated["nc"]))}  # as Ultralytics calls them
    except (KeyError, TypeError, ValueError):
        pass
    raise TckError(f"{file}: has no list of class names under 'names'. Write, say, names: [bolt, nut]")


def _parts(file: Path, stated: dict[str, Any]) -> dict[Part, list[str]]:
    parts: dict[Part, list[str]] = {}
    for key, value in stated.items():
        if key.casefold() not in PARTS:
            continue
        for entry in value if isinstance(value, list) else [value]:
            if not isinstance(entry, str):
                raise TckError(f"{file}: {key!r} is not a path or a list of paths. Write, say, {key}: images/{key}")
            if entry not in NOTHING and entry not in parts.setdefault(PARTS[key.casefold()], []):
                parts[PARTS[key.casefold()]].append(entry)
    return parts
