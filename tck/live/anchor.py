"""Where a fixed camera points: the edges of what lies around its zones, by which a later picture is placed.

Only where the edges are counts, and not how strong or which way round, so a change of light leaves them alone.
"""

from dataclasses import dataclass

import cv2
import numpy as np

WIDTH = 160  # pixels, at which pictures are compared
NEARBY = 2  # of those, that are searched first
FARTHEST = 0.4  # of a side, that is searched
FAINTEST_EDGE = 0.05  # of the mean brightness; noise stays below it
FEWEST_EDGES = 0.04  # the share of the picture that must have edges and lie outside the zones
CERTAIN = 0.55  # the correlation from which no other place is searched
NEARLY_AS_GOOD = 0.85  # of the best correlation, at which the camera is taken to be where it was
LEAST_SHIFT = 0.4  # pixels
SAME_SHIFT = 0.003  # of the picture, between two checks of a camera that is at rest
ADAPTING = 120.0  # seconds, over which it takes on the scene's changing looks


@dataclass(frozen=True)
class Placing:
    shift: np.ndarray  # of the picture since the start, in shares of its width and height
    likeness: float  # the correlation there
    likeness_as_before: float  # and where it was
    has_stayed: bool

    def agrees_with(self, other: "Placing") -> bool:
        return self.has_stayed == other.has_stayed and np.abs(self.shift - other.shift).max() < SAME_SHIFT


def edges_of(picture: np.ndarray) -> np.ndarray:
    size = (WIDTH, max(round(WIDTH * picture.shape[0] / picture.shape[1]), 16))
    small = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    grey = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.7)
    steps = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8))
    around = cv2.blur(steps, (7, 7))
    return np.asarray((steps - around) / (around + FAINTEST_EDGE * cv2.blur(grey, (7, 7)) / 4 + 0.25))


class Anchor:
    """`fixed` is 0 where things come and go."""

    def __init__(self, edges: np.ndarray, fixed: np.ndarray, shift: np.ndarray) -> None:
        self._size = np.array(edges.shape[::-1])
        self._first = self._lately = self._moved_back(edges, shift) * fixed

    @property
    def has_edges(self) -> bool:
        return bool(np.mean(np.abs(self._first) > 0.25) > FEWEST_EDGES)

    def fits(self, edges: np.ndarray) -> bool:
        return edges.shape == self._first.shape

    def place(self, edges: np.ndarray, fixed: np.ndarray, shift: np.ndarray) -> Placing:
        """It has stayed at `shift`, unless another is clearly better."""
        # The first look keeps its half, or a camera that creeps would take its anchor with it.
        known = (self._first + self._lately) * fixed
        edges = self._moved_back(edges, shift)
        scale = np.linalg.norm(known) * np.linalg.norm(edges * fixed) + 1e-9
        scores = _correlations(edges, known, np.array([NEARBY, NEARBY])) / scale
        here = scores[NEARBY, NEARBY]
        if scores.max() < CERTAIN or scores.max() > scores[1:-1, 1:-1].max():
            scores = _correlations(edges, known, (FARTHEST * self._size).astype(int)) / scale
        step = _peak_of(scores)
        if here >= NEARLY_AS_GOOD * scores.max() and (scores.max() < CERTAIN or np.abs(step).max() < LEAST_SHIFT):
            return Placing(shift, float(here), float(here), has_stayed=True)
        return Placing(shift + step / self._size, float(scores.max()), float(here), has_stayed=False)

    def adapt(self, edges: np.ndarray, fixed: np.ndarray, shift: np.ndarray, seconds: float) -> None:
        share = min(seconds / ADAPTING, 0.5)
        self._lately = self._lately + share * (self._moved_back(edges, shift) * fixed - self._lately)

    def _moved_back(self, edges: np.ndarray, shift: np.ndarray) -> np.ndarray:
        matrix = np.column_stack([np.eye(2), -shift * self._size])
        return cv2.warpAffine(edges, matrix, edges.shape[::-1]) if shift.any() else edges


def _correlations(edges: np.ndarray, known: np.ndarray, reach: np.ndarray) -> np.ndarray:
    across, down = reach.tolist()
    padded = cv2.copyMakeBorder(edges, down, down, across, across, cv2.BORDER_CONSTANT)
    return cv2.matchTemplate(padded, known.astype(np.float32), cv2.TM_CCORR)


def _peak_of(scores: np.ndarray) -> np.ndarray:
    """Across and down from the middle, to a part of a pixel: the top of a parabola through the best three."""
    row, column = np.unravel_index(scores[1:-1, 1:-1].argmax(), np.subtract(scores.shape, 2))
    lines = np.stack([scores[row + 1, column : column + 3], scores[row : row + 3, column + 1]])
    before, best, after = lines.T
    between = np.clip((after - before) / np.maximum(2 * (2 * best - before - after), 1e-9), -0.5, 0.5)
    return np.asarray(np.array([column, row]) + 1 + between - np.array(scores.shape[::-1]) // 2)
