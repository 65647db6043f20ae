"""From a Collection to a finder's files and the embedder's examples: cut out, paste, train, pseudo-label, copy."""

import logging

import numpy as np

from tck.data.examples import Examples
from tck.data.marks import Role
from tck.embedders.weights import imagenet_weights
from tck.errors import TckError
from tck.locate.copies import with_copies
from tck.locate.cropping import Cropping
from tck.locate.decoys import decoys
from tck.locate.false_finds import as_tracks, false_finds
from tck.locate.locator import Prepared
from tck.locate.material import cut_outs_by_class, is_pretrained, material_of, others_in, teacher_for
from tck.locate.paste.stage import Stage
from tck.locate.pseudo_labels.labeller import PseudoLabeller
from tck.locate.pseudo_labels.proposals import Proposals, proposals_in
from tck.locate.pseudo_labels.uses import dismissed_of, scenes_of, tracks_of
from tck.locate.student import train
from tck.locate.student.convert import finder_files, proposer_of
from tck.locate.student.proposer import ONNX_FILE, Proposer
from tck.training.lesson import LocatorLesson
from tck.training.pipeline import MakeBatch

log = logging.getLogger(__name__)

FALSE_FINDS = 500  # of the labelled and made-up scenes; and as many of the unlabelled ones


def fit(lesson: LocatorLesson) -> Prepared:
    collection = lesson.collection
    config = lesson.config
    progress = lesson.progress
    cropping = Cropping.of(config.model_dump())
    rng = np.random.default_rng(config.seed)
    every_row = np.arange(len(collection))

    teacher = teacher_for(config)
    material = material_of(collection, every_row, cropping, teacher, progress)
    cut_outs = cut_outs_by_class(material.tracks, collection)
    if not cut_outs:
        raise TckError("No picture is left that a thing can be cut out of. Add a photo of each thing alone.")
    stage = Stage(cut_outs.values(), material.scenes, config.finder.side)
    labeller = None
    if teacher and collection.has_role(Role.UNLABELLED).any():
        labeller = PseudoLabeller(collection, cut_outs, stage, teacher, config.seed, progress)
    elif (collection.has_role(Role.UNLABELLED) & ~collection.is_frame).any():
        log.warning("The unlabelled photos are kept, but only training with the teacher learns from them.")

    files, steps = _trained(lesson, stage, labeller)
    proposer = Proposer(files[ONNX_FILE])
    false = false_finds(stage, proposer, FALSE_FINDS, rng)
    if labeller:
        proposals = labeller.labelled(proposer)
        false += dismissed_of(proposals, collection, FALSE_FINDS)
        stage = stage.with_more(scenes_of(proposals, collection))
    else:  # things are still followed through any video, and the embedder spreads labels to them
        proposals = proposals_in(collection, proposer, progress)
    shown = [*material.tracks, *others_in(collection, every_row, proposer, cropping, teacher, progress)]
    tracks = with_copies(shown, collection, stage, config, progress)
    backdrop = as_tracks(false, [track[0].origin for track in material.tracks], cropping)
    made_up = decoys(stage, material.tracks[0][0].origin, cropping, rng) if is_pretrained(config) else []
    examples = Examples.made(collection, [*tracks, *tracks_of(proposals, collection, cropping), *backdrop, *made_up])
    decoy_keys = examples.key[len(examples) - sum(map(len, made_up)) :].tolist()
    return Prepared(files, examples, decoys=decoy_keys, steps=steps)


def _trained(lesson: LocatorLesson, stage: Stage, labeller: PseudoLabeller | None) -> tuple[dict[str, bytes], int]:
    """At each pause the unlabelled scenes get fresh pseudo-labels, and join those that the finder learns from."""
    config = lesson.config
    side = config.finder.side
    cropping = Cropping.of(config.model_dump())
    weights = imagenet_weights() if is_pretrained(config) else None
    loop = train.loop_for(lesson, weights, config.finder.rounds if labeller else 0)

    def relabel() -> None:
        assert labeller
        proposer = proposer_of(train.network_of(loop, weights), side, cropping)
        loop.state.arrays = vars(labeller.labelled(proposer))

    def batch_maker() -> MakeBatch:
        scenes = scenes_of(Proposals(**loop.state.arrays), lesson.collection) if loop.state.arrays else []
        return train.batch_maker(stage.with_more(scenes))

    loop.run(batch_maker, relabel)
    scene = stage.room(np.random.default_rng(config.seed))
    return finder_files(train.network_of(loop, weights), side, cropping, scene), loop.state.step
