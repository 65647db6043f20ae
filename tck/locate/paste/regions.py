"""A thing's region as the finder would give it in use: a little astray, perhaps from afar, by another camera."""

import cv2
import numpy as np

from tck.locate.boxes import MARGIN, longer_sides, region
from tck.locate.paste.painting import filmed

BOX_ERROR = 0.035  # of a box's longer side; how far the finder's edges stray
FAR = 0.4  # the share of regions that lose detail
FAR_DETAIL = (0.3, 0.8)  # of their side, that they keep


def strayed(box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    inwards = rng.exponential(BOX_ERROR / 2, 4) * [1, 1, -1, -1]  # a cut-out may have kept some of its shadow
    return box + (rng.normal(0, BOX_ERROR, 4) + inwards.clip(-0.15, 0.15)) * longer_sides(box)


def refilmed(pixels: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """A region again, as another camera and another slip of the finder would give it."""
    pixels = cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)
    rim = size // 4
    box = rim + size / 2 + size / MARGIN / 2 * np.array([-1, -1, 1, 1])
    return region_of(cv2.copyMakeBorder(pixels, rim, rim, rim, rim, cv2.BORDER_REFLECT), strayed(box, rng), size, rng)


def region_of(canvas: np.ndarray, box: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Some regions lose detail, as those of a far thing do."""
    pixels = region(canvas, box)
    if rng.random() < FAR:
        coarse = round(size * rng.uniform(*FAR_DETAIL))
        pixels = cv2.resize(pixels, (coarse, coarse), interpolation=cv2.INTER_AREA)
    return filmed(cv2.resize(pixels, (size, size)), rng)
