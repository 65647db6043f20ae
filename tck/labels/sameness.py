"""Whether two pictures are one, though they were shrunk, trimmed or compressed in different ways."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from tck.media.images import THUMBNAIL_SIZE, fit

LOOK = 24  # pixels; the side at which whole pictures are compared
# In grey levels: if no pixel of two looks differs by more, nothing in them has moved. By their mean difference, any
# two dark pictures would be one, as would two small things before the same backdrop.
SAME_PIXEL = 12


def look_of(image: np.ndarray) -> np.ndarray:
    return cv2.resize(fit(image, THUMBNAIL_SIZE), (LOOK, LOOK), interpolation=cv2.INTER_AREA).ravel().astype(np.int16)


def differ(looks: np.ndarray, look: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(looks - look).max(axis=-1) > SAME_PIXEL)


def as_a_frame(photo: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A photo is kept whole. A frame is kept smaller, as the middle part that the network sees."""
    return np.asarray(ImageOps.fit(Image.fromarray(photo), (shape[1], shape[0]), Image.Resampling.BILINEAR))


def is_photo_of(photo: np.ndarray, frame: np.ndarray) -> bool:
    return not differ(look_of(as_a_frame(photo, frame.shape)), look_of(frame))
