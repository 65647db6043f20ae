"""All that the studio does differently for a model that names and one that finds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from tck.api.find import as_objects
from tck.api.predict import as_record, record_for
from tck.media.images import shrink
from tck.media.source import Source
from tck.model.following import in_hindsight
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.model.timeline import follow
from tck.studio.workspace import Values

LARGEST_SIDE = 2048  # pixels; no network looks closer, and a graph's own resizing needs many times a picture's memory
RANKED = 3  # classes in an answer
SMOOTH_SECONDS = 1.0  # as tck predict


def bounded(image: np.ndarray) -> np.ndarray:
    return shrink(image, LARGEST_SIDE) if max(image.shape[:2]) > LARGEST_SIDE else image


class Kind(ABC):
    """Boxes are given in shares of the picture, so that they hold at whatever size it is shown."""

    name: str
    printing: str  # the end of a program that runs the exported file

    @abstractmethod
    def answer(self, recogniser: Recogniser, image: np.ndarray) -> Values: ...

    @abstractmethod
    def answers(self, recogniser: Recogniser, clip: Source, fps: float, shape: Sequence[int]) -> Iterator[Values]:
        """One for each frame, with its `time`."""


class Naming(Kind):
    name = "name"
    printing = """label, confidence = session.run(["label", "confidence"], inputs)
print(names[label[0]], confidence[0])
"""

    def answer(self, recogniser: Recogniser, image: np.ndarray) -> Values:
        return record_for(recogniser, image, RANKED)

    def answers(self, recogniser: Recogniser, clip: Source, fps: float, shape: Sequence[int]) -> Iterator[Values]:
        for moment in follow(recogniser, clip, fps, SMOOTH_SECONDS):
            yield {"time": moment.time, **as_record(recogniser.head, moment, RANKED)}


class Finding(Kind):
    name = "find"
    printing = """for box, label, confidence in zip(*session.run(None, inputs)):
    print(names[label], confidence, box.round())
"""

    def answer(self, recogniser: Recogniser, image: np.ndarray) -> Values:
        return in_shares(as_objects(recogniser.find(image)), image.shape)

    def answers(self, recogniser: Recogniser, clip: Source, fps: float, shape: Sequence[int]) -> Iterator[Values]:
        for tracked in in_hindsight(recogniser.sightings(clip, fps), clip.lookahead):
            yield {"time": tracked.time, **in_shares(as_objects(tracked.things), shape)}


def in_shares(objects: Sequence[Values], shape: Sequence[int]) -> Values:
    sides = np.tile([shape[1], shape[0]], 2)
    return {"objects": [{**each, "box": (each["box"] / sides).clip(0, 1).tolist()} for each in objects]}


def kind_of(model: Model) -> Kind:
    return Finding() if model.finds else Naming()
