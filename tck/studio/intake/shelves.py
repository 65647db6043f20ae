"""The shelves: where on the page, or in which folder, a file is put says what it is for."""

from pathlib import Path

from tck.data.inputs import File
from tck.data.marks import Mark, Role
from tck.errors import TckError
from tck.formats.names import class_name
from tck.media.paths import is_video
from tck.studio.workspace import Workspace

SHELVES = {
    "things": Role.THING,
    "test": Role.TEST,
    "footage": Role.UNLABELLED,
    "kept": Role.UNLABELLED,
    "empty": Role.EMPTY,
    "other": Role.OTHER,
}
LABELLED = ("things", "test")  # these have a folder a class
LONGEST_NAME = 200  # characters
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in shares of the picture."""


def shelved(workspace: Workspace, path: Path, shelf: str, name: str | None = None) -> File:
    source = workspace.relative(path)
    if shelf == "things" and name and means_other(name):
        return File(source, Role.OTHER, is_clip=is_video(path))
    if shelf == "test":
        return File(source, Role.TEST, marks=(Mark(name),), is_clip=is_video(path))
    return File(source, SHELVES[shelf], (name,) if name else (), is_clip=is_video(path))


def means_other(name: str) -> bool:
    return name.casefold() == "unknown"


def checked_box(box: tuple[float, ...]) -> tuple[float, ...]:
    if not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise TckError("That is not a box.")
    return box


def checked_name(name: str) -> str:
    name = class_name(name)
    if not name or len(name) > LONGEST_NAME or not name.replace("\u200d", "").isprintable():
        raise TckError("That name is empty, too long or not text. Give another.")
    if means_other(name):
        raise TckError(f"“{name}” is what the model says of all that is not yours. Put such things in Not one of mine.")
    return name
