"""Whether a picture, or a part of it, has changed by more than noise."""

import cv2
import numpy as np

CELLS = 80  # along the longer side; each cell averages away the noise of many pixels
CHANGE = 10  # levels of 255 by which a cell must differ, which is more than noise and compression make


def thumbnail_of(picture: np.ndarray) -> np.ndarray:
    step = max(1.0, max(picture.shape[:2]) / CELLS)
    size = (max(1, round(picture.shape[1] / step)), max(1, round(picture.shape[0] / step)))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def changed_cells(thumbnail: np.ndarray, earlier: np.ndarray | None) -> np.ndarray:
    """True for each cell that differs. All do, if there is no earlier thumbnail of that size."""
    if earlier is None or earlier.shape != thumbnail.shape:
        return np.ones(thumbnail.shape[:2], bool)
    red, green, blue = cv2.split(cv2.absdiff(thumbnail, earlier))
    return np.maximum(np.maximum(red, green), blue) > CHANGE
