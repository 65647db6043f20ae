"""Pictures that are added to a trained finding model. No network is trained, and TensorFlow is not needed."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from tck.base.progress import Progress
from tck.config import filled
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.errors import Remedy, TckError
from tck.locate.boxes import overlaps, with_room
from tck.locate.copies import with_copies
from tck.locate.cropping import Cropping
from tck.locate.false_finds import FalseFind, as_tracks, false_finds
from tck.locate.locator import Learned, Prepared
from tck.locate.material import cut_outs_by_class, material_of, others_in, teacher_for
from tck.locate.paste.sprite import Sprite
from tck.locate.paste.stage import Stage
from tck.locate.student.proposer import ONNX_FILE, Proposer
from tck.locate.student.readout import with_readout

log = logging.getLogger(__name__)

TRIALS = 48  # pasted scenes, for each new class
TRIAL_SIZE = 96  # pixels, of the thing in them
FOUND = 0.8  # the objectness from which it counts
ENOUGH = 0.75  # the share of trials, from which a readout would add more stray boxes than things
FALSE_FINDS = 200
REMINDERS = 1600  # copies of the old classes together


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
    cut = _rows_of_cut_outs(held)
    labels = held.given[cut, 0]
    old = {held.classes[number]: list(held.picture[cut[labels == number]]) for number in np.unique(labels)}
    given = cut_outs_by_class(tracks, collection)
    if not (needs_cutting and (given or old)):
        return Prepared({}, Examples.made(collection, tracks))

    def stage_of(groups: Iterable[Sequence[Picture]]) -> Stage:
        return Stage([*groups], material.scenes, config.finder.side)

    stage = stage_of([*given.values(), *old.values()])
    earlier = [held.names[cut[track[0]]][0] for track in runs(held.track[cut])]
    tracks = with_copies(tracks, collection, stage, config, progress, earlier)

    rng = np.random.default_rng(config.seed)
    new = {name: cut_outs for name, cut_outs in given.items() if name not in old}
    files: dict[str, bytes] = {}
    if missed := _missed(new, stage, proposer, rng):
        files, false = _finding_too(missed[0], stage_of(new[name] for name in missed), proposer, rng, progress)
        tracks += as_tracks(false, held.origin[cut].tolist() or rows.tolist(), cropping)
    examples = Examples.made(collection, tracks)
    if not (new and config.gallery.relative):  # only the closed-form network has that, and can make room for a class
        return Prepared(files, examples)
    lacks_copies = old and held.is_stand_in.any()
    reminders = _reminders(stage_of(old.values()), proposer, cropping, rng) if lacks_copies else []
    return Prepared(files, examples, list(new), reminders)


def _rows_of_cut_outs(examples: Examples) -> np.ndarray:
    has_mask = np.array([picture.mask_length > 0 for picture in examples.picture], bool)
    return np.flatnonzero(has_mask & (examples.given[:, 0] >= 0))


def _finding_too(
    name: str, stage: Stage, proposer: Proposer, rng: np.random.Generator, progress: Progress
) -> tuple[dict[str, bytes], list[FalseFind]]:
    """The files of a finder that also finds the things of this `stage`, and what it then finds by mistake."""
    graph = with_readout(proposer.graph, stage, rng, progress)
    if not graph:
        log.warning(TckError(f"The model will often miss {name!r} until it is trained again.", Remedy.RETRAIN))
        return {}, []
    # A readout outlasts the removal of its class, so what refuses its false finds must too.
    false = [replace(find, origin=-1) for find in false_finds(stage, Proposer(graph), FALSE_FINDS, rng)]
    return {ONNX_FILE: graph}, false


def _missed(
    classes: Mapping[str, Sequence[Picture]], stage: Stage, proposer: Proposer, rng: np.random.Generator
) -> list[str]:
    """Those that the finder fails on too often."""

    def is_found(sprite: Sprite) -> bool:
        scene, box = stage.among_others(sprite, TRIAL_SIZE, rng)
        return bool(overlaps(with_room(box[None]), proposer(scene, FOUND).boxes).max(initial=0) >= 0.5)

    def share_found(cut_outs: Sequence[Picture]) -> float:
        return sum(map(is_found, islice(cycle(map(Sprite.of, evenly(cut_outs, TRIALS))), TRIALS))) / TRIALS

    return [name for name, cut_outs in classes.items() if share_found(cut_outs) < ENOUGH]


def _reminders(stage: Stage, proposer: Proposer, cropping: Cropping, rng: np.random.Generator) -> list[np.ndarray]:
    groups = islice(cycle(stage.sprites), REMINDERS)
    copies = [stage.copy_of(group[rng.integers(len(group))], cropping, rng) for group in groups]
    return copies + [cropping.small(find.image, find.box) for find in false_finds(stage, proposer, FALSE_FINDS, rng)]
