"""What is to be said of the training that stands, which need not be the last that ran."""

import numpy as np

from tck.api.info import describe
from tck.studio.workspace import Values, Workspace
from tck.training.curves import TABLE_FILE, read_curves

LOSSES = {"supervised": "label loss", "coherence": "coherence loss"}  # by their columns
MOST_POINTS = 100  # of a curve


def training(workspace: Workspace) -> Values:
    model = workspace.trained()
    facts = describe(model, "")
    table = read_curves(model.read(TABLE_FILE))
    curves = {}
    for column, name in LOSSES.items() if table else ():
        rows = np.flatnonzero(np.isfinite(table[column]))
        rows = rows[:: len(rows) // MOST_POINTS + 1]
        if table[column][rows].any():
            curves[name] = np.column_stack([table["step"][rows] / table["step"][-1], table[column][rows]]).tolist()
    return {
        **{key: facts[key] for key in ("frames", "labelled_frames")},
        "curves": curves,
        "lineage": workspace.state().lineage,
    }
