"""Which outlines disagree with the others of their class."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from tck.data.pictures import Picture
from tck.locate.boxes import box_of, region
from tck.locate.cut.views import View
from tck.media.images import shrink
from tck.teacher import Teacher

FEWEST = 4  # outlines in a class, for one to be the odd one out
ODD = 2.5  # times the class's usual distance between an outline and those nearest to it
ALIKE = 0.1  # the least that the usual distance is taken to be, so that near copies do not make all else odd
PATCHES = 64  # that the teacher describes a cut-out with
SIDE = 112  # pixels of a cut-out, as it is described


def odd_ones(views: Sequence[View], masks: Mapping[int, np.ndarray], teacher: Teacher | None) -> set[int]:
    """Those of `masks`, by the number of their view, that are far even from the nearer half of their class."""
    odd = set()
    for label in {views[at].label for at in masks}:
        members = [at for at in masks if views[at].label == label]
        if len(members) >= FEWEST:
            looks = np.stack([_look(views[at].picture.image(), masks[at], teacher) for at in members])
            nearer_half = np.sort(1 - looks @ looks.T, axis=1)[:, 1 : len(members) // 2 + 1]
            distances = nearer_half.mean(axis=1)
            limit = ODD * max(float(np.median(distances)), ALIKE)
            odd |= {at for at, distance in zip(members, distances, strict=True) if distance > limit}
    return odd


def _look(image: np.ndarray, mask: np.ndarray, teacher: Teacher | None) -> np.ndarray:
    """A unit vector for what lies inside the mask: the teacher's mean patch, or without one its colours."""
    if teacher is None:
        look = np.sqrt(cv2.calcHist([image], [0, 1, 2], mask.view(np.uint8), [4] * 3, [0, 256] * 3).ravel())
    else:
        box = box_of(mask)
        inside = region(mask.astype(np.float32), box)
        alone = np.where(inside[..., None] > 0, region(image, box), np.uint8(128))
        patches = teacher.patches(Picture.of(shrink(alone, SIDE)), PATCHES)
        cover = cv2.resize(inside, patches.shape[1::-1], interpolation=cv2.INTER_AREA)
        look = (patches * cover[..., None]).sum(axis=(0, 1))
    return look / max(float(np.linalg.norm(look)), 1e-6)
