"""How good a model is where it is used: a random sample of its answers, and what the user's marks on them show."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.detections import Detections
from tck.data.inputs import shape_of
from tck.data.marks import Mark, Role
from tck.data.runs import runs
from tck.errors import TckError
from tck.heads.calibrator import Calibrator
from tck.locate.locator import PRESENT
from tck.model.answers import as_box
from tck.model.folder import digest
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.evaluation import Evaluation, evaluate
from tck.review.measures import interval

log = logging.getLogger(__name__)
CLAIMS = (0.95, 0.99)  # shares of right names that a user may want shown
BY_LUCK = 0.1  # the chance of so few errors from a model that falls short of a claim: 90% confidence

Marked = Mapping[str, list[float]]
"""By the id of its picture: an answer's evidence, and then 1 if it is right."""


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
    rows = given.rows_of(Role.UNLABELLED)
    rows = rows[~np.isin(given.key[rows], [*model.collection.key, *map(int, marks_of(model))])]
    records: list[dict[str, Any]] = []
    tracks = set()
    for row in _in_random_order(given, rows, rng).tolist():
        image = given.picture[row].image()
        found = recogniser.detect(image, given.source[row], PRESENT)
        if not len(found):
            continue
        thing = found[[int(rng.integers(len(found)))]]
        records.append(
            {
                "path": given.source[row],
                "time": round(float(given.time[row]), 3) if given.is_frame[row] else None,
                "guess": thing.guesses[0],
                "box": [*as_box(thing.boxes[0] * max(shape_of(Path(given.source[row]))) / max(image.shape[:2]))],
                "id": str(given.key[row]),
                "evidence": thing.evidence[0].tolist(),
            }
        )
        tracks.add(given.track[row])
        progress("Answering", len(records), wanted, "")
        if len(records) == wanted:
            break
    if not records:
        raise TckError("It has learned from these pictures, been checked on them, or finds nothing there. Give others.")
    if len(tracks) < len(records):
        log.warning("The frames come from only %d tracks, so they show less than as many photos would.", len(tracks))
    return records


def _in_random_order(given: Collection, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Frames of one track are right or wrong together, so every track has a turn before any has a second."""
    turn = np.zeros(len(rows))
    for track in runs(given.track[rows]):
        turn[track] = rng.permutation(len(track))
    return rows[np.lexsort((rng.random(len(rows)), turn))]


def marks_of(model: Model) -> dict[str, list[float]]:
    checked = model.manifest.get("checked")
    return checked["marked"] if checked and checked["vote"] == vote_id(model) else {}


def with_marks(model: Model, marked: Marked) -> Model:
    return model.with_files({}, checked={"vote": vote_id(model), "marked": marked})


def evaluation_of(marked: Marked, calibrator: Calibrator) -> Evaluation:
    """A mark does not say what a thing is, so there are two classes: the one that was answered, and any other."""
    answered, another = (Detections.true((Mark(name),), ()) for name in (" ", "  "))
    guess = replace(answered, classes=(*answered.classes, *another.classes), scores=np.eye(1, 2))
    predicted = [replace(guess, evidence=np.array([row[:-1]])) for row in marked.values()]
    return evaluate(predicted, [answered if row[-1] else another for row in marked.values()]).under(calibrator)


def check_of(tried: Evaluation) -> dict[str, Any]:
    """How many of the `names` that it gave are `right`, and how many `more` each claim needs."""
    names = int(tried.is_named.sum())
    errors = int(tried.wrong.sum())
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
    marks = [row[-1] for row in marks_of(model).values()]
    if not marks:
        return None
    return {"accuracy": float(np.mean(marks)), "count": len(marks), "interval": interval(int(sum(marks)), len(marks))}
