"""Changes to when the model says "unknown"."""

import tck
from tck.api import correct as corrections
from tck.errors import TckError
from tck.studio.inputs import test_table
from tck.studio.originals import test_files
from tck.studio.workspace import Workspace


def set_threshold(workspace: Workspace, threshold: float) -> None:
    corrections.set_threshold(workspace.trained().folder, threshold)


def calibrate(workspace: Workspace) -> None:
    if not (files := test_files(workspace)):
        raise TckError("There are no test photos to set the threshold by. Add some first.")
    tck.calibrate(workspace.trained().folder, test_table(workspace, files))
