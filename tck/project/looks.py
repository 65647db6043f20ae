"""Which of a fixed camera's frames are most worth a label, and whether more labels still change anything."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.neighbours import squared_distances
from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.detections import Detections
from tck.data.marks import Role
from tck.labels.states import SAME_LOOK
from tck.model import history
from tck.model.answers import as_box
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.project.places import in_the_file, place_of
from tck.review.measures import in_words

log = logging.getLogger(__name__)

SURE_SHARE = 0.25  # of a look's distance from the labels, that counts where the model has no doubt of it
SETTLED = 0.01  # the share of the answers that may change, and the labels still be enough
MOST_UNKNOWN = 0.05  # likewise, that may be unknown


def looks(
    model: Model, given: Collection, count: int, device: Device, progress: Progress, rival: Model | None = None
) -> list[dict[str, Any]]:
    """One after another, the zone of a frame that lies farthest from all that is labelled or already chosen.

    So each look is offered once, and the rare ones first. With a `rival`, each has that one's answer as `before`.
    """
    rows = given.rows_of(Role.UNLABELLED)
    if not len(rows):
        return []
    recogniser = Recogniser.of(model, device)
    found = _answers(recogniser, given, progress)
    labels = found.labels
    before = _answers(Recogniser.of(rival, device), given, progress).labels if rival else labels
    doubt = np.where([old == new for old, new in zip(before, labels, strict=True)], 1 - found.confidence, 1)
    asked: list[dict[str, Any]] = []
    for at in islice(farthest_first(found.embeddings, labelled_vectors(model), SURE_SHARE + doubt, SAME_LOOK), count):
        frame, zone = divmod(at, len(recogniser.zones))
        row = int(rows[frame])
        box = in_the_file(found.boxes[at], given.picture[row].image().shape, given.source[row])
        record = {**place_of(given, row), "zone": recogniser.zones[zone], "box": [*as_box(box)], "guess": labels[at]}
        asked.append(record | {"track": None} | ({"before": before[at]} if rival else {}))
    if not rival:
        log.info(enough_labels(model, found, given, device, progress))
    return asked


def labelled_vectors(model: Model) -> np.ndarray:
    return np.asarray(model.gallery.vectors[(model.examples.given[:, 0] >= 0) & ~model.examples.is_copy])


def farthest_first(vectors: np.ndarray, known: np.ndarray, weight: np.ndarray | float, same: float) -> Iterator[int]:
    """Until all lie within the squared distance `same` of one that is known or chosen. With none, the usual leads."""
    if not len(known):
        yield (usual := int(squared_distances(vectors, np.median(vectors, axis=0)[None]).argmin()))
        known = vectors[[usual]]
    distance = squared_distances(vectors, known).min(axis=1)
    while distance.max() > same:
        yield (at := int(np.argmax((distance > same) * distance * weight)))
        distance = np.minimum(distance, squared_distances(vectors, vectors[[at]])[:, 0])


def enough_labels(model: Model, found: Detections, given: Collection, device: Device, progress: Progress) -> str:
    """`found` are its answers for `given`. They are set beside those that it gave before its last labels."""
    unknown = float(np.mean(~found.accepted))
    said = f"Of the zones in this footage, {in_words(unknown, len(found))} are unknown."
    earlier = history.before_last_labels(model)
    if earlier is None or earlier.config.get("zones") != model.config["zones"]:
        return f"{said} Label these and ask again, to see whether more labels still change its answers."
    before = _answers(Recogniser.of(earlier, device), given, progress).labels
    changed = float(np.mean([old != new for old, new in zip(before, found.labels, strict=True)]))
    said += f" Your last labels changed {in_words(changed, len(found))} of the answers."
    if changed <= SETTLED and unknown <= MOST_UNKNOWN:
        return f"{said} More labels have stopped changing them. tck suggest --random shows how many are right."
    return f"{said} More labels are still worth giving."


def _answers(recogniser: Recogniser, given: Collection, progress: Progress) -> Detections:
    rows = given.rows_of(Role.UNLABELLED).tolist()
    frames = counted(rows, len(rows), "Answering", progress)
    return Detections.joined([recogniser.detect(given.picture[row].image(), given.source[row]) for row in frames])
