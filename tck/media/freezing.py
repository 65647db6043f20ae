"""Telling a camera that repeats one picture from one that looks at a still scene: its noise stops all at once.

A source that never had noise may rightly repeat itself, and so may one whose noise fades as the light grows.
"""

import math
import zlib
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from tck.media.stillness import CHANGE, without_overlays

FROZEN_AFTER = 40.0  # seconds
BEFORE = 8.0  # seconds before those, in which half of the frames must have been noisy
NEW = 0.15  # the share of a frozen camera's frames that may be new, since its encoder renews them at each key frame
REMEMBERED = 600  # pictures; an encoder that is given one picture goes round a few versions of it
NOISY = 0.02  # the share of the cells in which nothing moves that differ a little from the frame before
THAWED = 8  # new frames running


class Step(NamedTuple):
    time: float
    is_new: bool
    is_noisy: bool


class Freezing:
    def __init__(self) -> None:
        self._checksums = deque[int](maxlen=REMEMBERED)
        self._recent = deque[Step]()
        self._earlier = deque[Step]()
        self._new = 0  # of the recent
        self._before: np.ndarray | None = None
        self._moved = -math.inf
        self._is_frozen = False

    def is_frozen(self, thumbnail: np.ndarray, time: float) -> bool:
        """Call it for every frame that really came. A recorder's clock may run on over a frozen picture."""
        self._note(np.ascontiguousarray(without_overlays(thumbnail)), time)
        is_thawed = len(self._recent) >= THAWED and all(self._recent[-at].is_new for at in range(1, THAWED + 1))
        if time - self._moved < FROZEN_AFTER or is_thawed:
            self._is_frozen = False
        elif self._new < NEW * len(self._recent):
            self._is_frozen |= sum(step.is_noisy for step in self._earlier) > len(self._earlier) / 2
        return self._is_frozen

    def _note(self, picture: np.ndarray, time: float) -> None:
        before = self._before if self._before is not None and self._before.shape == picture.shape else picture
        self._before = picture
        differences = np.ascontiguousarray(cv2.absdiff(picture, before)[..., 1])
        if differences.max() > CHANGE:
            self._moved = time
        if np.mean(differences > CHANGE) > 1 / 2:  # in another light, it may have no noise
            self._recent.clear()
            self._earlier.clear()
            self._new = 0
        is_new = (checksum := zlib.crc32(picture.data)) not in self._checksums
        self._checksums.extend([checksum] if is_new else ())
        at_rest = cv2.dilate(differences, np.ones((5, 5), np.uint8)) <= CHANGE
        now, then = picture[..., 1][at_rest], before[..., 1][at_rest]
        # Noise goes both ways, and a fading light only one.
        is_noisy = min(np.count_nonzero(now > then), np.count_nonzero(now < then)) > NOISY / 2 * now.size
        self._recent.append(Step(time, is_new, is_new and bool(is_noisy)))
        self._new += is_new
        while self._recent[0].time < time - FROZEN_AFTER:
            self._earlier.append(self._recent.popleft())
            self._new -= self._earlier[-1].is_new
        while self._earlier and self._earlier[0].time < time - FROZEN_AFTER - BEFORE:
            self._earlier.popleft()
