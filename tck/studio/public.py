"""The two routes that programs may rely on. Each gives what its command prints with --json."""

from typing import Any

import numpy as np

from tck.api.find import as_objects
from tck.api.predict import records_for
from tck.errors import TckError
from tck.media.images import read_image
from tck.model.answers import as_box
from tck.studio.answers import bounded
from tck.studio.workspace import Values, Workspace


def predict(workspace: Workspace, content: Any, top: int | None = None, threshold: float | None = None) -> Values:
    if top is not None and top < 1:
        raise TckError(f"top is {top}, but must be 1 or more.")
    recogniser = workspace.recogniser().at_threshold(threshold)
    records = records_for(recogniser, bounded(read_image(content, "The picture")), top)
    return {"path": None, "zones": records} if recogniser.zones else records[0]


def find(workspace: Workspace, content: Any, threshold: float | None = None) -> Values:
    recogniser = workspace.recogniser().at_threshold(threshold)
    image = read_image(content, "The picture")
    sides = np.array(image.shape[1::-1])
    image = bounded(image)
    scale = np.tile(sides / image.shape[1::-1], 2)
    objects = [{**each, "box": list(as_box(each["box"] * scale))} for each in as_objects(recogniser.find(image))]
    return {"path": None, "objects": objects}
