"""Boxes as [left, top, right, bottom], and masks."""

import cv2
import numpy as np

MARGIN = 1.3  # the side of the square around a box, over the box's longer one
ROOM = 0.04  # of its longer side, left round a thing in the box that is given out, as people draw them


def areas(boxes: np.ndarray) -> np.ndarray:
    return np.prod(np.maximum(boxes[..., 2:] - boxes[..., :2], 0), axis=-1)


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def longer_sides(boxes: np.ndarray) -> np.ndarray:
    return np.max(boxes[..., 2:] - boxes[..., :2], axis=-1)


def _shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    corners = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    return areas(np.concatenate(corners, axis=-1))


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[first, second]: intersection over union."""
    shared = _shared(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def nesting(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[first, second]: the share of the smaller box that lies in the other."""
    return _shared(first, second) / np.maximum(np.minimum(areas(first)[:, None], areas(second)), 1e-9)


def box_of(mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect((mask > 0).view(np.uint8))
    return np.array([left, top, left + width, top + height], np.float32)


def mask_of(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        mask[window(box, shape, 1)] = True
    return mask


def with_room(boxes: np.ndarray) -> np.ndarray:
    return boxes + longer_sides(boxes)[..., None] * ROOM * np.array([-1, -1, 1, 1], np.float32)


def without_room(boxes: np.ndarray) -> np.ndarray:
    """A thin box keeps at least half its width."""
    middles, halves = np.tile(centres(boxes), 2), np.tile(boxes[..., 2:] - boxes[..., :2], 2) / 2
    inner = np.maximum(halves - longer_sides(boxes)[..., None] * ROOM / (1 + 2 * ROOM), halves / 2)
    return middles + inner * np.array([-1, -1, 1, 1], np.float32)


def window(box: np.ndarray, shape: tuple[int, ...], spare: float) -> tuple[slice, slice]:
    """The rows and columns of the box and `spare` pixels around it, within a picture of this shape."""
    left, top, right, bottom = np.maximum(box + np.array([-1, -1, 1, 1]) * spare, 0).round().astype(int).tolist()
    return slice(top, min(bottom, shape[0])), slice(left, min(right, shape[1]))


def square_around(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """At the picture's own scale, and black where it reaches outside."""
    side = max(2, round(MARGIN * float(longer_sides(box))))
    shift = np.column_stack([np.eye(2), (side / 2 - centres(box)).round()])
    return cv2.warpAffine(image, shift, (side, side), flags=cv2.INTER_NEAREST)


def disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)


def without_holes(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(mask.copy(), outlines, -1, (1,), cv2.FILLED)


def main_blob(mask: np.ndarray, weight: np.ndarray, gap: float) -> np.ndarray:
    """The part of `mask` that holds the most `weight`, joined across gaps of that radius, with its holes filled."""
    joined = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, disc(gap), borderValue=(0,))
    count, parts = cv2.connectedComponents(without_holes(joined | mask))
    if count < 2:
        return np.zeros(mask.shape, bool)
    return np.asarray(parts == 1 + np.bincount(parts.ravel(), weight.ravel())[1:].argmax())
