"""Changing a saved model: one command at a time, never into a state that does not open, and with a way back."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tck.base.files import PathLike, replacing
from tck.errors import TckError
from tck.model import leftovers
from tck.model.folder import (
    DESK_FILE,
    FORMAT_VERSION,
    UNTRAINED,
    Manifest,
    digest,
    is_model,
    is_untrained,
    keeping_files,
    locked,
    read_manifest,
    write_state,
)
from tck.model.model import Model, load_state, open_state, require_trained
from tck.training.curves import EVENTS_FILE

DEPTH = 10  # changes that can be taken back
STUDIO_DEPTH = 100  # the same, for a model with a desk: there each drop and each label is a change
CHECKED_AT_ONCE = 2  # files; each is held in memory meanwhile
Step = dict[str, Any]
"""An `action` and its `time`, with the state `before` it, or once it is undone, the state `after` it."""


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


def edit(
    path: PathLike, action: str, change: Callable[[Model], Model], untrained_too: bool = False, removes: bool = False
) -> Model:
    """Applies `change` to the model as it is once other commands have finished with it. A damaged one is refused.

    If it `removes` pictures, then tck's other copies of them are deleted when the change leaves the history.
    """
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
        entry: Step = {"action": action, "time": time, "before": _alone(old)}
        if removes:
            entry["files"] = leftovers.discarded_files(model, new)
            entry["removes_class"] = _class_names(new) < _class_names(model)
        return _write(old, new, [entry, *old.get("history", ())], _depth(new.manifest))


def forget(path: PathLike) -> int:
    """Empties the history, and returns how many changes it had."""
    folder = Path(path)
    read_manifest(folder)
    with locked(folder):
        old = _listing_its_log(folder, read_manifest(folder))
        check_files(model := open_state(folder, old))
        history = old.get("history", [])
        saved = _write(old, _checked(model.in_this_format()), history, 0)
        leftovers.delete_added(saved, leftovers.unused_files(saved))
        leftovers.clear_caches(saved)
        return len(history) + len(old.get("undone", ()))


def _write(old: Manifest, new: Model, history: list[Step], depth: int) -> Model:
    lineage = [*old.get("lineage", ()), old.get("state", "")]
    write_state(new.folder, old, {**_state(new), "lineage": lineage, "history": history[:depth]}, new.unsaved)
    saved = load_state(new.folder)
    for entry in history[depth:]:
        if entry.get("files"):
            leftovers.delete_added(saved, entry["files"])
        if entry.get("removes_class"):
            leftovers.clear_caches(saved)
    return saved


def _class_names(model: Model) -> set[str]:
    return {*model.classes, *model.desk.waiting.classes}


@contextmanager
def holding(model: Model) -> Iterator[None]:
    """Around long work on a model that other commands may change meanwhile."""
    with keeping_files(model.folder, model.manifest):
        check_files(model)
        yield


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
        step = {key: last[key] for key in last if key != "before"} | {"after": _alone(current)}
        _go_to(folder, current, last["before"], earlier, [step, *current.get("undone", ())])
        return last["action"]


def put_back(path: PathLike, untrained_too: bool = False) -> str:
    """Returns the action that is done again. Any change since it was undone has made that impossible."""
    folder = Path(path)
    read_manifest(folder)
    with locked(folder):
        current = read_manifest(folder)
        if not current.get("undone") or ("untrained" in current["undone"][0]["after"] and not untrained_too):
            raise TckError(f"{folder}: has nothing to redo. Only an undo that no change has followed can be redone.")
        first, *later = current["undone"]
        step = {key: first[key] for key in first if key != "after"} | {"before": _alone(current)}
        _go_to(folder, current, first["after"], [step, *current.get("history", ())], later)
        return first["action"]


def _go_to(folder: Path, current: Manifest, state: Manifest, history: list[Step], undone: list[Step]) -> None:
    check_files(_checked(open_state(folder, state)))
    write_state(folder, current, {**state, "history": history} | ({"undone": undone} if undone else {}), {})


def _alone(manifest: Manifest) -> Manifest:
    """Without the states before and after it."""
    return {key: value for key, value in manifest.items() if key not in ("history", "undone")}


def before_last(model: Model, action: str) -> Model | None:
    """The model as it was before its last change, if that was this `action`."""
    entries = model.manifest.get("history", ())
    return open_state(model.folder, entries[0]["before"]) if entries and entries[0]["action"] == action else None


def before_last_labels(model: Model) -> Model | None:
    """The model as it was before the last change to its labels, if its history reaches back so far."""
    states = (open_state(model.folder, entry["before"]) for entry in model.manifest.get("history", ()))
    return next((state for state in states if state.is_trained and state.taught != model.taught), None)


def check_files(model: Model) -> None:
    names = [name for name in model.manifest["files"] if name != EVENTS_FILE]  # people move logs away
    with ThreadPoolExecutor(CHECKED_AT_ONCE) as pool:
        list(pool.map(lambda name: len(model.read(name)), names))


def _depth(manifest: Manifest) -> int:
    return STUDIO_DEPTH if DESK_FILE in manifest["files"] else DEPTH


def _state(model: Model) -> Manifest:
    return {**_alone(model.manifest), "format_version": FORMAT_VERSION, "state": uuid.uuid4().hex[:8], "history": []}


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
