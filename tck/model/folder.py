"""The model folder on disk, which goes from one whole state to the next by a single rename.

A state is a manifest, which names each file with its SHA-256. The current state's files lie under their names;
those that only earlier states need lie in `store/` under their digests. No file is a pickle or holds a Lambda
layer, so opening a model runs no code.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tck.base.addresses import shown
from tck.base.files import cannot_write, clear_stale_drafts, move, replacing
from tck.errors import TckError, first_line

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
STORE = "store"
COLLECTION_FILE = "collection.npz"
EXAMPLES_FILE = "examples.npz"
VECTORS_FILE = "vectors.npz"
PROBES_FILE = "probes.npz"
HEAD_FILE = "head.npz"
DESK_FILE = "desk.json"  # only a model that a studio has worked on has it
SCENERY_FILE = "scenery.npz"  # only a finder of format 2 has it
NAME = re.compile(r"(store/|tensorboard/)?\w[\w.-]*")
DIGEST = re.compile(r"[0-9a-f]{64}")

Manifest = dict[str, Any]
UNTRAINED: Manifest = {"format_version": FORMAT_VERSION, "untrained": True, "classes": [], "files": {}}


def damaged(folder: Path, cause: str) -> TckError:
    return TckError(f"{folder}: is damaged or is not a tck model ({cause}). Restore it from a copy, or train again.")


def is_model(folder: Path) -> bool:
    """Whether `folder` is a model, even a damaged one, and so may be replaced."""
    signs = ("embedder.keras", "embedder.onnx", "gallery*.npz", DESK_FILE, f"{STORE}/{'[0-9a-f]' * 64}")
    return (folder / MANIFEST).is_file() and any(any(folder.glob(pattern)) for pattern in signs)


def is_untrained(folder: Path) -> bool:
    """Whether it holds only the desk of a studio that has not trained yet."""
    try:
        return "untrained" in read_manifest(folder)
    except TckError:
        return False


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def states(manifest: Manifest) -> list[Manifest]:
    earlier = (entry["before"] for entry in manifest.get("history", ()))
    return [manifest, *earlier, *(entry["after"] for entry in manifest.get("undone", ()))]


def read_manifest(folder: Path) -> Manifest:
    if folder.is_file():
        raise TckError(f"{folder}: is a file, and this needs the model's folder, which has its pictures.")
    if not folder.is_dir():
        raise TckError(f"{shown(folder)}: no such model. Make one with tck train.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if (version := int(manifest["format_version"])) > FORMAT_VERSION:
            raise TckError(
                f"{folder}: has format version {version}, newer than this tck's {FORMAT_VERSION}. Upgrade tck."
            )
        for state in states(manifest):
            for name, expected in state["files"].items():
                if not NAME.fullmatch(name) or not DIGEST.fullmatch(expected):
                    raise ValueError(f"{name!r} is no file of a model")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, f"{MANIFEST}: {first_line(error)}") from error
    return manifest


def read_file(folder: Path, manifest: Manifest, name: str) -> bytes:
    expected = manifest["files"][name]
    fault = "is missing"
    # Twice over, since an edit may be moving the file from one place to the other.
    for path in (folder / name, folder / STORE / expected) * 2:
        with contextlib.suppress(FileNotFoundError):
            if digest(content := path.read_bytes()) == expected:
                return content
            fault = "is not as it was saved"
    if not any(state["files"].get(name) == expected for state in states(read_manifest(folder))):
        raise TckError(f"{folder}: was changed while it was being read. Run the command again.")
    raise damaged(folder, f"{name} {fault}")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other command is changing the model. A killed command's lock goes with it."""
    from filelock import FileLock

    try:
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise cannot_write(folder, error) from error


def write_state(folder: Path, old: Manifest | None, new: Manifest, contents: Mapping[str, bytes]) -> None:
    """Makes `new` the folder's state. `contents` are those of its files that the folder may not hold yet."""
    store = folder / STORE
    held = old["files"] if old else {}
    store.mkdir(exist_ok=True)
    try:
        for name, content in contents.items():
            if name in new["files"] and held.get(name) != new["files"][name]:
                with replacing(store / new["files"][name]) as draft:
                    draft.write_bytes(content)
        for name, expected in held.items():
            if new["files"].get(name) != expected and (folder / name).exists():
                move(folder / name, store / expected)
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(json.dumps(new, indent=1) + "\n", encoding="utf-8")
    finally:
        if (folder / MANIFEST).exists():
            _tidy(folder)


@contextlib.contextmanager
def keeping_files(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Keeps a state's files for a long run, even if the state is undone or leaves the history meanwhile."""
    from tck.base.leases import lease

    try:
        with contextlib.ExitStack() as stack:
            with locked(folder):
                stack.enter_context(lease(folder, " ".join(manifest["files"].values())))
            yield
    finally:
        if (folder / STORE).is_dir():
            with locked(folder):
                _tidy(folder)


def _tidy(folder: Path) -> None:
    """Brings the current files out under their names, and deletes what no state and no run needs."""
    from tck.base.leases import leases_in

    manifest = read_manifest(folder)
    for name, expected in manifest["files"].items():
        if (folder / STORE / expected).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            move(folder / STORE / expected, folder / name)
    needed = {expected for state in states(manifest) for expected in state["files"].values()}
    needed |= {expected for needs in leases_in(folder) for expected in needs.split()}
    unneeded = (path for path in (folder / STORE).iterdir() if DIGEST.fullmatch(path.name) and path.name not in needed)
    for path in list(unneeded):
        path.unlink()
    for place in (folder, folder / STORE):
        clear_stale_drafts(place)
