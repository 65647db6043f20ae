"""What is to be said of a model. The report and the studio's review both show this, so they cannot disagree."""

from dataclasses import dataclass

import numpy as np

from tck.data.examples import Examples
from tck.labels.doubts import Doubt, find_doubts
from tck.review.diagnosis import Diagnosis, diagnose, doubted_tests
from tck.review.findings import Advice
from tck.review.trials import Trial


@dataclass(frozen=True)
class Assessment:
    tone: str
    verdict: str
    advice: list[Advice]
    diagnosis: Diagnosis
    doubts: list[Doubt]  # among the model's own photos
    doubted_tests: list[int]  # rows of the trial


def assess(trial: Trial, footage: Examples | None = None) -> Assessment:
    """`footage` is judged in place of the model's own for how much of it the labels reach."""
    model = trial.model
    examples = model.examples
    is_confirmed = model.collection.answered[examples.origin]
    doubts = [doubt for doubt in find_doubts(examples, model.gallery.vectors) if not is_confirmed[doubt.row]]
    tests = doubted_tests(trial.scored, {examples.source[doubt.row] for doubt in doubts}) if trial.scored else []
    diagnosis = diagnose(model, trial.scored)
    unreached = _unreached(examples if footage is None else footage)
    advice = trial.advice(diagnosis, len(doubts) + len(tests), unreached)
    tone, verdict = trial.verdict()
    return Assessment(tone, verdict, advice, diagnosis, doubts, tests)


def _unreached(examples: Examples) -> float:
    """The share of the frames that have no label."""
    labels = examples.labels[examples.is_filmed & ~examples.is_other, 0]
    return float(np.mean(labels < 0)) if len(labels) else 0.0
