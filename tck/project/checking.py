"""How good a model is where it is used: a random sample of its answers, and what the user's marks on them show."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.detections import Detections
from tck.data.marks import Mark, Role
from tck.errors import TckError
from tck.formats.sample import MarkedAnswer
from tck.heads.calibrator import Calibrator
from tck.locate.locator import PRESENT
from tck.model.answers import as_box
from tck.model.folder import digest
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.project.places import in_the_file, place_of
from tck.review.evaluation import Evaluation, evaluate
from tck.review.measures import interval

CLAIMS = (0.95, 0.99)  # shares of right names that a user may want shown
BY_LUCK = 0.1  # the chance of so few errors from a model that falls short of a claim: 90% confidence
APART = 10.0  # seconds; nearer frames of a track are right or wrong together, so only one of them is drawn
ANSWERED, ANOTHER = "the class that it answered", "any other"  # a mark does not say what a thing is

Marked = Mapping[str, MarkedAnswer]


def vote_id(model: Model) -> str:
    """The same for as long as the model gives a picture the same evidence, whatever its calibrator."""
    head = model.head
    return digest(b"".join(each.tobytes() for each in (head.points, head.labels, head.others)))[:16]


def random_answers(
    model: Model, given: Collection, wanted: int, device: Device, progress: Progress
) -> list[dict[str, Any]]:
    """One answer each for pictures that it has not learned from, nor been marked on."""
    model.require_classes()
    recogniser = Recogniser.of(model, device)
    rng = np.random.default_rng(0)
    rows = _one_of_each_stretch(given, rng)
    rows = rows[~np.isin(given.key[rows], [*model.collection.key, *map(int, marks_of(model))])]
    records: list[dict[str, Any]] = []
    for row in rows.tolist():
        image = given.picture[row].image()
        found = recogniser.detect(image, given.source[row], PRESENT)
        if not len(found):
            continue
        drawn = int(rng.integers(len(found)))
        thing = found[[drawn]]
        records.append(
            {
                **place_of(given, row),
                **({"zone": recogniser.zones[drawn]} if recogniser.zones else {}),
                "guess": thing.guesses[0],
                "box": [*as_box(in_the_file(thing.boxes[0], image.shape, given.source[row]))],
                "id": str(given.key[row]),
                "evidence": thing.evidence[0].tolist(),
                "named": bool(thing.accepted[0]),
            }
        )
        progress("Answering", len(records), wanted, "")
        if len(records) == wanted:
            break
    if not records:
        raise TckError("It has learned from these pictures, been checked on them, or finds nothing there. Give others.")
    return records


def _one_of_each_stretch(given: Collection, rng: np.random.Generator) -> np.ndarray:
    """Every unlabelled photo, and a frame from each stretch of each track, in random order."""
    rows = rng.permutation(given.rows_of(Role.UNLABELLED))
    stretches = np.column_stack([given.track[rows], (np.nan_to_num(given.time[rows]) // APART).astype(np.int64)])
    return rng.permutation(rows[np.unique(stretches, axis=0, return_index=True)[1]])


def marks_of(model: Model) -> dict[str, MarkedAnswer]:
    checked = model.manifest.get("checked")
    stored = checked["marked"] if checked and checked["vote"] == vote_id(model) else {}
    return {picture: MarkedAnswer(*row) for picture, row in stored.items()}


def with_marks(model: Model, marked: Marked) -> Model:
    return model.with_files({}, checked={"vote": vote_id(model), "marked": marked})


def evaluation_of(marked: Marked, calibrator: Calibrator) -> Evaluation:
    answered, another = (Detections.true((Mark(name),), ()) for name in (ANSWERED, ANOTHER))
    guess = replace(answered, classes=(ANSWERED, ANOTHER), scores=np.eye(1, 2))
    predicted = [replace(guess, evidence=np.array([each.evidence])) for each in marked.values()]
    return evaluate(predicted, [answered if each.is_right else another for each in marked.values()]).under(calibrator)


def check_of(marked: Marked) -> dict[str, Any]:
    """How many of the `names` that it gave are `right`, and how many `more` each claim needs.

    Each counts as it was given, since a threshold that is fitted to the marks would hide their errors.
    """
    names = sum(each.was_named for each in marked.values())
    errors = sum(each.was_named and not each.is_right for each in marked.values())
    return {
        "names": names,
        "right": 1 - errors / names if names else None,
        "interval": interval(names - errors, names),
        "shows": [{"share": share, "more": max(answers_needed(share, errors) - names, 0)} for share in CLAIMS],
    }


def answers_needed(share: float, errors: int) -> int:
    """The fewest answers, with this many errors among them, that show so large a share to be right."""
    from scipy.stats import nbinom

    # The chance of at most so many errors among the answers is that of the next error coming after them.
    return errors + 1 + int(nbinom.isf(BY_LUCK, errors + 1, 1 - share))


def estimate_of(model: Model) -> dict[str, Any] | None:
    """Of its best guesses, by the marks that it holds."""
    marks = [each.is_right for each in marks_of(model).values()]
    if not marks:
        return None
    return {"accuracy": float(np.mean(marks)), "count": len(marks), "interval": interval(int(sum(marks)), len(marks))}
