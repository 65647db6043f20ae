"""Whether a picture, or a part of it, has changed by more than noise."""

import dataclasses
import math
from collections.abc import Sequence

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from tck.media.video import Frame

CELLS = 80  # along the longer side; each cell averages away the noise of many pixels
CHANGE = 10  # levels of 255 by which a cell must differ, which is more than noise and compression make
DOZE_AFTER = 2.0  # seconds without a change, by when tracks, votes and zones have come to rest
DOZING_INTERVAL = 1.0  # seconds between the frames that are answered after that
OVERLAY = 0.12  # of the height, at the top and at the bottom
TINT = 8  # levels by which the colour of a grey picture may vary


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


def without_overlays(thumbnail: np.ndarray) -> np.ndarray:
    """Without the strips in which cameras write their name and the time."""
    strip = round(OVERLAY * len(thumbnail))
    return thumbnail[strip : len(thumbnail) - strip]


def is_grey(thumbnail: np.ndarray) -> bool:
    """As a camera's night mode is, which may leave a tint, and an overlay in colour."""
    red, green, blue = cv2.split(without_overlays(thumbnail).astype(np.int16))
    return bool(max(np.ptp(red - green), np.ptp(blue - green)) <= TINT)


@dataclasses.dataclass(frozen=True)
class Attention:
    """Where in a camera's picture a change can alter an answer. Points are in pixels of a frame of this `size`."""

    outlines: Sequence[Sequence[tuple[float, float]]] = ()
    everywhere: bool = True  # but for the overlays' strips
    size: tuple[int, int] | None = None  # or else of the frame itself

    def cells(self, shape: tuple[int, ...], frame: tuple[int, int]) -> np.ndarray:
        scale = np.divide(shape[1::-1], self.size or frame[::-1])
        near = np.zeros(shape[:2], np.uint8)
        for outline in self.outlines:
            cv2.fillPoly(near, [np.multiply(outline, scale).astype(np.int32)], (1,))
        cells = cv2.dilate(near, np.ones((3, 3), np.uint8)) > 0
        without_overlays(cells)[:] |= self.everywhere
        return cells


class Doze:
    """Thins out the frames of a scene in which nothing changes, to one a second.

    The first that differs is always taken. A change too small for a cell waits for that one frame.
    """

    def __init__(self, attention: Attention) -> None:
        self._attention = attention
        self._converter = VideoReformatter()  # its own, since one that is asked for two sizes starts afresh each time
        self._attended = np.zeros((0, 0), bool)
        self._at_rest: np.ndarray | None = None
        self._changed = -math.inf
        self._taken = -math.inf

    def glance_at(self, frame: Frame) -> np.ndarray:
        return thumbnail_of(dataclasses.replace(frame, converter=frame.converter and self._converter).pixels(CELLS))

    def takes(self, frame: Frame, thumbnail: np.ndarray) -> bool:
        if self._attended.shape != thumbnail.shape[:2]:
            self._attended = self._attention.cells(thumbnail.shape, frame.shape)
        if frame.after_gap or (changed_cells(thumbnail, self._at_rest) & self._attended).any():
            self._at_rest = thumbnail
            self._changed = frame.time
        if frame.time - self._changed > DOZE_AFTER and frame.time - self._taken < DOZING_INTERVAL:
            return False
        self._taken = frame.time
        return True
