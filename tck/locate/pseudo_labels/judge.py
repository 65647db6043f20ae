"""Which class each of the finder's boxes shows, or that it shows none, by what it looks like to the teacher."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from tck.base.neighbours import unit
from tck.data.runs import runs
from tck.locate.boxes import nesting
from tck.locate.pseudo_labels.looks import COLOURS, SEEN
from tck.locate.pseudo_labels.proposals import Proposals

FIT = 20.0  # scikit-learn's C, for unit vectors
ROUNDS = 3  # in which the judge learns from its own surest verdicts, and so learns the place of use
COLOUR = 0.7  # how much colours count, beside what the teacher sees
SURE = 0.85  # a score from which a box takes its class as a pseudo-label
LIKELY = 0.75  # from which the judge itself learns from it
DISMISSED = 0.08  # and below which it is taken for none
DISMISSED_WEIGHT = 0.3  # of such a box in the fit, since there are many
NESTED = 0.7  # the share of a box in another, from which only one of them can be the thing
OUTDONE = 0.3  # of its score, that the worse of the two keeps


@dataclass(frozen=True)
class Verdicts:
    """A score is the teacher's chance times the root of the finder's, so it is high only if both are."""

    best: np.ndarray  # the likeliest class
    score: np.ndarray  # for that class
    any_score: np.ndarray  # for any of the classes


def judged(known: np.ndarray, labels: np.ndarray, looks: np.ndarray, proposals: Proposals) -> Verdicts:
    """`known` are the looks of boxes whose `labels` are known, with -1 for none; `looks` are the `proposals`'."""
    centre = known[:, SEEN].mean(axis=0)
    known, looks = (np.hstack([unit(each[:, SEEN] - centre), COLOUR * each[:, COLOURS]]) for each in (known, looks))
    taken = np.zeros(0, np.int64)
    taken_as = np.zeros(0, np.int64)
    for _ in range(ROUNDS + 1):
        weights = np.concatenate([np.ones(len(known)), np.where(taken_as < 0, DISMISSED_WEIGHT, 1)])
        classifier = LogisticRegression(C=FIT, max_iter=500)
        classifier.fit(np.vstack([known, looks[taken]]), np.concatenate([labels, taken_as]), weights)
        chances = classifier.predict_proba(looks)[:, 1:] * np.sqrt(proposals.objectness)[:, None]
        best = classifier.classes_[1:][chances.argmax(axis=1)]
        verdicts = Verdicts(best, _one_of_each_nest(chances.max(axis=1), best, proposals), chances.sum(axis=1))
        taken = np.flatnonzero((verdicts.score > LIKELY) | (verdicts.any_score < DISMISSED))
        taken_as = np.where(verdicts.score > LIKELY, best, -1)[taken]
    return verdicts


def _one_of_each_nest(score: np.ndarray, best: np.ndarray, proposals: Proposals) -> np.ndarray:
    outdone = np.zeros(len(score), bool)
    by_row = np.argsort(proposals.row, kind="stable")
    for run in runs(proposals.row[by_row]):
        here = by_row[run]
        rivals = (nesting(proposals.box[here], proposals.box[here]) > NESTED) & (best[here, None] == best[here])
        outdone[here] = (rivals & (score[here] > score[here, None])).any(axis=1)
    return np.where(outdone, OUTDONE * score, score)
