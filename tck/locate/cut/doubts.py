"""Which outlines disagree with the others of their class."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from tck.base.neighbours import unit
from tck.data.pictures import Picture
from tck.locate.boxes import box_of, square_around
from tck.locate.cut.views import View
from tck.media.images import shrink
from tck.teacher import Teacher

FEWEST = 4  # outlines in a class, for one to be the odd one out
COMPARED = 24  # outlines of its class, at most, that each is compared with
ODD = 0.15  # in cosine distance, beyond what is usual in the class
ODD_COLOURS = 0.25  # the same without a teacher; a thing's sides differ more in colour
PATCHES = 64  # that the teacher describes a cut-out with
SIDE = 112  # pixels of a cut-out, as it is described


def odd_ones(views: Sequence[View], masks: Mapping[int, np.ndarray], teacher: Teacher | None) -> set[int]:
    """Those of `masks`, by the number of their view, that are far even from the nearer half of their class."""
    odd = set()
    for label in {views[at].label for at in masks}:
        members = [at for at in masks if views[at].label == label]
        if len(members) >= FEWEST:
            parts = {at: _parts(views[at].picture.image(), masks[at], teacher) for at in members}
            compared = members[:: len(members) // COMPARED + 1]
            distances = [_distance(parts[at], [parts[other] for other in compared if other != at]) for at in members]
            limit = np.median(distances) + (ODD if teacher else ODD_COLOURS)
            odd |= {at for at, distance in zip(members, distances, strict=True) if distance > limit}
    return odd


def _distance(parts: np.ndarray, others: Sequence[np.ndarray]) -> float:
    """Each part is matched by itself, so an outline that holds the thing and much else is far too."""
    distances = sorted(1 - (parts @ other.T).max(axis=1).mean() for other in others)
    return float(np.mean(distances[: (len(others) + 1) // 2]))


def _parts(image: np.ndarray, mask: np.ndarray, teacher: Teacher | None) -> np.ndarray:
    """Unit vectors for what lies inside the mask: the teacher's patches, or without one a histogram of its colours."""
    if teacher is None:
        colours = cv2.calcHist([image], [0, 1, 2], mask.view(np.uint8), [4] * 3, [0, 256] * 3)
        return unit(np.sqrt(colours).reshape(1, -1))
    box = box_of(mask)
    inside = square_around(mask.astype(np.float32), box)
    alone = np.where(inside[..., None] > 0, square_around(image, box), np.uint8(128))
    patches = teacher.patches(Picture.of(shrink(alone, SIDE)), PATCHES)
    cover = cv2.resize(inside, patches.shape[1::-1], interpolation=cv2.INTER_AREA)
    return unit(patches[cover > cover.max() / 2])
