"""The new model beside the old, its questions, and keeping one of the two."""

import dataclasses
from collections.abc import Sequence

from tck.data.inputs import File
from tck.data.marks import Role
from tck.errors import TckError
from tck.model.desk import files_in
from tck.model.folder import DESK_FILE
from tck.model.model import Model, load_model
from tck.review.comparison import table_of
from tck.review.judgement import judgement
from tck.studio.originals import is_there, waiting_files
from tck.studio.screens.gather import card, tiles_of
from tck.studio.wording import PERCENT
from tck.studio.work.improving import FOLDER, NOTE, copy_of, fingerprint
from tck.studio.workspace import Values, Workspace, usable

MOST_DIFFERENCES = 12


def _standing_note(workspace: Workspace) -> Values | None:
    """None once the model has changed."""
    note = _undecided_note(workspace)
    return note if note and note["from"] == workspace.trained().in_this_format().learned else None


def _undecided_note(workspace: Workspace) -> Values | None:
    """None once either model has been kept, or something that the new one learned from has been taken back."""
    if not (note := workspace.note(NOTE, None)):
        return None
    if workspace.state().desk.declined == _id_of(note):
        return None
    waiting = files_in(workspace.state().desk.waiting)
    asked = {each["source"] for each in note["questions"]}
    # A photo that has been answered for is no longer unlabelled, and is still what the new model learned from.
    as_given = [
        dataclasses.replace(file, role=Role.UNLABELLED, labels=(), marks=()) for file in waiting if file.source in asked
    ]
    return note if set(note["taken"]) <= {*map(fingerprint, [*waiting, *as_given])} else None


def _id_of(note: Values) -> str:
    return str(note.get("id", note["from"]))


def improvement(workspace: Workspace) -> Values:
    kept = card([tile for tile in tiles_of(workspace)["footage", None] if tile.source])
    shown = {"kept": kept, "folder": str(workspace.root / "kept"), "candidate": None}
    if not (note := _standing_note(workspace)):
        return shown | {"outdated": bool(_undecided_note(workspace))}
    waiting = usable(waiting_files(workspace), workspace.kind)
    said = {(file.source, file.time): file for file in waiting if file.role != Role.UNLABELLED}
    questions = []
    for asked in (each for each in note["questions"] if is_there(workspace, each["source"])):
        file = said.get((asked["source"], asked["time"]))
        questions.append({**asked, "answer": file and _answer(file, asked.get("zone"))})
    taken = set(note["taken"])
    candidate = {
        **{key: note[key] for key in ("before", "after", "worse", "fell", "compared_on", "pictures")},
        "table": table_of(note | {side: _with_outcomes(note[side]) for side in ("before", "after")}, PERCENT),
        **_verdict(note, _tally(questions), workspace.trained().classes),
        "questions": questions,
        "answers": _tally(questions),
        "differences": note["differences"][:MOST_DIFFERENCES],
        "unlearned": sum(fingerprint(file) not in taken for file in waiting),
    }
    return {**shown, "candidate": candidate}


def _answer(file: File, zone: str | None) -> Values | None:
    if zone:
        names = [mark.label for mark in file.marks if mark.zone == zone]
        return {"names": names} if names else None
    return {"names": file.labels, "objects": [{"label": mark.label, "box": mark.box} for mark in file.marks]}


def _verdict(note: Values, answers: Values, classes: Sequence[str]) -> Values:
    lost = f"it has {answers['after']} of your answers right, and the old one {answers['before']}"
    worse = [*note["worse"], *([lost] if answers["after"] < answers["before"] else [])]
    tone, verdict = judgement(note | {"worse": worse}, classes)
    return {"tone": tone, "verdict": verdict}


def _with_outcomes(figures: Values) -> Values:
    """A studio of format 3 noted only how many things got a name, and how many of those the right one."""
    named = figures.get("coverage") or 0
    right = named * (figures.get("accepted_accuracy") or 0)
    return {"right": right, "wrong": named - right, "unknown": 1 - named, **figures}


def _tally(questions: list[Values]) -> Values:
    """The answers are a test of both models, which have not learned them. Boxes are left out."""
    answered = [each for each in questions if each["answer"] and "before" in each and "objects" not in each]

    def right(side: str) -> int:
        return sum(each[side] == next(iter(each["answer"]["names"]), None) for each in answered)

    return {"count": len(answered), "before": right("before"), "after": right("guess")}


def keep_new(workspace: Workspace) -> None:
    """What it learned from leaves the desk in the same step."""
    if not (note := _standing_note(workspace)):
        raise TckError("The model or its pictures have changed since. Learn again.")
    taken = set(note["taken"])
    new = copy_of(load_model(workspace.notes / FOLDER), workspace.model_folder)

    def change(old: Model) -> Model:
        left = old.desk.changed(lambda file: None if fingerprint(file) in taken else file)
        return new.with_files({DESK_FILE: left.to_bytes()})

    workspace.change("keep the new model", change)


def keep_old(workspace: Workspace) -> None:
    """The answers stay on the desk, for the next training; and the new model stays, for Undo."""
    if note := _standing_note(workspace):
        workspace.change_desk("keep the old model", lambda desk: dataclasses.replace(desk, declined=_id_of(note)))
