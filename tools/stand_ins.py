"""Detections that no model made: of a peer, or of a case that is made up."""

from collections.abc import Sequence

import numpy as np

from tck.data.detections import Detections


def detections(
    classes: Sequence[str], best: Sequence[int], confidence: Sequence[float], boxes: object, threshold: float = 0.5
) -> Detections:
    sure = np.array(confidence, np.float32)
    scores = np.eye(len(classes))[np.array(best, int)]
    nothing = np.zeros((len(sure), 0))
    edges = np.array(boxes, float).reshape(-1, 4)
    return Detections(tuple(classes), scores, sure, sure >= np.float32(threshold), edges, sure, nothing, nothing)
