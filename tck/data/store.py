"""The frame store: the examples as squares of the training size, read by row."""

from functools import lru_cache

import numpy as np

from tck.data.examples import Examples
from tck.media.images import Framing, fit, framed

DECODED_BYTES = 200_000_000  # the most that stays decoded; the rest is read again when asked for
WIDEST = 16 / 9  # a picture that is wider still is a crop of a long thing, not a camera's frame


class FrameStore:
    def __init__(self, examples: Examples, size: int, framing: Framing = "whole") -> None:
        self.examples = examples
        self.size = size
        self.framing = framing
        self._square = lru_cache(DECODED_BYTES // (4 * size**2))(self._decode)

    def _decode(self, row: int) -> tuple[np.ndarray, float]:
        picture = framed(self.examples.picture[row].with_mask(), self.framing)
        square = np.dstack([fit(picture[..., :3], self.size), fit(picture[..., [3] * 3], self.size)[..., 0]])
        return square, min(max(picture.shape[:2]) / min(picture.shape[:2]), WIDEST)

    def read(self, rows: np.ndarray) -> np.ndarray:
        """uint8 [n, size, size, 4]: RGB, and a mask that is 0 on backdrop."""
        return np.array([self._square(row)[0] for row in rows.tolist()], np.uint8).reshape(-1, self.size, self.size, 4)

    def aspects(self, rows: np.ndarray) -> np.ndarray:
        """Each picture's longer side over its shorter."""
        return np.array([self._square(row)[1] for row in rows.tolist()])
