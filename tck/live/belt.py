"""Telling a belt from a knock: a knocked camera jumps and stays, and a belt slides on from place to place."""

import cv2
import numpy as np

SECONDS = 1.0  # of sliding
CHECKS = 3  # running, in those
CHANGED = 0.15  # by how much the edges round a place differ on average, where it has moved
AROUND = (9, 9)  # pixels


class Belt:
    """The part of the picture that has been seen to slide, and so says nothing of where the camera points."""

    def __init__(self) -> None:
        self._cells = np.zeros((0, 0), bool)
        self._start: tuple[np.ndarray, float] | None = None  # the edges and the time at which the sliding began
        self._checks = 0

    def clear_of(self, shape: tuple[int, ...]) -> np.ndarray:
        return ~self._cells if self._cells.shape == shape else np.ones(shape, bool)

    def is_learned(self, edges: np.ndarray, is_sliding: bool, time: float) -> bool:
        """Call it at each check. True when more of the picture has just been found to be a belt."""
        if not is_sliding:
            self._start, self._checks = None, 0
            return False
        self._start = first, since = self._start or (edges, time)
        self._checks += 1
        if self._checks < CHECKS or time - since < SECONDS:
            return False
        self._cells = ~self.clear_of(edges.shape) | (cv2.blur(np.abs(edges - first), AROUND) > CHANGED)
        self._start, self._checks = None, 0
        return True
