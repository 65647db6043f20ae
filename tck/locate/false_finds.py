"""What a trained finder takes for things where there are none. The embedder learns to refuse them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from tck.data.examples import Made
from tck.data.pictures import Picture
from tck.data.runs import evenly
from tck.locate.boxes import MARGIN, centres, overlaps, square_around, without_room
from tck.locate.cropping import Cropping
from tck.locate.material import Series
from tck.locate.paste.stage import Stage
from tck.locate.pseudo_labels.looks import colours_of
from tck.locate.student.proposer import Proposer
from tck.media.images import shrink

MOST_SEARCHED = 48  # of the user's scenes
LITTERED = 24  # made-up rooms that are searched too
FAINTEST = 0.003  # the objectness from which a false find is worth learning from
ELSEWHERE = 0.25  # the overlap with a thing, below which a box is not of that thing
KINDS = 12  # that false finds are grouped into: as one they are too unlike, and each alone would outweigh the classes
KEPT_SIDE = 160  # pixels, at most


@dataclass(frozen=True)
class FalseFind:
    origin: int  # the row of the collection that it is in, or -1 in a made-up room
    image: np.ndarray  # the square around it
    box: np.ndarray  # in that

    @classmethod
    def of(cls, origin: int, picture: np.ndarray, box: np.ndarray) -> "FalseFind":
        image = shrink(square_around(picture, box), KEPT_SIDE)
        around_zero = box - np.tile(centres(box), 2)
        return cls(origin, image, KEPT_SIDE / 2 * (1 + around_zero / (MARGIN * around_zero.max() + 1e-6)))


def false_finds(stage: Stage, proposer: Proposer, count: int, rng: np.random.Generator) -> list[FalseFind]:
    """The worst of each scene come first, so that one cluttered scene does not take all the places."""
    ranked = []
    for origin, image, known in _searched(stage, rng):
        boxes = without_room(proposer.likeliest(image, FAINTEST).boxes)
        false = boxes[overlaps(boxes, known).max(axis=1, initial=0) < ELSEWHERE]
        ranked += [(rank, origin, image, box) for rank, box in enumerate(false)]
    ranked.sort(key=lambda each: each[0])
    return [FalseFind.of(origin, image, box) for _, origin, image, box in ranked[:count]]


def _searched(stage: Stage, rng: np.random.Generator) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    for scene in evenly(stage.scenes, MOST_SEARCHED):
        image = scene.picture.image()
        yield scene.origin, image, np.vstack([scene.boxes, scene.unsure]) * max(image.shape[:2])
    for _ in range(LITTERED):
        yield -1, stage.room(rng), np.zeros((0, 4))


def as_tracks(finds: Sequence[FalseFind], rows: Sequence[int], cropping: Cropping) -> list[Series]:
    """A track for each kind of colouring. Every example needs an origin, so those of made-up rooms share `rows`."""
    if not finds:
        return []
    colours = np.array([colours_of(find.image) for find in finds])
    count = min(KINDS, len(np.unique(colours, axis=0)))
    kinds = KMeans(count, n_init=1, random_state=0).fit_predict(colours)
    tracks: list[Series] = [[] for _ in range(count)]
    for number, (find, kind) in enumerate(zip(finds, kinds.tolist(), strict=True)):
        origin = find.origin if find.origin >= 0 else rows[number % len(rows)]
        picture = Picture.of(cropping.small(find.image, find.box))
        tracks[kind].append(Made(picture, origin, is_copy=True, is_other=True))
    return tracks
