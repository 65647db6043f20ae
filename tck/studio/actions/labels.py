"""Changes to one picture, track or moment."""

import dataclasses
from collections.abc import Callable

import numpy as np

from tck.data.inputs import File
from tck.data.marks import Mark, Marks, Role, labels_of, updated
from tck.errors import TckError
from tck.model.desk import Desk, files_in
from tck.model.model import Model
from tck.project import corrections
from tck.studio.intake.shelves import Box, checked_box, checked_name
from tck.studio.originals import held_files, is_there, zone_marks
from tck.studio.workspace import Workspace

GONE = "That picture is no longer here. It may have been changed in another tab."


def take_out(workspace: Workspace, track: int, whole_clip: bool = False, as_footage: bool = False) -> None:
    """Of a clip that is taken out `as_footage`, what the user has labelled stays."""

    def left(file: File) -> File | None:
        return file if as_footage and file.role != Role.UNLABELLED else None

    if _change_waiting(workspace, track, "take out a picture", left, removes=True):
        return
    held = workspace.trained().collection
    labelled = set(held.track[~held.has_role(Role.UNLABELLED)].tolist()) if as_footage else set()
    if not (tracks := set(_tracks(workspace, track, whole_clip)) - labelled):
        raise TckError(GONE)
    workspace.change("take out a picture", lambda old: corrections.drop_tracks(old, tracks), removes=True)


def _tracks(workspace: Workspace, track: int, whole_clip: bool) -> list[int]:
    held = workspace.trained().collection
    clips = held.clip[(held.track == track) & held.is_frame] if whole_clip else []
    return list({track, *held.track[np.isin(held.clip, clips)].tolist()})


def label(
    workspace: Workspace, track: int, name: str | None = None, nothing: bool = False, whole_clip: bool = False
) -> None:
    """With no name, it shows something that is not the user's, or `nothing`. A test picture that is named stays one."""
    name = None if name is None else checked_name(name)

    def labelled(file: File) -> File:
        if name is None:
            return dataclasses.replace(file, role=Role.OTHER, labels=(), marks=())
        if file.role == Role.TEST:
            return dataclasses.replace(file, marks=_test_marks(file.marks, name))
        return dataclasses.replace(file, role=Role.THING, labels=(name,))

    if _change_waiting(workspace, track, f"label as {name or 'not one of mine'}", labelled):
        return
    held = workspace.trained().collection
    tracks = _tracks(workspace, track, whole_clip)
    rows = np.flatnonzero(np.isin(held.track, tracks) & held.has_role(Role.TEST))
    if name is None:
        action = f"label as {'nothing there' if nothing else 'not one of mine'}"
        workspace.change(action, lambda old: corrections.refuse_track(old, tracks, is_backdrop=nothing))
    elif len(rows):
        workspace.change(f"label as {name}", _marking(rows, _test_marks(held.marks[rows[0]], name)))
    else:
        workspace.change(f"label as {name}", lambda old: corrections.label_track(old, tracks, name))


def confirm(workspace: Workspace, track: int) -> None:
    """A doubted photo's label is right; or the one that has spread to a doubted clip."""
    examples = workspace.trained().examples
    spread = examples.reached[(examples.track == track) & (examples.reached >= 0)]
    if len(spread):
        label(workspace, track, examples.classes[np.bincount(spread).argmax()])
    else:
        workspace.change("confirm a label", lambda old: corrections.confirm_track(old, track))


def _test_marks(marks: Marks, name: str) -> Marks:
    if any(mark.box for mark in marks):
        raise TckError("That picture has a box for each thing, so it takes no name of its own.")
    return (Mark(name),)


def _change_waiting(
    workspace: Workspace, track: int, action: str, change: Callable[[File], File | None], removes: bool = False
) -> bool:
    """False if the track is not on the desk. A clip's marked moments go with it."""
    waiting = workspace.state().desk.waiting
    chosen = waiting.track == track
    if not chosen.any():
        if not workspace.model():
            raise TckError(GONE)
        return False
    if waiting.is_frame[chosen].any():
        chosen = waiting.source == waiting.source[chosen][0]
    files = set(files_in(waiting.take(np.flatnonzero(chosen))))

    def changed(desk: Desk) -> Desk:
        named = tuple(dict.fromkeys([*desk.named, *desk.waiting.classes]))  # a class outlasts its last picture
        return dataclasses.replace(desk, named=named).changed(lambda file: change(file) if file in files else file)

    workspace.change_desk(action, changed, removes)
    return True


def point_at(workspace: Workspace, source: str, time: float | None = None, *, at: tuple[float, ...]) -> None:
    """Says where the thing is in a photo or in one moment of a clip: `at` a point, or in a box, in shares of it."""
    if len(at) not in (2, 4) or not all(0 <= share <= 1 for share in at):
        raise TckError("That is no place in the picture.")
    marks = (Mark(point=at) if len(at) == 2 else Mark(box=checked_box(at)),)
    waiting = [file for file in files_in(workspace.state().desk.waiting) if file.source == source]
    labels = next((file.labels for file in waiting if file.role == Role.THING), None)
    if labels and is_there(workspace, source):
        _put_waiting(workspace, "correct an outline", File(source, Role.THING, labels, marks, time=time))
        return
    rows = next((rows for file, rows in held_files(workspace, Role.THING).items() if file.source == source), None)
    if rows is None:
        raise TckError(GONE)
    gaps = np.nan_to_num(np.abs(workspace.trained().collection.time[rows] - (time or 0)))
    workspace.change("correct an outline", _marking(rows[[gaps.argmin()]], marks))


def name_moment(workspace: Workspace, source: str, time: float | None = None, name: str | None = None) -> None:
    """Answers a question about footage that is waiting."""
    if not is_there(workspace, source):
        raise TckError(GONE)
    labels = () if name is None else (checked_name(name),)
    answer = File(source, Role.THING if labels else Role.OTHER, labels, time=time)
    _put_waiting(workspace, f"label as {name or 'not one of mine'}", answer)


def box_moment(
    workspace: Workspace, source: str, things: list[tuple[str | None, Box]], time: float | None = None
) -> None:
    """Answers with a box for each thing in it. One with no name is not the user's, so neither a thing nor backdrop."""
    if not is_there(workspace, source):
        raise TckError(GONE)
    marks = tuple(Mark(None if name is None else checked_name(name), checked_box(box)) for name, box in things)
    answer = File(source, Role.SCENE if marks else Role.EMPTY, labels_of(marks), marks, time=time)
    _put_waiting(workspace, "correct a picture's boxes", answer)


def name_zone(workspace: Workspace, source: str, zone: str, name: str, time: float | None = None) -> None:
    """Says what state one zone of a frame is in. What was said of its other zones stands."""
    if not is_there(workspace, source):
        raise TckError(GONE)
    name = checked_name(name)
    said = zone_marks(workspace).get((source, time), ())
    marks = updated(said, (Mark(name, zone=zone),))
    _put_waiting(workspace, f"label {zone} as {name}", File(source, Role.SCENE, labels_of(marks), marks, time=time))


def _put_waiting(workspace: Workspace, action: str, new: File) -> None:
    workspace.change_desk(action, lambda desk: desk.with_restated(new))


def _marking(rows: np.ndarray, marks: Marks) -> Callable[[Model], Model]:
    """Nothing that the model has learned changes, until it is trained again."""

    def change(old: Model) -> Model:
        collection = old.collection
        for row in rows.tolist():
            collection = collection.with_marks(row, marks)
        return old.with_collection(collection)

    return change
