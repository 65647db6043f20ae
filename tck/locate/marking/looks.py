"""What a box looks like to the teacher."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from tck.data.cache import fingerprint
from tck.data.pictures import content_key
from tck.locate.boxes import longer_sides, window
from tck.teacher import Teacher
from tck.teacher.dino import CHANNELS, DINO, PATCH
from tck.teacher.teacher import patch_grid

PATCHES = 56  # that a box is divided into
SURROUNDS = 0.05  # of its longer side, that is seen around a box

InPicture = tuple[np.ndarray, np.ndarray]  # a picture, and a box in it


def looks_of(boxes: Iterable[InPicture], teacher: Teacher) -> np.ndarray:
    """A vector for each box."""
    crops = (image[window(box, image.shape, 1 + SURROUNDS * float(longer_sides(box)))] for image, box in boxes)
    return np.array([_mean_patch(crop, teacher) for crop in crops], np.float32).reshape(-1, CHANNELS)


def _mean_patch(crop: np.ndarray, teacher: Teacher) -> np.ndarray:
    rows, columns = patch_grid(crop.shape, PATCHES)
    crop = np.asarray(Image.fromarray(crop).resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC))
    key = fingerprint("look", DINO.sha256, crop.shape, content_key(crop.tobytes()))
    look = teacher.cache.load_array(key)
    if look is None:
        look = teacher.describe(crop[None])[0, 1:].mean(axis=0)
        teacher.cache.save_array(key, look)
    return look
