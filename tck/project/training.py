"""Training, training again, and improving: check all that is quick to check, read the media, and learn."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.files import PathLike, check_writable
from tck.base.progress import Progress, silent
from tck.config import Config, changed
from tck.data.cache import trimming
from tck.data.collection import Collection
from tck.data.inputs import Inputs
from tck.data.marks import Role
from tck.data.runs import bounded_sample, evenly, runs
from tck.errors import TckError
from tck.locate import locator_class
from tck.model import history
from tck.model.folder import MANIFEST, is_model, is_untrained
from tck.model.learn import Run
from tck.model.model import Model
from tck.project.asking import questions
from tck.project.cautions import judged, last_improvement, warn_of_near_misses
from tck.review.comparison import Comparison

log = logging.getLogger(__name__)
QUESTIONS = 10
FEW = 0.05  # of the things in the new pictures; labels reach about so many of quite other things by chance
# However long the footage, one improvement learns from no more than this, which bounds its time and memory.
MOST_FRAMES = 3000
MOST_TRACKS = 400  # so that each keeps enough frames to show how its thing varies
MOST_PHOTOS = 1000


def train(
    inputs: Inputs,
    target: Path,
    config: Config,
    labelled: PathLike | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> bool:
    """False on a worker that is not the chief. `labelled` is what a message calls the inputs."""
    _check_request(labelled, inputs, config)
    _check_target(target, force)
    run = Run(target, config, inputs, resume, progress)
    with trimming():
        if model := run.learned(run.read()):
            run.save(model, "train --force")
    return model is not None


def retrain(
    old: Model, inputs: Inputs, config: Config, resume: bool = False, progress: Progress = silent
) -> dict[str, Any] | None:
    """Gives what it `moved`, and the `last_improvement` as the new labels judge it; None unless on the chief."""
    with _relearning(old, inputs, config, resume, progress) as run:
        given = run.read()
        if (model := run.learned(run.after(old.collection, given), lacks=old.lacks)) is None:
            return None
        answered = last_improvement(old, given, "auto", progress)
        comparison = Comparison.of(old, model, "auto", progress)
        comparison = comparison and comparison.with_threshold_carried()
        run.save(comparison.new if comparison else model, "retrain", partial(_with_threshold_set_meanwhile, old))
        return {"moved": judged(comparison), "last_improvement": answered}


def improve(old: Model, inputs: Inputs, config: Config, force: bool, progress: Progress) -> dict[str, Any]:
    with _relearning(old, _with_fewer_photos(inputs), config, False, progress) as run:
        given = _thinned(run.read())
        _warn_of_own_tests(old.collection, given)
        candidate = run.learned(run.after(old.collection, given), lacks=old.lacks)
        if candidate is None:
            raise TckError("Improving runs on one machine. Unset TF_CONFIG.")
        comparison = Comparison.of(old, candidate, "auto", progress)
        assert comparison is not None
        comparison = comparison.with_threshold_carried()
        recognised = _share_recognised(candidate, given)
        # Labelled pictures can show no gain, so with nothing learned from the new ones there is no reason for one.
        is_idle = not comparison.is_fair and recognised < FEW and not _learned_backdrop(candidate, given)
        kept = force or not (comparison.worse or is_idle)
        asked = questions(comparison.new, given, QUESTIONS, "auto", progress, rival=old)
        if kept:
            run.save(comparison.new, "improve", partial(_with_threshold_set_meanwhile, old))
        else:
            run.abandon()
            _keep_tests(old.folder, given.take(given.rows_of(Role.TEST)))
        return {
            "kept": kept,
            **comparison.summary(),
            "pictures": len(given.rows_of(Role.UNLABELLED)),
            "recognised": recognised,
            "questions": asked if kept else [{**each, "track": None} for each in asked],
        }


@contextmanager
def _relearning(old: Model, inputs: Inputs, config: Config, resume: bool, progress: Progress) -> Iterator[Run]:
    check_writable(old.folder / MANIFEST)
    with history.holding(old), trimming():
        warn_of_near_misses(old.classes, inputs.classes)
        if old.lacks:
            log.warning("%s: %s.", old.folder, old.lacks)
        if old.manifest["embedder"] == "finetuned":
            log.warning("%s: its network, finetuned, is no longer trained, so the default takes its place.", old.folder)
        if old.collection.has_role(Role.REGION).any() and old.config.get("framing") != "box":
            # Its corrections are squares with no box, which cannot be cropped again.
            config = changed(config, {"framing": old.config.get("framing", "whole"), "size": old.config["size"]})
        yield Run(old.folder, config, inputs, resume, progress, before=old.collection)


def _with_threshold_set_meanwhile(old: Model, now: Model, new: Model) -> Model:
    """The user may have calibrated `old` while `new` was training."""
    if now.head.calibrator == old.head.calibrator:
        return new
    comparison = Comparison.of(now, new, "auto", silent)
    return comparison.with_threshold_carried().new if comparison else new


def _check_request(labelled: PathLike | None, inputs: Inputs, config: Config) -> None:
    locator = locator_class(config.model_dump())
    if not inputs.classes and not inputs.has_video:
        raise TckError("There is nothing to train on. Give labelled photos, video, or both.")
    if not inputs.classes and locator.finds:
        raise TckError("Finding needs labelled photos or clips of each thing alone. Give some.")
    if 0 < len(inputs.classes) < locator.fewest_classes:
        raise TckError(
            f"{labelled}: has only one class, {inputs.classes[0]!r}. tck tells things apart, and cannot find flaws "
            "from good examples alone. Add a class for each thing, or flaw, that it must be told from."
        )
    if not inputs.classes and (config.scale or config.gallery.classifier == "softmax"):
        raise TckError("SCaLE and the paper's softmax both need labels. Give labelled photos too.")
    files = inputs.having(Role.THING, Role.SCENE)
    if config.scale and not inputs.has_video and not any(file.is_clip or file.time is not None for file in files):
        from tck.scale.cascade import check_neighbours

        check_neighbours(config.cascade.layers, sum(len(file.marks) or 1 for file in files))


def _check_target(target: Path, force: bool) -> None:
    check_writable(target)
    if is_model(target):
        if not force and not is_untrained(target):
            raise TckError(f"{target}: a model is already there. Add --force to replace it, or use tck retrain.")
    elif target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise TckError(f"{target}: exists and is not a tck model, so it is never replaced. Choose another name.")


def _with_fewer_photos(inputs: Inputs) -> Inputs:
    photos = [file for file in inputs.having(Role.UNLABELLED) if not file.is_clip]
    if left_out := set(photos) - set(evenly(photos, MOST_PHOTOS)):
        log.warning("Learning from %d of the %d photos, chosen evenly.", MOST_PHOTOS, len(photos))
    return Inputs([file for file in inputs.files if file not in left_out], multi_label=inputs.multi_label)


def _thinned(given: Collection) -> Collection:
    is_footage = given.is_frame & given.has_role(Role.UNLABELLED)
    frames = np.flatnonzero(is_footage)
    if len(frames) <= MOST_FRAMES:
        return given
    log.warning("Learning from about %d of the %d frames, chosen evenly.", MOST_FRAMES, len(frames))
    frames = frames[np.concatenate(evenly(runs(given.track[frames]), MOST_TRACKS))]
    frames = frames[bounded_sample(given.track[frames], given.is_frame[frames], MOST_FRAMES)]
    return given.take(np.union1d(np.flatnonzero(~is_footage), frames))


def _is_from(model: Model, given: Collection) -> np.ndarray:
    """For each example: whether it was made from one of these unlabelled pictures."""
    return np.isin(model.collection.key[model.examples.origin], given.key[given.has_role(Role.UNLABELLED)])


def _share_recognised(model: Model, given: Collection) -> float:
    """Of the things in the new pictures, those that have a label now."""
    is_new = _is_from(model, given) & ~model.examples.is_other
    return float(np.mean(model.examples.labels[is_new, 0] >= 0)) if is_new.any() else 0.0


def _learned_backdrop(model: Model, given: Collection) -> bool:
    return bool((_is_from(model, given) & model.examples.is_other).any())


def _warn_of_own_tests(held: Collection, given: Collection) -> None:
    tests = given.key[given.has_role(Role.TEST)]
    if labelled := np.isin(tests, held.key[held.has_role(Role.THING, Role.SCENE)]).sum():
        log.warning("%d of the test pictures are the model's own labelled ones, and do not count.", labelled)
    if unlabelled := np.isin(tests, given.key[given.has_role(Role.UNLABELLED)]).sum():
        log.warning("%d of the test pictures are learned from too, without labels, which flatters them.", unlabelled)


def _keep_tests(folder: Path, tests: Collection) -> None:
    if len(tests):
        history.edit(folder, "add test pictures", lambda old: old.with_collection(old.collection.merged(tests)))
