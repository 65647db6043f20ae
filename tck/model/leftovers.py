"""The copies of removed pictures that tck made outside a model's own files. They go once no undo can need them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tck.base.files import delete
from tck.data.cache import Cache
from tck.data.sources import ADDED, MOMENT, STAND_INS
from tck.errors import TckError
from tck.model.folder import read_manifest
from tck.model.model import Model

# In a studio's folder, and then among its notes.
NOTES = ".studio"
CACHE = "cache"
OUTLINES = "outlines"
CANDIDATE = "candidate"


def studio_of(model_folder: Path) -> Path | None:
    """A studio keeps its files in the model that it was opened on, or else keeps the model among its files."""
    folder = model_folder.resolve()
    roots = [folder / "studio", *([folder.parent] if folder.name == "model" else [])]
    return next((root for root in roots if (root / NOTES).is_dir()), None)


def added_files(model: Model) -> set[str]:
    """Those that a studio copied in for the pictures of this state, by their paths from its folder."""
    if (root := studio_of(model.folder)) is None:
        return set()
    sources = set(model.desk.waiting.source)
    if model.is_trained:
        sources |= set(model.collection.source)
        if (root / STAND_INS).is_dir():
            sources |= {f"{STAND_INS}/{key:x}.jpg" for key in model.collection.key.tolist()}
    clips = (moment["clip"] if (moment := MOMENT.fullmatch(source)) else source for source in sources)
    ends = (f"/{source}".replace("\\", "/").partition(f"/{ADDED}/")[2] for source in clips)
    return {f"{ADDED}/{end}" for end in ends if end}


def delete_added(model: Model, files: Iterable[str]) -> None:
    """Whatever a manifest says, nothing is deleted outside the studio's own copies, or that the model still uses."""
    if (root := studio_of(model.folder)) is None:
        return
    for file in (root / name for name in set(files) - added_files(model)):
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
    stale = [OUTLINES]
    with suppress(TckError):  # there is none
        stale += [CANDIDATE] if set(read_manifest(notes / CANDIDATE)["classes"]) - set(model.classes) else []
    for name in stale:
        delete(notes / f"{name}.json")
        delete(notes / name)
