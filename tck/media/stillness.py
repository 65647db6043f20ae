"""Whether a picture, or a part of it, has changed by more than noise."""

import dataclasses
import math

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from tck.media.video import Frame

CELLS = 80  # along the longer side; each cell averages away the noise of many pixels
CHANGE = 10  # levels of 255 by which a cell must differ, which is more than noise and compression make
DOZE_AFTER = 2.0  # seconds without a change, by when tracks, votes and zones have come to rest
DOZING_INTERVAL = 1.0  # seconds between the frames that are answered after that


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


class Doze:
    """Thins out the frames of a scene in which nothing changes. The first one that differs is always taken."""

    def __init__(self) -> None:
        self._converter = VideoReformatter()  # its own, since one that is asked for two sizes starts afresh each time
        self._at_rest: np.ndarray | None = None
        self._changed = -math.inf
        self._taken = -math.inf

    def takes(self, frame: Frame) -> bool:
        glanced = dataclasses.replace(frame, converter=frame.converter and self._converter)
        thumbnail = thumbnail_of(glanced.pixels(CELLS))
        if frame.after_gap or changed_cells(thumbnail, self._at_rest).any():
            self._at_rest = thumbnail
            self._changed = frame.time
        if frame.time - self._changed > DOZE_AFTER and frame.time - self._taken < DOZING_INTERVAL:
            return False
        self._taken = frame.time
        return True
