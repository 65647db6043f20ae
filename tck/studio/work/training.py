"""Training: what is waiting on the desk goes into the model."""

from tck.base.progress import Progress
from tck.config import changed, filled
from tck.data.marks import Role
from tck.errors import TckError
from tck.model.desk import Desk, files_in
from tck.project import training
from tck.studio.cameras.frames import of_zones, trained_zones, zone_map_of
from tck.studio.originals import held_files, waiting_files
from tck.studio.workspace import Workspace, usable


def train(workspace: Workspace, progress: Progress, kind: str) -> None:
    """A model of another kind, or of other zones, kept the wrong pictures, so then all that it holds is read afresh."""
    model = workspace.model()
    zones = zone_map_of(workspace) if kind == "states" else None
    if kind == "states" and not zones:
        raise TckError("States need zones. Draw one on States.")
    goes_on = model is not None and workspace.kind == kind and zones == trained_zones(workspace)
    held = [] if goes_on else list(held_files(workspace))
    files = [*held, *waiting_files(workspace)]
    if kind == "name" and any(file.role == Role.SCENE and file.has_boxes for file in files):
        raise TckError("Some pictures have a box for each thing. Choose “Find several things”, or take them out.")
    taken = usable(files, kind)
    given = of_zones(workspace, taken, zones) if zones else taken
    if model and goes_on:
        training.retrain(
            model, workspace.inputs(given, model.config["multi_label"]), filled(model.settings), progress=progress
        )
    else:
        config = changed(workspace.first_config(kind), {"zones": zones.stored()} if zones else {})
        inputs = workspace.inputs(given, config.multi_label)
        training.train(inputs, workspace.model_folder, config, "The workspace", force=True, progress=progress)
    left_over = list(set(held) - set(taken))

    def cleared(desk: Desk) -> Desk:
        """A scene that has been corrected on Try meanwhile goes on waiting."""
        waiting = set(files_in(desk.waiting))
        done = [file for file in taken if file.role != Role.SCENE or file in waiting]
        return desk.without_files(done).with_files(left_over)

    workspace.amend_desk(cleared)
