"""Examples of pictures that are added to a trained finding model. Nothing is trained, and TensorFlow is not needed."""

import numpy as np

from tck.base.progress import Progress
from tck.config import filled
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.runs import runs
from tck.locate.copies import with_copies
from tck.locate.cropping import Cropping
from tck.locate.locator import Learned
from tck.locate.material import cut_outs_by_class, material_of, others_in, teacher_for
from tck.locate.paste.stage import Stage
from tck.locate.student.proposer import ONNX_FILE, Proposer


def examples_for(
    collection: Collection, rows: np.ndarray, held: Examples, learned: Learned, progress: Progress
) -> Examples:
    config = filled(learned.config)
    cropping = Cropping.of(learned.config)
    needs_cutting = collection.has_role(Role.THING, Role.SCENE, Role.OTHER)[rows].any()
    teacher = teacher_for(config) if needs_cutting else None
    material = material_of(collection, rows, cropping, teacher, progress)
    proposer = Proposer(learned.read(ONNX_FILE))
    tracks = [*material.tracks, *others_in(collection, rows, proposer, cropping, teacher, progress)]
    has_mask = np.array([picture.mask_length > 0 for picture in held.picture], bool)
    cut = np.flatnonzero(has_mask & (held.given[:, 0] >= 0))
    by_class = [list(held.picture[cut[held.given[cut, 0] == number]]) for number in np.unique(held.given[cut, 0])]
    groups = [*cut_outs_by_class(tracks, collection).values(), *by_class]
    if needs_cutting and groups:
        stage = Stage(groups, material.scenes, config.finder.side)
        earlier = [held.names[cut[track[0]]][0] for track in runs(held.track[cut])]
        tracks = with_copies(tracks, collection, stage, config, progress, earlier)
    return Examples.made(collection, tracks)
