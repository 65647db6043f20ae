"""Which find is of which true thing, in one picture, as COCO decides it. A thing that has no box may be anywhere."""

import numpy as np

from tck.data.detections import Detections
from tck.locate.boxes import areas, overlaps

MATCH = 0.5  # intersection over union; or, with a crowd, the share of the find that lies in it
NO_MATCH = -1


def matches(found: Detections, things: Detections, by_name: bool) -> np.ndarray:
    """For each find, the thing that it overlaps most among those that no surer find has taken, or NO_MATCH."""
    fits = np.where(np.isnan(things.boxes[:, 0]), 1, np.nan_to_num(overlaps(found.boxes, things.boxes)))
    if by_name:
        fits = fits * things.scores_for(found.classes).T[found.best]
    matched = np.full(len(found), NO_MATCH)
    # What a photo of one thing is taken for is the name of its likeliest region.
    surest = found.confidence if by_name or not np.isnan(things.boxes).all() else found.objectness
    for row in np.argsort(-surest, kind="stable"):
        if fits[row].max(initial=0) >= MATCH:
            matched[row] = fits[row].argmax()
            fits[:, matched[row]] = 0
    return matched


def in_crowd(found: Detections, crowds: Detections) -> np.ndarray:
    """For each find: whether it lies in a crowd of its class, or of no stated class."""
    boxes = found.boxes[:, None]
    corners = [np.maximum(boxes[..., :2], crowds.boxes[:, :2]), np.minimum(boxes[..., 2:], crowds.boxes[:, 2:])]
    is_inside = areas(np.concatenate(corners, axis=-1)) >= MATCH * np.maximum(areas(boxes), 1e-9)
    is_alike = (crowds.scores_for(found.classes).T[found.best] > 0) | ~crowds.scores.any(axis=1)
    return np.asarray(((is_inside | np.isnan(crowds.boxes[:, 0])) & is_alike).any(axis=1))
