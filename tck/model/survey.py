"""New footage as a model sees it."""

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.examples import Examples
from tck.data.inputs import Inputs
from tck.data.marks import Role
from tck.errors import TckError
from tck.labels.spread import spread
from tck.model.model import Model
from tck.model.revise import embedding


def survey(model: Model, inputs: Inputs, device: Device, progress: Progress) -> tuple[Examples, np.ndarray]:
    """What the user labelled, then a sample of the footage with those labels spread over it; and their vectors."""
    if model.finds:
        raise TckError(f"{model.folder}: finds things, so it has no label for a whole frame. Drop --video.")
    footage = model.locator_kind.gather(inputs, model.config, progress)
    labelled = model.collection.take(model.collection.rows_of(Role.THING, Role.OTHER))
    both = Examples.whole(labelled.followed_by(footage.take(footage.sample_rows)))
    vectors = model.gallery.vectors_of(both, embedding(model, both, device, progress))
    return spread(both, vectors), vectors
