"""PHOG and CENTRIST: histograms over a pyramid of cells, each vote weighted by its pixel's saliency."""

import cv2
import numpy as np

PHOG_BINS = 40
PHOG_LEVELS = 4
CENTRIST_LEVELS = 3


def normalised(histogram: np.ndarray) -> np.ndarray:
    """Sums to 1. With no votes at all, every bin is as likely."""
    total = histogram.sum()
    return (histogram / total if total > 0 else np.full(len(histogram), 1 / len(histogram))).astype(np.float32)


def _pyramid(bins: np.ndarray, votes: np.ndarray, count: int, levels: int) -> np.ndarray:
    """[cells, count], the whole image first, then each finer level's cells row by row."""
    side = 2 ** (levels - 1)
    rows, columns = (np.arange(length) * side // length for length in bins.shape)
    index = (rows[:, None] * side + columns) * count + bins
    finest = np.bincount(index.ravel(), votes.ravel(), side * side * count)
    return np.concatenate(
        [
            finest.reshape(cells, side // cells, cells, side // cells, count).sum(axis=(1, 3)).reshape(-1, count)
            for cells in 2 ** np.arange(levels)
        ]
    )


def _gradient(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    return np.hypot(across, down), np.arctan2(down, across)


def phog(grey: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Gradient directions over 360° (Bosch et al., 2007); each vote is shared between the two nearest bins."""
    strength, angle = _gradient(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0))
    position = angle / (2 * np.pi) * PHOG_BINS
    lower = np.floor(position).astype(int)
    votes = np.where(strength > 1e-2, strength, 0) * weights
    share = position - lower
    cells = _pyramid(lower % PHOG_BINS, votes * (1 - share), PHOG_BINS, PHOG_LEVELS)
    cells += _pyramid((lower + 1) % PHOG_BINS, votes * share, PHOG_BINS, PHOG_LEVELS)
    return normalised(cells.ravel())


def centrist(grey: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Census codes of the Sobel image (Wu and Rehg, 2011), less codes 0 and 255, which flat areas flood."""
    edges = _gradient(grey)[0]
    around = np.pad(edges, 1, mode="edge")
    height, width = grey.shape
    codes = np.zeros(grey.shape, int)
    for row, column in ((0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)):
        codes = 2 * codes + (edges >= around[row : row + height, column : column + width])
    return normalised(_pyramid(codes, weights, 256, CENTRIST_LEVELS)[:, 1:255].ravel())
