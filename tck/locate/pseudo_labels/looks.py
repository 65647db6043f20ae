"""What a box looks like: to the teacher, and by its colours, to which the teacher is nearly blind."""

from collections.abc import Iterable

import cv2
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
INSIDE = np.array([0.1, 0.1, -0.1, -0.1])  # shares of a box that are mostly backdrop
SHADES = 5  # of each of red, green and blue
SEEN = slice(0, CHANNELS)  # the parts of a look
COLOURS = slice(CHANNELS, CHANNELS + SHADES**3)

InPicture = tuple[np.ndarray, np.ndarray]  # a picture, and a box in it


def looks_of(boxes: Iterable[InPicture], teacher: Teacher) -> np.ndarray:
    """A vector for each box."""
    looks = []
    for image, box in boxes:
        whole = image[window(box, image.shape, 1 + SURROUNDS * float(longer_sides(box)))]
        inside = image[window(box + INSIDE * np.tile(box[2:] - box[:2], 2), image.shape, 1)]
        looks.append(np.concatenate([_mean_patch(whole, teacher), colours_of(inside)]))
    return np.array(looks, np.float32).reshape(-1, COLOURS.stop)


def colours_of(image: np.ndarray) -> np.ndarray:
    counts = cv2.calcHist([np.ascontiguousarray(image)], [0, 1, 2], None, [SHADES] * 3, [0, 256] * 3).ravel()
    return np.sqrt(counts / counts.sum())


def _mean_patch(crop: np.ndarray, teacher: Teacher) -> np.ndarray:
    rows, columns = patch_grid(crop.shape, PATCHES)
    crop = np.asarray(Image.fromarray(crop).resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC))
    key = fingerprint("look", DINO.sha256, crop.shape, content_key(crop.tobytes()))
    look = teacher.cache.load_array(key)
    if look is None:
        look = teacher.describe(crop[None])[0, 1:].mean(axis=0)
        teacher.cache.save_array(key, look)
    return look
