"""Fitting a model's confidence and threshold in its place of use: to labelled pictures, or to its marked answers."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress, silent
from tck.data.inputs import File
from tck.data.zones import Crop
from tck.errors import Remedy, TckError
from tck.formats.sample import MarkedSample
from tck.heads.calibrator import Calibrator, Trials
from tck.heads.trials import as_if_untaught
from tck.locate.locator import PRESENT
from tck.model.model import Model
from tck.project.checking import check_of, evaluation_of, marks_of, vote_id, with_marks
from tck.review.comparison import Comparison
from tck.review.evaluation import Evaluation
from tck.review.exam import examine

log = logging.getLogger(__name__)
REJECT = 0.05  # the least share of taught things that comes out unknown, unless the user gives another

Calibration = tuple[Model, dict[str, Any]]
"""The new model, and what `tck.calibrate` returns."""


def by_labels(
    old: Model,
    tests: Sequence[File],
    name: Path,
    reject: float | None = None,
    crop: Crop | str | None = None,
    device: Device = "auto",
    progress: Progress = silent,
) -> Calibration:
    if {label for file in tests for label in file.all_labels}.isdisjoint(old.classes):
        raise TckError(f"{name}: shows none of the model's classes.", Remedy.LIST_CLASSES)
    tried = examine(old, tests, name, device, crop, None, progress).evaluation
    # What is hardly found at all says nothing of names, and would drag the threshold to nothing.
    is_there = tried.found.objectness >= PRESENT
    taught = tried.is_taught & tried.of_answer(is_there, False)
    if not taught.any():
        raise TckError(f"{name}: the model finds none of its things there. Train it further.")
    found = tried.found[tried.answer[taught]]
    is_other = is_there & tried.counts & ~np.isin(np.arange(len(is_there)), tried.answer[tried.is_taught])
    untaught = [
        tried.found.evidence[is_other],
        as_if_untaught(old.head, found.embeddings, tried.truth[taught].argmax(axis=1)),
    ]
    trials = Trials(found.evidence, tried.is_guessed[taught], np.ones(len(found)), np.concatenate(untaught))
    return _calibrated(old, trials, tried, reject, "these pictures")


def by_marks(old: Model, sample: MarkedSample, name: Path, reject: float | None = None) -> Calibration:
    """The marks of earlier samples count too, for as long as the model votes as it did."""
    if sample.model_id != vote_id(old):
        raise TckError(
            f"{name}: holds the answers of another model, or of this one before a change. Draw a new sample."
        )
    marked = marks_of(old) | sample.marked
    tried = evaluation_of(marked, old.head.calibrator)
    evidence = tried.found.evidence
    trials = Trials(evidence, tried.is_guessed, np.ones(len(evidence)), evidence[:0])
    new, said = _calibrated(old, trials, tried, reject, "the answers that you marked")
    return with_marks(new, marked), said | {"check": check_of(marked)}


def _calibrated(old: Model, trials: Trials, tried: Evaluation, reject: float | None, pictures: str) -> Calibration:
    fitted = dataclasses.replace(_fitted(old, trials, reject), from_service=True)
    new = old.with_calibrator(fitted)
    return new, {
        "threshold": fitted.threshold,
        "count": len(trials.taught),
        "coverage": float(fitted.accepts(fitted.confidence(trials.taught)).mean()),
        "moved": Comparison(old, new, tried, tried.under(fitted), np.arange(tried.pictures), pictures).summary(),
        "check": None,
    }


def _fitted(old: Model, trials: Trials, reject: float | None) -> Calibrator:
    share = next(each for each in (reject, old.config["gallery"]["reject"], REJECT) if each is not None)
    if 0 < share * len(trials.taught) < 1:
        too_few = "%d photos are too few to place a %g%% threshold; give %d or more."
        log.warning(too_few, len(trials.taught), 100 * share, np.ceil(1 / share))
    fitted = old.prior.rejecting(share).fitted(trials)
    if reject is not None or old.settings.get("gallery", {}).get("reject") is not None:
        return fitted
    usual = old.locator_kind.calibrator.threshold
    return fitted.cautious(trials, usual).no_rasher_than(old.head.calibrator, trials)
