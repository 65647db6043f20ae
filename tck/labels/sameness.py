"""Whether two pictures are one, though they were shrunk, trimmed or compressed in different ways."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from tck.media.images import THUMBNAIL_SIZE, fit

LOOK = 24  # pixels; the side at which whole pictures are compared
# In grey levels: if no pixel of two looks differs by more, nothing in them has moved. By their mean difference, any
# two dark pictures would be one, as would two small things before the same backdrop.
SAME_PIXEL = 12
ROUNDING = 1.25  # pixels of a frame, by which it and its photo may be out of line


def look_of(image: np.ndarray) -> np.ndarray:
    return cv2.resize(fit(image, THUMBNAIL_SIZE), (LOOK, LOOK), interpolation=cv2.INTER_AREA).ravel().astype(np.int16)


def differ(looks: np.ndarray, look: np.ndarray, slack: np.ndarray | float = 0) -> np.ndarray:
    return np.asarray((np.abs(looks - look) > SAME_PIXEL + slack).any(axis=-1))


def of_this_photo(looks: np.ndarray, photo: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Which `looks` are its own, had it been kept as a frame of that shape: smaller, and only its middle part."""
    height, width = shape[:2]
    look = look_of(np.asarray(ImageOps.fit(Image.fromarray(photo), (width, height), Image.Resampling.BILINEAR)))
    edges = cv2.morphologyEx(look.reshape(LOOK, LOOK, -1), cv2.MORPH_GRADIENT, np.ones((3, 3))).ravel()
    return ~differ(looks, look, edges * ROUNDING * LOOK / max(height, width))


def is_photo_of(photo: np.ndarray, frame: np.ndarray) -> bool:
    return bool(of_this_photo(look_of(frame), photo, frame.shape))
