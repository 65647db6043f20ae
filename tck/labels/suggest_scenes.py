"""Choosing the pictures whose boxes would teach a finder most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tck.base.neighbours import unit

LOOK = 24  # pixels; the side at which whole pictures are compared
SAME_PIXEL = 12  # grey levels; if no pixel of two looks differs by more, nothing in them has moved
ANOTHER_VIEW = 40.0  # mean grey levels between two looks, from which they show different things
ANOTHER_THING = 0.5  # cosine distance, from which an answer about one thing says nothing of another
THINGS_COUNTED = 3  # in a picture; one that is crowded takes longer to answer, so the crowd is no merit
UNSEEN = 0.25  # the worth of a new view as such, since a finder has no doubts about what it overlooks


@dataclass(frozen=True)
class Glimpse:
    """What a finder made of one picture."""

    look: np.ndarray
    doubts: np.ndarray  # for each thing, the chance that it is there and yet is not rightly named
    vectors: np.ndarray  # [things, features]


def look_of(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (LOOK, LOOK), interpolation=cv2.INTER_AREA).ravel().astype(np.int16)


def scenes_to_label(glimpses: Sequence[Glimpse], answered: Sequence[np.ndarray]) -> Iterator[int]:
    """Their numbers, best first, until only near-duplicates are left. `answered` are the looks of labelled pictures.

    A picture is worth its most doubtful things. Each counts less once something like it has been chosen.
    """
    if not glimpses:
        return
    looks = np.stack([glimpse.look for glimpse in glimpses])
    available = np.ones(len(glimpses), bool)
    new_view = np.ones(len(glimpses))
    new_things = [np.ones(len(glimpse.doubts)) for glimpse in glimpses]
    vectors = [unit(glimpse.vectors) for glimpse in glimpses]

    def cover(look: np.ndarray) -> None:
        gaps = np.abs(looks - look)
        available[gaps.max(axis=1) <= SAME_PIXEL] = False
        np.minimum(new_view, gaps.mean(axis=1) / ANOTHER_VIEW, out=new_view)

    def worth(at: int) -> float:
        return np.sort(glimpses[at].doubts * new_things[at])[-THINGS_COUNTED:].sum() + UNSEEN * new_view[at]

    for look in answered:
        cover(look)
    while available.any():
        best = max(np.flatnonzero(available).tolist(), key=worth)
        yield best
        cover(looks[best])
        for novelty, own in zip(new_things, vectors, strict=True):
            if len(own) and len(vectors[best]):
                np.minimum(novelty, (1 - (own @ vectors[best].T).max(axis=1)) / ANOTHER_THING, out=novelty)
