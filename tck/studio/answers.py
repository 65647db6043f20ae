"""A model's answers as the page takes them. Boxes are in shares of the picture, and so hold at any size."""

from collections.abc import Iterator, Sequence

import numpy as np

from tck.api.find import as_objects
from tck.api.predict import as_record, record_for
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
    return record_for(recogniser, image, RANKED)


def answers(recogniser: Recogniser, clip: Source, fps: float, shape: Sequence[int]) -> Iterator[Values]:
    """One for each frame, with its `time`."""
    if recogniser.locator.finds:
        for tracked in in_hindsight(recogniser.sightings(clip, fps), clip.lookahead):
            yield {"time": tracked.time, **in_shares(as_objects(tracked.things), shape)}
    else:
        for moment in follow(recogniser, clip, fps, SMOOTH_SECONDS):
            yield {"time": moment.time, **as_record(recogniser.head, moment, RANKED)}


def in_shares(objects: Sequence[Values], shape: Sequence[int]) -> Values:
    sides = np.tile([shape[1], shape[0]], 2)
    return {"objects": [{**each, "box": (each["box"] / sides).clip(0, 1).tolist()} for each in objects]}
