"""The parts that a data set is split into, and telling them from the names of files and folders."""

import re
from pathlib import PurePath
from typing import Literal

Part = Literal["train", "val", "test"]
PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "val", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# For each part, those that can serve as it, in order of preference.
STAND_INS: dict[Part, list[Part]] = {"train": ["train"], "val": ["val", "test"], "test": ["test", "val"]}
# Words by which tools name the folders of a data set. Nobody calls a class by these alone.
LAYOUT_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages", "data", "dataset", "set", "obj", "v"),  # v as in train_v2
    *("label", "labels", "annotation", "annotations"),
}


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", name.casefold()))


def part_of_file(file: PurePath) -> Part | None:
    """As in `instances_val2017.json` or `birds-train.csv`. A name with both, as `trainval`, is for training."""
    words = _words(file.stem.casefold().replace("trainval", "train"))
    return next((part for word, part in PARTS.items() if word in words), None)


def part_of_folder(folder: PurePath) -> Part | None:
    """By the innermost name that says so, as `val2017` or `obj_train_data` do, and `test_tube` does not."""
    for name in reversed(folder.parts):
        words = _words(name) - LAYOUT_WORDS
        if len(words) == 1 and (part := PARTS.get(words.pop())):
            return part
    return None


def is_layout_name(name: str) -> bool:
    words = _words(name)
    return bool(words) and words <= LAYOUT_WORDS | PARTS.keys()
