"""Pictures that are added to a trained finding model. No network is trained, and TensorFlow is not needed."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from tck.base.progress import Progress
from tck.config import filled
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.locate.boxes import overlaps, with_room
from tck.locate.copies import with_copies
from tck.locate.cropping import Cropping
from tck.locate.false_finds import as_tracks, false_finds
from tck.locate.locator import Learned, Prepared
from tck.locate.material import cut_outs_by_class, material_of, others_in, teacher_for
from tck.locate.paste.sprite import Sprite
from tck.locate.paste.stage import Stage
from tck.locate.student.proposer import ONNX_FILE, Proposer
from tck.locate.student.readout import with_readout

TRIALS = 48  # pasted scenes, for each new class
TRIAL_SIZE = 96  # pixels, of the thing in them
PLAIN = 0.8  # the objectness of a thing that counts as found
ENOUGH = 0.75  # the share of trials, from which a readout would add more stray boxes than things
FALSE_FINDS = 200


def prepared_for(
    collection: Collection, rows: np.ndarray, held: Examples, learned: Learned, progress: Progress
) -> Prepared:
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
    cut_outs = cut_outs_by_class(tracks, collection)
    groups = [*cut_outs.values(), *by_class]
    if not (needs_cutting and groups):
        return Prepared({}, Examples.made(collection, tracks))
    stage = Stage(groups, material.scenes, config.finder.side)
    earlier = [held.names[cut[track[0]]][0] for track in runs(held.track[cut])]
    tracks = with_copies(tracks, collection, stage, config, progress, earlier)

    new = {name: pictures for name, pictures in cut_outs.items() if name not in held.classes}
    rng = np.random.default_rng(config.seed)
    missed = [pictures for pictures in new.values() if _share_found(stage, pictures, proposer, rng) < ENOUGH]
    if not missed:
        return Prepared({}, Examples.made(collection, tracks), list(new))
    stage = Stage(missed, material.scenes, config.finder.side)
    graph = with_readout(proposer.graph, stage, rng, progress)
    false = false_finds(stage, Proposer(graph), FALSE_FINDS, rng)
    backdrop = as_tracks(false, [track[0].origin for track in material.tracks], cropping)
    return Prepared({ONNX_FILE: graph}, Examples.made(collection, [*tracks, *backdrop]), list(new))


def _share_found(stage: Stage, cut_outs: Sequence[Picture], proposer: Proposer, rng: np.random.Generator) -> float:
    sprites = [*map(Sprite.of, evenly(cut_outs, TRIALS))]
    found = 0
    for sprite in islice(cycle(sprites), TRIALS):
        scene, box = stage.among_others(sprite, TRIAL_SIZE, rng)
        found += overlaps(with_room(box[None]), proposer(scene, PLAIN).boxes).max(initial=0) >= 0.5
    return found / TRIALS
