"""A thing's region as the finder would give it in use: a little astray, perhaps from afar, by another camera."""

import cv2
import numpy as np

from tck.locate.boxes import longer_sides
from tck.locate.cropping import Cropping
from tck.locate.paste.painting import filmed
from tck.media.images import shrink

BOX_ERROR = 0.035  # of a square box's side; how far the finder's edges stray
FAR = 0.4  # the share of regions that lose detail
FAR_DETAIL = (0.3, 0.8)  # of their side, that they keep


def strayed(box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    inwards = rng.exponential(BOX_ERROR / 2, 4) * [1, 1, -1, -1]  # a cut-out may have kept some of its shadow
    shares = (rng.normal(0, BOX_ERROR, 4) + inwards).clip(-0.2, 0.2)
    sides = np.tile(box[2:] - box[:2], 2)
    return box + shares * np.minimum(np.sqrt(sides * longer_sides(box)), 2 * sides)


def refilmed(region: np.ndarray, cropping: Cropping, rng: np.random.Generator) -> np.ndarray:
    """A region again, as another camera and another slip of the finder would give it."""
    pixels = shrink(region, cropping.size)
    rim = cropping.size // 4
    canvas = cv2.copyMakeBorder(pixels, rim, rim, rim, rim, cv2.BORDER_REFLECT)
    return region_of(canvas, strayed(rim + cropping.box_in(pixels), rng), cropping, rng)


def region_of(canvas: np.ndarray, box: np.ndarray, cropping: Cropping, rng: np.random.Generator) -> np.ndarray:
    """Some regions lose detail, as those of a far thing do."""
    pixels = cropping.region(canvas, box)
    if rng.random() < FAR:
        pixels = shrink(pixels, round(cropping.size * rng.uniform(*FAR_DETAIL)))
    return filmed(shrink(pixels, cropping.size), rng)
