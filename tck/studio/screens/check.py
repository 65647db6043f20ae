"""Check: a random sample of the model's answers in its place of use, and what the user's marks on them show."""

import random
from pathlib import Path

import numpy as np

from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.inputs import File, shape_of
from tck.data.marks import Role
from tck.errors import TckError
from tck.formats.sample import MarkedAnswer, MarkedSample
from tck.project.calibrating import by_marks
from tck.project.checking import APART, check_of, marks_of, random_answers, vote_id, with_marks
from tck.studio.answers import in_shares
from tck.studio.cameras.frames import is_gathered, is_of_another_camera
from tck.studio.originals import is_there, waiting_files
from tck.studio.workspace import Values, Workspace

NOTE = "check.json"
DRAWN = 60  # answers at a time, from as many files at most


def _pool(workspace: Workspace) -> list[File]:
    """What was kept because the model was unsure of it is no random sample, and nor are frames a moment apart."""
    pool: dict[object, File] = {}
    for file in waiting_files(workspace):
        if file.role == Role.UNLABELLED and not file.source.endswith("-unsure.mp4"):
            stretch = (workspace.root / file.source).stat().st_mtime // APART if is_gathered(file.source) else None
            pool[stretch or file.source] = file
    return [file for file in pool.values() if not is_of_another_camera(workspace, file.source)]


def _sample(workspace: Workspace) -> Values:
    note = workspace.note(NOTE, {})
    return dict(note) if note.get("vote") == vote_id(workspace.trained()) else {"answers": [], "files": []}


def draw_sample(workspace: Workspace) -> None:
    model = workspace.trained()
    used = set(_sample(workspace)["files"])
    pool = _pool(workspace)
    random.shuffle(pool)
    files = sorted(pool, key=lambda file: file.source in used)[:DRAWN]
    if not files:
        raise TckError("There is nothing to draw from. Add photos or clips from the place of use.")
    given = gather(workspace.inputs(files), model.keeping, silent)
    records = random_answers(workspace.state(), given, DRAWN, "auto", silent)
    for record in records:
        path = Path(record.pop("path"))
        record |= in_shares([{"box": np.array(record["box"])}], shape_of(path))["objects"][0]
        record["source"] = workspace.relative(path)
    drawn = sorted(used | {file.source for file in files})
    workspace.write_note(NOTE, {"vote": vote_id(model), "answers": records, "files": drawn})


def check(workspace: Workspace, skipped: list[str] | None = None) -> Values:
    """The question does not say how sure the model was, which would sway the mark."""
    workspace.trained()
    marked = marks_of(workspace.state())
    passed = {*marked, *(skipped or ())}
    left = [each for each in _sample(workspace)["answers"] if each["id"] not in passed]
    asked = next((each for each in left if is_there(workspace, each["source"])), None)
    return {
        **check_of(marked),
        "marked": len(marked),
        "question": asked and {key: asked.get(key) for key in ("id", "source", "time", "guess", "box", "zone")},
        "left": len(left),
        "files": None if asked else len(_pool(workspace)),
    }


def mark(workspace: Workspace, answer: str, right: bool) -> None:
    asked = next((each for each in _sample(workspace)["answers"] if each["id"] == answer), None)
    if asked is None:
        raise TckError("The model has changed since it gave that answer. Draw a new sample.")
    new = {answer: MarkedAnswer(asked["evidence"], asked["named"], right)}
    action = f"mark {asked['guess']} as {'right' if right else 'wrong'}"
    workspace.change(action, lambda old: with_marks(old, marks_of(old) | new))


def fit_to_marks(workspace: Workspace) -> None:
    if not marks_of(workspace.state()):
        raise TckError("No answer of this model is marked. Mark some first.")
    name = Path("your marks")
    workspace.calibrate(name, lambda old: by_marks(old, MarkedSample(vote_id(old), {}), name))
