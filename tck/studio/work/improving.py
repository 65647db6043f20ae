"""Improving: a copy of the model learns from what is waiting, and replaces the model only when the user says so."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from tck.base.files import delete
from tck.base.progress import Progress, counted
from tck.config import filled
from tck.data.inputs import File, shape_of
from tck.data.marks import Role
from tck.data.runs import evenly
from tck.errors import TckError, skipping
from tck.model import history, leftovers
from tck.model.model import Model, load_model
from tck.model.recogniser import Recogniser
from tck.project import training
from tck.studio.answers import answer, bounded, in_shares
from tck.studio.cameras.frames import of_zones, trained_zones
from tck.studio.originals import waiting_files
from tck.studio.pictures import still
from tck.studio.workspace import Values, Workspace, usable

FOLDER = leftovers.CANDIDATE
NOTE = f"{FOLDER}.json"
MOST_COMPARED = 60  # files that both models are shown
MOMENT = 0.5  # seconds into a clip; tck watch starts a kept one so long before its doubt


def improve(workspace: Workspace, progress: Progress) -> None:
    old = workspace.trained()
    files = usable(waiting_files(workspace), workspace.kind)
    footage = [file for file in files if file.role == Role.UNLABELLED]
    if not footage:
        raise TckError("There is nothing to learn from. Add photos or clips from the place of use.")
    delete(workspace.notes / NOTE)
    delete(folder := workspace.notes / FOLDER)
    history.create(copy_of(old, folder))
    zones = trained_zones(workspace)
    inputs = workspace.inputs(of_zones(workspace, files, zones) if zones else files, old.config["multi_label"])
    result = training.improve(load_model(folder), inputs, filled(old.settings), force=True, progress=progress)
    note = {
        **result,
        "from": old.in_this_format().learned,  # as it will be after any answer
        "id": uuid.uuid4().hex,
        "taken": [fingerprint(file) for file in files],
        "questions": [_question(workspace, each) for each in result["questions"]],
        "differences": _differences(workspace, footage, old, load_model(folder), progress),
    }
    workspace.write_note(NOTE, note)


def copy_of(model: Model, folder: Path) -> Model:
    """Its present state, ready to be saved there."""
    model = model.in_this_format()
    return Model(folder, model.manifest, {name: model.read(name) for name in model.manifest["files"]})


def fingerprint(file: File) -> str:
    """Of the file and of all that was said of it."""
    return ascii(file)


def _question(workspace: Workspace, asked: Values) -> Values:
    path = Path(asked["path"])
    objects = in_shares(asked["objects"], shape_of(path)) if "objects" in asked else {}
    said: Values = {key: asked[key] for key in ("time", "guess", "before", "zone") if key in asked}
    return {"source": workspace.relative(path), **said, **objects}


def _differences(
    workspace: Workspace, files: Sequence[File], old: Model, new: Model, progress: Progress
) -> list[Values]:
    """Pictures for which the two give other names. Neither is known to be right."""
    recognisers = [Recogniser.of(old), Recogniser.of(new)]
    chosen = evenly(files, MOST_COMPARED)
    found = []
    for file in counted(chosen, len(chosen), "Comparing answers", progress):
        time = MOMENT if file.is_clip else None
        with skipping(lambda _: None):  # it is shorter, or tck watch has deleted it to make room
            image = bounded(still(workspace.root / file.source, time))
            before, after = (_names(answer(recogniser, image)) for recogniser in recognisers)
            if before != after:
                found.append({"source": file.source, "time": time, "before": before, "after": after})
    return found


def _names(said: Values) -> list[str]:
    return sorted(thing["label"] or "unknown" for thing in said.get("objects", [said]))
