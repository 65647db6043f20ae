"""The copies of removed pictures that tck made outside a model's own files. They go once no undo can need them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tck.base.files import delete
from tck.data.cache import Cache
from tck.data.sources import ADDED, MOMENT, STAND_INS
from tck.model.model import Model

# In a studio's folder, and then among its notes.
NOTES = ".studio"
CACHE = "cache"
OUTLINES = "outlines"
CANDIDATE = "candidate"
TEST_TABLE = "test.csv"


def studio_of(model_folder: Path) -> Path | None:
    """A studio keeps its files in the model that it was opened on, or else keeps the model among its files."""
    folder = model_folder.resolve()
    roots = [folder / "studio", *([folder.parent] if folder.name == "model" else [])]
    return next((root for root in roots if (root / NOTES).is_dir()), None)


def discarded_files(before: Model, after: Model) -> list[str]:
    """Of a studio's own copies, those whose pictures a change takes out, or paints over in part."""
    if (root := studio_of(before.folder)) is None:
        return []
    changed = {file for file, _ in _pictures_in(before) - _pictures_in(after)} - _as_added(after.desk.waiting.source)
    return sorted(file for file in changed if (root / file).is_file())


def unused_files(model: Model) -> list[str]:
    """Of a studio's own copies, those that have no picture in this state."""
    if (root := studio_of(model.folder)) is None:
        return []
    present = {file.relative_to(root).as_posix() for file in (root / ADDED).rglob("*")}
    return sorted(present - {file for file, _ in _pictures_in(model)})


def _pictures_in(model: Model) -> set[tuple[str, int]]:
    """The studio's copy that each came from, and for a photo that the model holds, its length there."""
    found = {(source, 0) for source in model.desk.waiting.source}
    if model.is_trained:
        held = model.collection
        for source, key, picture, is_frame in zip(held.source, held.key, held.picture, held.is_frame, strict=True):
            length = 0 if is_frame or MOMENT.fullmatch(source) else picture.length
            found |= {(source, length), (f"{STAND_INS}/{key:x}.jpg", length)}
    return {(file, length) for source, length in found for file in _as_added([source])}


def _as_added(sources: Iterable[str]) -> set[str]:
    """Each way in which these may be paths from a studio's folder to its own copies."""
    files = (moment["clip"] if (moment := MOMENT.fullmatch(source)) else source for source in set(sources))
    paths = (re.split(r"[/\\]", file) for file in files)
    return {"/".join(steps[at:]) for steps in paths for at, step in enumerate(steps) if step == ADDED}


def delete_added(model: Model, files: Iterable[str]) -> None:
    """Whatever a manifest says, nothing is deleted but the studio's own copies, or that is waiting to be trained on."""
    if (root := studio_of(model.folder)) is None:
        return
    for file in (root / name for name in set(files) - _as_added(model.desk.waiting.source)):
        if file.is_file() and file.resolve().is_relative_to(root / ADDED):
            delete(file)
            with suppress(OSError):  # a folder is named for its class, and goes with its last file
                for folder in file.parents[: len(file.relative_to(root / ADDED).parents) - 1]:
                    folder.rmdir()


def clear_caches(model: Model) -> None:
    """All that is in them can be made again."""
    Cache().clear()
    if (root := studio_of(model.folder)) is None:
        return
    notes = root / NOTES
    Cache(notes / CACHE).clear()
    stale = [OUTLINES, f"{OUTLINES}.json", TEST_TABLE]
    with suppress(OSError, ValueError):  # Improve has made no copy of the model
        if json.loads((notes / f"{CANDIDATE}.json").read_bytes())["from"] != model.learned:
            stale += [CANDIDATE, f"{CANDIDATE}.json"]
    for name in stale:
        delete(notes / name)
