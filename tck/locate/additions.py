"""Examples of pictures that are added to a trained finding model. Nothing is trained, and TensorFlow is not needed."""

import numpy as np

from tck.base.progress import Progress
from tck.config import Config
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.locate.copies import with_copies
from tck.locate.locator import Learned
from tck.locate.material import cut_outs_by_class, material_of, others_in, teacher_for
from tck.locate.paste.stage import Stage
from tck.locate.student.proposer import ONNX_FILE, Proposer


def examples_for(collection: Collection, rows: np.ndarray, learned: Learned, progress: Progress) -> Examples:
    config = Config.model_validate(learned.config)
    needs_cutting = collection.has_role(Role.THING, Role.SCENE, Role.OTHER)[rows].any()
    teacher = teacher_for(config) if needs_cutting else None
    material = material_of(collection, rows, teacher, progress)
    tracks = [*material.tracks, *others_in(collection, rows, Proposer(learned.read(ONNX_FILE)), teacher, progress)]
    groups = [*cut_outs_by_class(tracks, collection).values(), *_cut_outs_in(learned.examples)]
    if needs_cutting and groups:
        assert config.size is not None
        stage = Stage(groups, material.scenes, config.finder.side)
        tracks = with_copies(tracks, collection, stage, config.size, config.seed, progress)
    return Examples.made(collection, tracks)


def _cut_outs_in(examples: Examples) -> list[list[Picture]]:
    is_cut_out = np.array([picture.mask_length > 0 for picture in examples.picture], bool)
    groups = [examples.picture[is_cut_out & (examples.given[:, 0] == at)] for at in range(len(examples.classes))]
    return [list(group) for group in groups if len(group)]
