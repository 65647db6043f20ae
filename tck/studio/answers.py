"""A model's answers as the page takes them. Boxes are in shares of the picture, and so hold at any size."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from tck.api.find import as_objects
from tck.api.predict import as_record, records_for
from tck.data.zones import ZoneMap
from tck.media.images import shrink
from tck.media.source import Source
from tck.model.following import in_hindsight
from tck.model.recogniser import Recogniser
from tck.model.timeline import follow
from tck.studio.workspace import Values

LARGEST_SIDE = 2048  # pixels; no network looks closer, and a graph's own resizing needs many times a picture's memory
RANKED = 3  # classes in an answer
SMOOTH_SECONDS = 1.0  # as tck predict


def bounded(image: np.ndarray) -> np.ndarray:
    return shrink(image, LARGEST_SIDE) if max(image.shape[:2]) > LARGEST_SIDE else image


def answer(recogniser: Recogniser, image: np.ndarray) -> Values:
    if recogniser.locator.finds:
        return in_shares(as_objects(recogniser.find(image)), image.shape)
    if recogniser.zones:
        return _of_zones(recogniser, records_for(recogniser, image))
    return records_for(recogniser, image, RANKED)[0]


def answers(recogniser: Recogniser, clip: Source, fps: float, shape: Sequence[int]) -> Iterator[Values]:
    """One for each frame, with its `time`."""
    if recogniser.locator.finds:
        for tracked in in_hindsight(recogniser.sightings(clip, fps), clip.lookahead):
            yield {"time": tracked.time, **in_shares(as_objects(tracked.things), shape)}
    else:
        for time, moments in groupby(follow(recogniser, clip, fps, SMOOTH_SECONDS), key=lambda moment: moment.time):
            records = [as_record(recogniser.head, moment, RANKED) for moment in moments]
            yield {"time": time, **(_of_zones(recogniser, records) if recogniser.zones else records[0])}


def _of_zones(recogniser: Recogniser, records: Sequence[Values]) -> Values:
    boxes = ZoneMap.of(recogniser.embedder.config["zones"]).boxes_in((1, 1))
    return in_shares([{**each, "box": box} for each, box in zip(records, boxes, strict=True)], (1, 1))


def in_shares(objects: Sequence[Values], shape: Sequence[int]) -> Values:
    sides = np.tile([shape[1], shape[0]], 2)
    return {"objects": [{**each, "box": (each["box"] / sides).clip(0, 1).tolist()} for each in objects]}
