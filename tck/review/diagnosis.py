"""Why a model fails, as far as the evidence shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tck.base.neighbours import Index
from tck.data.sources import short_source
from tck.labels.doubts import Doubt, find_doubts
from tck.model.model import Model
from tck.review.exam import Exam
from tck.review.matching import NO_MATCH

WITNESSES = 2  # test pictures that must agree on what a track shows
NEARLY = 0.15  # in log distance
PLAINLY_ANOTHER = 0.99  # the winning score from which a confident mistake casts doubt on the test's label


@dataclass(frozen=True)
class Diagnosis:
    doubts: Sequence[Doubt] = ()  # among the model's own photos
    doubted_tests: Sequence[int] = ()  # things of the evaluation
    mislabelled: Sequence[tuple[int, str]] = ()  # a row of each track that got the wrong label, and the right one
    unlike_training: bool = False


def diagnose(model: Model, exam: Exam | None) -> Diagnosis:
    is_confirmed = model.collection.answered[model.examples.origin]
    doubts = [doubt for doubt in find_doubts(model.examples, model.gallery.vectors) if not is_confirmed[doubt.row]]
    if exam is None or not (seen := exam.evaluation.is_taught & (exam.evaluation.answer != NO_MATCH)).any():
        return Diagnosis(doubts)
    found = exam.evaluation.found[exam.evaluation.answer[seen]]
    far = model.manifest.get("stranger_distance")
    unlike = far is not None and bool(np.median(found.evidence[:, 0]) > far - NEARLY)
    # Pictures that are unlike everything are no witnesses.
    mislabelled = [] if unlike else _mislabelled(model, found.embeddings, exam.evaluation.truth[seen])
    return Diagnosis(doubts, _doubted_tests(exam, doubts), mislabelled, unlike)


def _mislabelled(model: Model, embeddings: np.ndarray, truth: np.ndarray) -> list[tuple[int, str]]:
    """Tracks with a pseudo-label, though most test pictures that lie nearest to them are of one other class."""
    examples = model.examples
    found = []
    nearest = Index(model.gallery.vectors).nearest(embeddings)[1][:, 0]
    for track in np.unique(examples.track[nearest[examples.reached[nearest] >= 0]]):
        witnesses = np.flatnonzero(examples.track[nearest] == track)
        row = int(nearest[witnesses[0]])
        counts = truth[witnesses].sum(axis=0)
        if counts.max() >= WITNESSES and counts.max() > 2 * counts[examples.reached[row]]:
            found.append((row, model.classes[counts.argmax()]))
    return found


def _doubted_tests(exam: Exam, doubts: Sequence[Doubt]) -> list[int]:
    """Test photos that are named as another class, by a unanimous vote and as surely as right answers are."""
    result = exam.evaluation
    usual = np.quantile(result.confidence[result.is_guessed], 0.05) if result.is_guessed.any() else 0
    is_sure = (result.of_answer(result.found.evidence[:, 1], 0) > PLAINLY_ANOTHER) & (result.confidence >= usual)
    doubted = {exam.model.examples.source[doubt.row] for doubt in doubts}
    rows = np.flatnonzero(result.wrong & is_sure & np.isnan(result.boxes[:, 0])).tolist()
    return [row for row in rows if short_source(exam.files[result.picture[row]].name) not in doubted]
