"""What the studio changes: files and the model together, noted in a journal so that one undo takes back both."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import tck
from tck.api import correct as corrections
from tck.base.files import replacing
from tck.errors import TckError
from tck.formats.names import class_name
from tck.media.given import as_rgb
from tck.media.paths import entries_in
from tck.model.history import DEPTH
from tck.studio.workspace import MARKER, TEST, THINGS, Workspace, safe, token

JOURNAL = "journal.json"
Moves = Sequence[tuple[Path, Path]]


def new_class(workspace: Workspace, name: str) -> None:
    (folder := workspace.folder_of(THINGS, name)).mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    (workspace.notes / "touched").touch()


def rename(workspace: Workspace, old: str, new: str) -> None:
    """Onto a class that exists, it merges the two."""
    if (new := _checked(new)) == old:
        return
    moves = [
        move for shelf in (THINGS, TEST) for move in _moving(workspace, shelf, old, workspace.folder_of(shelf, new))
    ]
    _act(workspace, f"rename {old} to {new}", moves, _if_known(workspace, old, tck.rename, new))


def remove(workspace: Workspace, name: str) -> None:
    moves = [move for shelf in (THINGS, TEST) for move in _moving(workspace, shelf, name, _bin(workspace))]
    _act(workspace, f"remove {name}", moves, _if_known(workspace, name, tck.remove))


def remove_file(workspace: Workspace, file: str) -> None:
    """The model forgets it too, if it had taken it in as a photo or a labelled clip."""
    path = workspace.file(file)
    model = workspace.model()
    own: set[int] = set()
    if model:
        held = model.collection
        label = [name for name, folder in workspace.classes().items() if folder in path.parents]
        rows = (row for row, names in enumerate(held.names) if set(names) & set(label) and _is(held.source[row], path))
        own = {int(held.track[row]) for row in rows}
    edit = (lambda: corrections.drop_tracks(workspace.model_folder, own)) if own else None
    _act(workspace, f"take out {path.name}", [(path, _bin(workspace) / path.name)], edit)


def remove_track(workspace: Workspace, track: int) -> None:
    moves = [(file, _bin(workspace) / file.name) for file in _file_behind(workspace, track)]
    _act(workspace, "take out a picture", moves, lambda: corrections.drop_tracks(workspace.model_folder, [track]))


def label_track(workspace: Workspace, track: int, name: str) -> None:
    folder = workspace.folder_of(THINGS, name := _checked(name))
    moves = [(file, folder / file.name) for file in _file_behind(workspace, track) if file.parent != folder]
    _act(workspace, f"label as {name}", moves, lambda: corrections.label_track(workspace.model_folder, track, name))


def correct(workspace: Workspace, content: bytes, name: str, box: Sequence[float] | None) -> None:
    """A whole picture is kept as one of the class's photos; one with several things in it is not."""
    image = as_rgb(content)
    folder = workspace.folder_of(THINGS, name := _checked(name))
    if workspace.trained().finds != (box is not None):
        raise TckError("The model has changed its kind. Reload the page.")
    kept = folder / f"correction-{hashlib.sha256(content).hexdigest()[:8]}.jpg"
    moves = []
    if box is None:
        with replacing(photo := _bin(workspace) / kept.name) as draft:
            Image.fromarray(image).save(draft, quality=95)
        earlier = [file for file in workspace.root.glob(f"{THINGS}/*/{kept.name}")]
        moves = [*((file, _bin(workspace) / file.name) for file in earlier), (photo, kept)]
    with workspace.lock:
        _act(
            workspace,
            f"correct an answer to {name}",
            moves,
            lambda: corrections.correct(workspace.model_folder, image, name, str(kept), box),
        )
        workspace.mark_taken([token(kept)] if moves else [])


def set_threshold(workspace: Workspace, threshold: float) -> None:
    _act(workspace, "set the threshold", [], lambda: corrections.set_threshold(workspace.model_folder, threshold))


def calibrate(workspace: Workspace) -> None:
    if (table := workspace.table("calibrate.csv", workspace.labelled(TEST))) is None:
        raise TckError("There are no test photos to set the threshold by. Add some first.")
    _act(workspace, "calibrate", [], lambda: tck.calibrate(workspace.model_folder, table))


def undoable(workspace: Workspace) -> str | None:
    """What `undo` would take back."""
    if entry := _last_entry(workspace):
        return entry["action"]
    history = model.manifest.get("history") if (model := workspace.model()) else None
    return history[0]["action"].replace("train --force", "training").replace("retrain", "training") if history else None


def undo(workspace: Workspace) -> None:
    with workspace.lock:
        entry = _last_entry(workspace)
        if entry is None or entry["edited"]:
            tck.undo(workspace.trained().folder)
        if entry:
            _move(
                [(workspace.root / target, workspace.root / source) for source, target in reversed(entry["moves"])],
                workspace,
            )
            workspace.write_note(JOURNAL, [each for each in _journal(workspace) if each != entry])


def _journal(workspace: Workspace) -> list[dict]:
    """Without the entries whose changes a command has taken back."""
    standing = set(workspace.lineage)
    return [entry for entry in workspace.note(JOURNAL, []) if entry["revision"] in standing]


def _last_entry(workspace: Workspace) -> dict | None:
    """None if training or a command has changed the model since."""
    journal = _journal(workspace)
    return journal[-1] if journal and journal[-1]["revision"] == workspace.revision else None


def _act(workspace: Workspace, action: str, moves: Moves, edit: Callable[[], object] | None) -> None:
    with workspace.lock:
        journal = _journal(workspace)
        if edit:
            edit()
        moved = [[*map(workspace.relative, move)] for move in _move(moves, workspace)]
        entry = {
            "action": action,
            "moves": moved,
            "edited": bool(edit),
            "revision": workspace.revision,
            "id": uuid.uuid4().hex,
        }
        workspace.write_note(JOURNAL, [*journal, entry][-DEPTH:])


def _move(moves: Moves, workspace: Workspace) -> list[tuple[Path, Path]]:
    """Never over another file. A class's folder goes with its last file."""
    done = []
    for source, target in (move for move in moves if move[0].exists()):
        while target.exists() and target.name != MARKER:
            target = target.parent / "more" / target.name
        workspace.inside(target).parent.mkdir(parents=True, exist_ok=True)
        done.append((source, source.replace(target)))
        if not any(source.parent.iterdir()):
            source.parent.rmdir()
    return done


def _moving(workspace: Workspace, shelf: str, name: str, target: Path) -> Moves:
    folder = workspace.classes(shelf).get(name)
    return [(file, target / file.name) for file in (*entries_in(folder), folder / MARKER)] if folder else []


def _bin(workspace: Workspace) -> Path:
    return workspace.root / "removed" / uuid.uuid4().hex[:8]


def _checked(name: str) -> str:
    safe(name := class_name(name))
    return name


def _if_known(workspace: Workspace, name: str, edit: Callable, *arguments: str) -> Callable[[], object] | None:
    model = workspace.model()
    return (lambda: edit(workspace.model_folder, name, *arguments)) if model and name in model.classes else None


def _is(source: str, file: Path) -> bool:
    """Whether the model's note of where a picture came from means this file, which may have changed class since."""
    return source == str(file) or (
        source.endswith(file.name) and Path(source).name == file.name and not Path(source).exists()
    )


def _file_behind(workspace: Workspace, track: int) -> Iterable[Path]:
    """The labelled file that is this track and no more."""
    collection = workspace.trained().collection
    sources = set(collection.source[collection.track == track])
    if len(sources) != 1 or len(set(collection.track[collection.source == (source := sources.pop())])) > 1:
        return []
    names = collection.names[int(np.argmax(collection.track == track))]
    files = (folder / Path(source).name for name, folder in workspace.classes().items() if name in names)
    return [file for file in files if file.is_file() and _is(source, file)][:1]
