"""Cutting out with neither a teacher nor a shared scene: the thing is what has colours that the rim lacks."""

import cv2
import numpy as np

from tck.locate.boxes import box_of, disc, longer_sides, main_blob, window
from tck.locate.cut.views import Point, cell_at
from tck.media.images import shrink

GUESS_SIDE = 128  # pixels of the picture, for the first guess
EDGE_SIDE = 160  # pixels of the part of the picture in which the edge is found
RIM = 0.06  # of each side
RIM_COLOURS = 120  # that are sampled from the rim
COMMON = 1 / 12  # of the rim; a rarer colour there may be the thing's own
UNLIKE = 10.0  # in Lab; a nearer colour is the surface's


def cut_from_plain(image: np.ndarray, point: Point | None = None) -> np.ndarray:
    """What stands out nearest to `point`, or to the middle. The mask is empty if nothing does."""
    unlike = _unlike_rim(shrink(image, GUESS_SIDE))
    levels = (255 * np.sqrt(unlike / (unlike.max() + UNLIKE))).astype(np.uint8)
    stands_out = (cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1] > 0) & (unlike > UNLIKE)
    row, column = cell_at(point or (0.5, 0.5), unlike.shape)
    rows, columns = np.indices(unlike.shape)
    reach = 2 if point else 0.3 * GUESS_SIDE  # pixels; a point is exact, and the middle only likely
    nearness = np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / reach**2)
    blob = main_blob(stands_out, unlike * nearness, 2)
    return snapped(image, cv2.resize(blob.astype(np.float32), image.shape[1::-1]) > 0.5)


def snapped(image: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The guess, moved by GrabCut to the edges that the picture has near it."""
    mask = np.zeros(guess.shape, bool)
    if not guess.any():
        return mask
    box = box_of(guess)
    part = window(box, image.shape, 0.25 * float(longer_sides(box)))
    small = shrink(image[part], EDGE_SIDE)
    inside = cv2.resize(guess[part].astype(np.uint8), small.shape[1::-1])
    reach = np.sqrt(inside.sum()) / 5
    marks = np.where(cv2.dilate(inside, disc(reach)), cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    marks[inside > 0] = cv2.GC_PR_FGD
    marks[cv2.erode(inside, disc(1.5 * reach)) > 0] = cv2.GC_FGD
    if 10 < inside.sum() < inside.size - 10:  # GrabCut needs samples of both
        cv2.setRNGSeed(0)
        cv2.grabCut(small, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    inside = cv2.morphologyEx(marks & 1, cv2.MORPH_OPEN, disc(1))
    blob = main_blob(inside > 0, inside, reach / 3)
    mask[part] = cv2.resize(blob.astype(np.float32), mask[part].shape[::-1]) > 0.5
    return mask


def _unlike_rim(image: np.ndarray) -> np.ndarray:
    """How far each pixel's colour is from those that are common on the rim."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32)
    inset = round(RIM * GUESS_SIDE)
    rim = np.ones(image.shape[:2], bool)
    rim[inset:-inset, inset:-inset] = False
    palette = lab[rim][:: rim.sum() // RIM_COLOURS + 1]
    colours = lab.reshape(-1, 3)
    squared = (colours**2).sum(axis=1)[:, None] - 2 * colours @ palette.T + (palette**2).sum(axis=1)
    rank = int(COMMON * len(palette))
    unlike = np.sqrt(np.maximum(np.partition(squared, rank, axis=1)[:, rank], 0))
    return cv2.GaussianBlur(unlike.reshape(rim.shape), (0, 0), 0.7)
