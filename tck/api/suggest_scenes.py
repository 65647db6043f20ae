"""`suggest` for a model that finds: the pictures that it is least sure of, with its boxes to correct."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress, counted
from tck.data.inputs import Inputs
from tck.data.marks import Role
from tck.errors import TckError, skipping
from tck.labels.suggest_scenes import Glimpse, look_of, scenes_to_label
from tck.media.annotate import Mark, colour_of, marked
from tck.media.images import read_image
from tck.media.video import sampled_frames
from tck.model.answers import as_box
from tck.model.model import Model
from tck.model.recogniser import Recogniser

log = logging.getLogger(__name__)

Record = dict[str, Any]

TABLE_NAME = "boxes.csv"
MARKED = "marked"  # the folder of copies with the boxes drawn on them
RATE = 2.0  # frames a second that are looked at; nearer ones would teach the same
MOST_SEEN = 1200  # pictures; of more, an even share is looked at, which bounds time and memory
FAINT = 0.25  # things are looked for as if the threshold were no higher than this


@dataclass(frozen=True)
class Seen:
    record: Record
    glimpse: Glimpse


def scene_suggestions(model: Model, inputs: Inputs, n: int, device: Device, progress: Progress) -> list[Record]:
    """Each has the `path`, `time` and `objects` of a picture, and as its `guess` the name of its most doubtful one."""
    recogniser = Recogniser.of(model, device)
    seen: list[Seen] = []
    stride = 1
    for number, picture in enumerate(_pictures(inputs, progress)):
        if number % stride == 0:
            seen.append(_seen(recogniser, *picture))
        if len(seen) == MOST_SEEN:
            seen = seen[::2]
            stride *= 2
    answered = model.collection.images(model.collection.rows_of(Role.THING, Role.SCENE, Role.EMPTY))
    chosen = scenes_to_label([each.glimpse for each in seen], [look_of(image) for image in answered])
    return [seen[at].record for at in islice(chosen, n)]


def _pictures(inputs: Inputs, progress: Progress) -> Iterator[tuple[Path, float | None, np.ndarray]]:
    """A file that cannot be read is skipped, unless none can."""
    failures: list[TckError] = []
    for photo in counted(inputs.unlabelled, len(inputs.unlabelled), "Finding", progress):
        with skipping(failures.append):
            yield photo, None, read_image(photo)
    for clip in inputs.footage:
        with skipping(failures.append):
            # A folder of frames has no true rate, and may be photos that have nothing in common.
            for frame in sampled_frames(clip, math.inf if clip.is_dir() else RATE, progress):
                yield clip, round(frame.time, 3), frame.pixels()
    if len(failures) == len(inputs.unlabelled) + len(inputs.footage):
        raise failures[0]
    for failure in failures:
        log.warning("Skipped %s", failure)


def _seen(recogniser: Recogniser, path: Path, time: float | None, image: np.ndarray) -> Seen:
    regions = recogniser.locator.regions(image, min(recogniser.threshold, FAINT))
    record: Record = {"path": str(path), "time": time, "guess": None, "objects": []}
    if not len(regions.boxes):
        return Seen(record, Glimpse(look_of(image), np.zeros(0), np.zeros((0, 1))))
    vectors = recogniser.embedder.embed(regions.pictures)
    votes = recogniser.head.vote(vectors)
    confidence = regions.presence * votes.confidence
    doubts = regions.presence * (1 - confidence)
    record["objects"] = [
        {"label": recogniser.classes[best], "confidence": sure, "box": list(as_box(box))}
        for box, best, sure in zip(regions.boxes, votes.best.tolist(), confidence.tolist(), strict=True)
    ]
    record["guess"] = record["objects"][doubts.argmax()]["label"]
    return Seen(record, Glimpse(look_of(image), doubts, vectors))


def box_rows(records: Sequence[Record]) -> Iterator[list[object]]:
    """Labels are left blank, and the table is refused while any is, so that no guess is learned unread."""
    yield ["path", "label", "guess", "number", "left", "top", "right", "bottom", "source", "source_time"]
    for record in records:
        name = Path(record["image"]).name
        origin = [record["path"], record["time"]]
        for number, thing in enumerate(record["objects"], 1):
            yield [name, "", thing["label"], number, *thing["box"], *origin]
        if not record["objects"]:
            # With no box, the row would say that the picture is empty.
            yield [name, "", "", "", *["?"] * 4, *origin]


def save_marked(record: Record, image: np.ndarray, folder: Path) -> None:
    marks = [
        Mark(f"{number} {thing['label']}", tuple(thing["box"]), colour_of(thing["label"]))
        for number, thing in enumerate(record["objects"], 1)
    ]
    (folder / MARKED).mkdir(exist_ok=True)
    marked(image, marks).save(folder / MARKED / Path(record["image"]).name, quality=90)
