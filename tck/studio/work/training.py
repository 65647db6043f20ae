"""Training: what is waiting on the desk goes into the model."""

import dataclasses
from collections.abc import Sequence

from tck.api.train import retrain_on, train_on
from tck.base.progress import Progress
from tck.config import Config
from tck.data.marks import Role
from tck.errors import TckError
from tck.model.desk import Desk, File, files_in, listed
from tck.studio.inputs import inputs_of
from tck.studio.kinds import kind_of
from tck.studio.originals import has_boxes, held_files, waiting_files
from tck.studio.workspace import Workspace


def train(workspace: Workspace, progress: Progress, kind: str) -> None:
    """A model of the other kind kept the wrong sort of pictures, so then all that it holds is read afresh."""
    model = workspace.model()
    goes_on = model is not None and kind_of(model).name == kind
    held = [] if goes_on else list(held_files(workspace))
    files = [*held, *waiting_files(workspace)]
    if kind == "name" and any(file.role == Role.SCENE for file in files):
        raise TckError("Some pictures have a box for each thing. Choose “Find several things”, or take them out.")
    taken = usable(files, kind)
    if model and goes_on:
        retrain_on(model, inputs_of(workspace, taken, model.config["multi_label"]), progress=progress)
    else:
        config = first_config(workspace, kind)
        inputs = inputs_of(workspace, taken, config.multi_label)
        train_on(inputs, workspace.model_folder, config, "The workspace", force=True, progress=progress)
    left_over = list(set(held) - set(taken))
    workspace.amend_desk(lambda desk: _without(desk, taken).with_files(left_over))


def first_config(workspace: Workspace, kind: str) -> Config:
    settings = workspace.root / "settings.toml"
    return Config.load(settings if settings.is_file() else None, find=kind == "find")


def usable(files: Sequence[File], kind: str) -> list[File]:
    """A model that names has no use for the empty scene or for boxes, which go on waiting."""
    if kind == "find":
        return list(files)
    return [file for file in files if file.role != Role.EMPTY and not has_boxes(file)]


def _without(desk: Desk, taken: Sequence[File]) -> Desk:
    """Whatever a command has called them since."""
    gone = {(file.source, file.time) for file in taken}
    left = [file for file in files_in(desk.waiting) if (file.source, file.time) not in gone]
    return dataclasses.replace(desk, waiting=listed(left))
