"""The questions that a model has about pictures without labels."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.detections import Detections
from tck.data.marks import Role
from tck.data.runs import bounded_sample, evenly
from tck.labels.questions import most_telling
from tck.locate.boxes import without_room
from tck.locate.cropping import Cropping
from tck.locate.locator import Regions
from tck.model.answers import as_box
from tck.model.model import Model
from tck.model.recogniser import FAINT, Recogniser
from tck.project.looks import looks
from tck.project.places import in_the_file, place_of

MOST_SEEN = 1200  # pictures; of more, an even share is looked at, which bounds time and memory
THINGS_COUNTED = 3  # in a picture; one that is crowded takes longer to answer, so the crowd is no merit
AGREED = 0.01  # of its doubt, that counts for a thing on which two models agree
OVERLOOKED = 0.25  # the doubt about a picture in which nothing is found


def questions(
    model: Model, given: Collection, count: int, device: Device, progress: Progress, rival: Model | None = None
) -> list[dict[str, Any]]:
    """About the unlabelled pictures of `given`. Each has a `path`, a `time`, a `guess` and a `track`.

    With a `rival`, those on which the two disagree come first, and each has the rival's answer as `before`.
    """
    if model.config.get("zones"):
        return looks(model, given, count, device, progress, rival)
    rows = given.rows_of(Role.UNLABELLED)
    rows = rows[bounded_sample(given.track[rows], given.is_frame[rows], MOST_SEEN)]
    rows = np.array(evenly(rows.tolist(), MOST_SEEN), np.int64)
    if not len(rows):
        return []
    recogniser = Recogniser.of(model, device)
    second = Recogniser.of(rival, device) if rival else None
    seen = {}
    things = []
    for row in counted(rows.tolist(), len(rows), "Choosing questions", progress):
        image = given.picture[row].image()
        found = recogniser.detect(image, given.source[row], FAINT)
        doubt = found.objectness - found.confidence
        before: Sequence[str | None] = [None] * len(found)
        if second and len(found):
            other = _as_seen_by(second, image, found)
            before = other.labels
            doubt = _doubt_beside(found, other)
        seen[row] = (found, before, image.shape)
        things += [(row, at, found.embeddings[at], doubt[at]) for at in np.argsort(-doubt)[:THINGS_COUNTED]]
        if not len(found):
            things.append((row, -1, np.zeros(found.embeddings.shape[1]), OVERLOOKED))
    of_row, numbers, vectors, doubts = map(np.array, zip(*things, strict=True))
    held = model.collection
    answered = held.rows_of(Role.THING, Role.SCENE, Role.EMPTY)
    chosen = most_telling(given, of_row, vectors, doubts, held.images(answered[~held.is_frame[answered]]))
    tracks = dict(zip(held.key.tolist(), held.track.tolist(), strict=True))
    asked = []
    for thing in islice(chosen, count):
        row = of_row[thing]
        found, before, shape = seen[row]
        record = {
            **place_of(given, row),
            "guess": found.labels[numbers[thing]] if len(found) else None,
            "track": tracks.get(int(given.key[row])),
        }
        if rival:
            record["before"] = before[numbers[thing]] if len(found) else None
        if recogniser.locator.finds:  # the user corrects these boxes, so each has a name to start from
            boxes = in_the_file(found.boxes, shape, given.source[row])
            said = zip(found.guesses, found.confidence.tolist(), boxes, strict=True)
            record["objects"] = [{"label": name, "confidence": sure, "box": [*as_box(box)]} for name, sure, box in said]
            record["guess"] = found.guesses[numbers[thing]] if len(found) else None
        asked.append(record)
    return asked


def _as_seen_by(rival: Recogniser, image: np.ndarray, found: Detections) -> Detections:
    """The same things, each cropped as the rival was trained to see it."""
    if not rival.locator.finds:
        return rival.detect(image, "")
    cropping = Cropping.of(rival.embedder.config)
    pictures = [cropping.small(image, box) for box in without_room(found.boxes)]
    return rival.named(Regions(found.boxes, found.objectness, pictures), len(found))


def _doubt_beside(found: Detections, other: Detections) -> np.ndarray:
    """Where the best guesses differ, the surer the other model is, the more there is to doubt."""
    guesses_differ = np.not_equal(found.guesses, other.guesses)
    doubt = np.maximum(found.objectness - found.confidence, guesses_differ * other.confidence)
    return np.where(guesses_differ | (found.accepted != other.accepted), doubt, AGREED * doubt)
