"""Changing a saved model: one command at a time, never into a state that does not open, and with a way back."""

import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from tck.base.files import PathLike, replacing
from tck.errors import TckError
from tck.model.folder import (
    DESK_FILE,
    FORMAT_VERSION,
    UNTRAINED,
    Manifest,
    digest,
    is_model,
    is_untrained,
    locked,
    read_manifest,
    write_state,
)
from tck.model.model import Model, load_state, open_state, require_trained
from tck.training.curves import EVENTS_FILE

DEPTH = 10  # changes that can be taken back
STUDIO_DEPTH = 100  # the same, for a model with a desk: there each drop and each label is a change
CHECKED_AT_ONCE = 2  # files; each is held in memory meanwhile


def create(model: Model) -> None:
    """Saves the model in a folder of its own, in place of any damaged one. Other files there stay."""
    if is_untrained(model.folder):
        edit(model.folder, "train", lambda _: model, untrained_too=True)
        return
    if is_model(model.folder):
        with locked(model.folder):
            write_state(model.folder, None, _state(_checked(model)), model.unsaved)
        return
    with replacing(model.folder) as draft:
        draft.mkdir()
        write_state(draft, None, _state(_checked(model)), model.unsaved)


def edit(path: PathLike, action: str, change: Callable[[Model], Model], untrained_too: bool = False) -> Model:
    """Applies `change` to the model as it is once other commands have finished with it. A damaged one is refused."""
    folder = Path(path)
    read_manifest(folder)
    with locked(folder):
        old = _listing_its_log(folder, read_manifest(folder))
        model = open_state(folder, old)
        check_files(model if untrained_too else require_trained(model))
        new = change(model).in_this_format()
        if model.has_desk and not new.has_desk:  # training makes a whole new state
            new = new.with_files({DESK_FILE: model.read(DESK_FILE)})
        new = _checked(new)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        entry = {"action": action, "time": time, "before": {key: old[key] for key in old if key != "history"}}
        history = [entry, *old.get("history", ())][: _depth(new.manifest)]
        lineage = [*old.get("lineage", ()), old.get("state", "")]
        write_state(folder, old, {**_state(new), "lineage": lineage, "history": history}, new.unsaved)
        return load_state(folder)


def amend_desk(folder: Path, change: Callable[[Model], bytes | None]) -> None:
    """Gives the present state another desk, or none, with no step to undo. Where there is no model, it starts one."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        old = read_manifest(folder) if is_model(folder) else None
        state = old or UNTRAINED
        desk = change(open_state(folder, state))
        contents = {} if desk is None else {DESK_FILE: desk}
        files = {name: value for name, value in state["files"].items() if name != DESK_FILE}
        files |= {name: digest(content) for name, content in contents.items()}
        write_state(folder, old, {**state, "files": files}, contents)


def take_back(path: PathLike, untrained_too: bool = False) -> str:
    """Returns the action that is undone."""
    folder = Path(path)
    read_manifest(folder)
    with locked(folder):
        current = read_manifest(folder)
        if not current.get("history") or ("untrained" in current["history"][0]["before"] and not untrained_too):
            raise TckError(f"{folder}: has nothing to undo. A model remembers its last {_depth(current)} changes.")
        last, *earlier = current["history"]
        check_files(_checked(open_state(folder, last["before"])))
        write_state(folder, current, {**last["before"], "history": earlier}, {})
        return last["action"]


def check_files(model: Model) -> None:
    names = [name for name in model.manifest["files"] if name != EVENTS_FILE]  # people move logs away
    with ThreadPoolExecutor(CHECKED_AT_ONCE) as pool:
        list(pool.map(lambda name: len(model.read(name)), names))


def _depth(manifest: Manifest) -> int:
    return STUDIO_DEPTH if DESK_FILE in manifest["files"] else DEPTH


def _state(model: Model) -> Manifest:
    return {**model.manifest, "format_version": FORMAT_VERSION, "state": uuid.uuid4().hex[:8], "history": []}


def _checked(model: Model) -> Model:
    """Reads the state back as a later command would, before it can become the folder's."""
    fresh = Model(model.folder, model.manifest, model.unsaved)
    if fresh.is_trained:
        _ = fresh.head, fresh.gallery
    return fresh


def _listing_its_log(folder: Path, manifest: Manifest) -> Manifest:
    """Format 1 left the TensorBoard log out of its manifest, so a new one would overwrite it for good."""
    if EVENTS_FILE in manifest["files"] or not (folder / EVENTS_FILE).is_file():
        return manifest
    return {**manifest, "files": {**manifest["files"], EVENTS_FILE: digest((folder / EVENTS_FILE).read_bytes())}}
