"""Training: what is waiting on the desk goes into the model."""

from tck.base.progress import Progress
from tck.config import Config, filled
from tck.data.marks import Role
from tck.errors import TckError
from tck.project import training
from tck.studio.originals import held_files, waiting_files
from tck.studio.workspace import Workspace, usable


def train(workspace: Workspace, progress: Progress, kind: str) -> None:
    """A model of the other kind kept the wrong sort of pictures, so then all that it holds is read afresh."""
    model = workspace.model()
    goes_on = model is not None and workspace.kind == kind
    held = [] if goes_on else list(held_files(workspace))
    files = [*held, *waiting_files(workspace)]
    if kind == "name" and any(file.role == Role.SCENE for file in files):
        raise TckError("Some pictures have a box for each thing. Choose “Find several things”, or take them out.")
    taken = usable(files, kind)
    if model and goes_on:
        training.retrain(
            model, workspace.inputs(taken, model.config["multi_label"]), filled(model.settings), progress=progress
        )
    else:
        config = first_config(workspace, kind)
        inputs = workspace.inputs(taken, config.multi_label)
        training.train(inputs, workspace.model_folder, config, "The workspace", force=True, progress=progress)
    left_over = list(set(held) - set(taken))
    workspace.amend_desk(lambda desk: desk.without_files(taken).with_files(left_over))


def first_config(workspace: Workspace, kind: str) -> Config:
    settings = workspace.root / "settings.toml"
    return Config.load(settings if settings.is_file() else None, find=kind == "find")
