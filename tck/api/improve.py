"""`improve`: learning from the place of use, and keeping the result only if it is no worse."""

import dataclasses
import logging
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tck.api.given import inputs_for
from tck.api.suggest_scenes import scene_suggestions
from tck.api.train import relearning, with_threshold_set_meanwhile
from tck.base.files import PathLike, as_paths
from tck.base.progress import Progress, silent
from tck.data.collection import Collection
from tck.data.inputs import Inputs, class_names
from tck.data.marks import Role
from tck.data.runs import bounded_sample, evenly, runs
from tck.errors import TckError
from tck.labels.questions import tracks_to_ask
from tck.model import history
from tck.model.model import Model, load_model
from tck.review.comparison import Comparison

log = logging.getLogger(__name__)

QUESTIONS = 10
FEW = 0.05  # of the new pictures; labels reach about so many of quite other things by chance
# However long the footage, one run learns from no more than this, which bounds its time and memory.
MOST_FRAMES = 3000
MOST_TRACKS = 400  # so that each keeps enough frames to show how its thing varies
MOST_PHOTOS = 1000


def improve(
    model: PathLike,
    paths: PathLike | Iterable[PathLike],
    *,
    test: PathLike | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Learns from unlabelled photos and clips, and returns the object that `tck improve --json` prints.

    `test` adds labelled pictures to those that the model keeps to be compared on. `force` keeps even a worse model.
    """
    old = load_model(model)
    old.require_classes()
    if not (sources := as_paths(paths)):
        raise TckError("There is nothing to learn from. Give photos or clips from the place of use.")
    inputs = inputs_for(old.config, None, unlabelled=sources, test=test)
    if test is not None and set(class_names([*inputs.test, *inputs.test_scenes])).isdisjoint(old.classes):
        raise TckError(f"{test}: shows none of the model's classes. Name them as tck info does.")
    return improve_on(old, inputs, force=force, progress=progress)


def improve_on(old: Model, inputs: Inputs, *, force: bool = False, progress: Progress = silent) -> dict[str, Any]:
    """`improve`, for inputs that are resolved already."""
    if len(inputs.unlabelled) > MOST_PHOTOS:
        log.warning("Learning from %d of the %d photos, chosen evenly.", MOST_PHOTOS, len(inputs.unlabelled))
    inputs = dataclasses.replace(inputs, unlabelled=evenly(inputs.unlabelled, MOST_PHOTOS))
    with relearning(old, inputs, progress=progress) as run:
        given = _thinned(run.read())
        _warn_of_own_tests(old.collection, given)
        candidate = run.learned(run.after(old.collection, given), lacks=old.lacks)
        if candidate is None:
            raise TckError("tck improve runs on one machine. Unset TF_CONFIG.")
        comparison = Comparison.of(old, candidate, "auto", progress)
        assert comparison is not None
        comparison = comparison.with_threshold_carried().with_strictness_kept()
        recognised = _share_recognised(candidate, given)
        # Labelled pictures can show no gain, and with nothing recognised there is no other reason to expect one.
        is_idle = not comparison.exam.is_fair and not candidate.finds and recognised < FEW
        kept = force or not (comparison.worse or is_idle)
        questions = _questions(comparison.after.model, inputs, given, kept, progress)
        if kept:
            run.save(comparison.after.model, "improve", partial(with_threshold_set_meanwhile, old))
        else:
            run.abandon()
            _keep_tests(old.folder, given.take(given.rows_of(Role.TEST)))
        return {
            "kept": kept,
            **comparison.summary(),
            "pictures": int(given.has_role(Role.UNLABELLED).sum()),
            "recognised": recognised,
            "questions": questions,
        }


def _share_recognised(model: Model, given: Collection) -> float:
    """Of the things in the new pictures, those that have a label now."""
    keys = model.collection.key[model.examples.origin]
    is_new = np.isin(keys, given.key[given.has_role(Role.UNLABELLED)]) & ~model.examples.is_other
    return float(np.mean(model.examples.labels[is_new, 0] >= 0)) if is_new.any() else 0.0


def _thinned(given: Collection) -> Collection:
    is_footage = given.is_frame & given.has_role(Role.UNLABELLED)
    frames = np.flatnonzero(is_footage)
    if len(frames) <= MOST_FRAMES:
        return given
    log.warning("Learning from about %d of the %d frames, chosen evenly.", MOST_FRAMES, len(frames))
    frames = frames[np.concatenate(evenly(runs(given.track[frames]), MOST_TRACKS))]
    frames = frames[bounded_sample(given.track[frames], given.is_frame[frames], MOST_FRAMES)]
    return given.take(np.union1d(np.flatnonzero(~is_footage), frames))


def _warn_of_own_tests(held: Collection, given: Collection) -> None:
    tests = given.key[given.has_role(Role.TEST)]
    if labelled := np.isin(tests, held.key[held.has_role(Role.THING, Role.SCENE)]).sum():
        log.warning("%d of the test pictures are the model's own labelled ones, and do not count.", labelled)
    if unlabelled := np.isin(tests, given.key[given.has_role(Role.UNLABELLED)]).sum():
        log.warning("%d of the test pictures are learned from too, without labels, which flatters them.", unlabelled)


def _keep_tests(folder: Path, tests: Collection) -> None:
    def change(old: Model) -> Model:
        return old.with_contents(old.collection.merged(tests), old.gallery, old.head)

    if len(tests):
        history.edit(folder, "add test pictures", change)


def _questions(model: Model, inputs: Inputs, given: Collection, kept: bool, progress: Progress) -> list[dict[str, Any]]:
    """Each names a file and a moment in it. Only a model that is kept holds their tracks."""
    if model.finds:
        scenes = scene_suggestions(model, inputs, QUESTIONS, "auto", progress)
        return [{**scene, "track": None} for scene in scenes]
    examples = model.examples
    vectors = model.gallery.vectors
    sources = dict(zip(given.key.tolist(), given.source, strict=True))  # a picture held from before may have moved
    rows = np.flatnonzero(examples.is_open & np.isin(examples.key, given.key[given.has_role(Role.UNLABELLED)]))
    return [
        {
            "path": sources[int(examples.key[row])],
            "time": round(float(examples.time[row]), 3) if examples.is_frame[row] else None,
            "guess": model.classes[examples.reached[row]] if examples.reached[row] >= 0 else None,
            "track": int(examples.track[row]) if kept else None,
        }
        for row in islice(tracks_to_ask(examples, vectors, rows), QUESTIONS)
    ]
