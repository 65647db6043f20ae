"""Carrying an outline into the next frame of a clip by optical flow, which is far cheaper than the teacher."""

import cv2
import numpy as np

from tck.locate.cut.outline import tidied
from tck.media.images import shrink

SIDE = 384  # pixels, at which the flow is found
SLIP = 2.0  # pixels by which a pixel may miss its own place, when it is followed there and back
HELD = 0.9  # of the outline's pixels, that must come back to their places


def followed(mask: np.ndarray, image: np.ndarray, next_image: np.ndarray) -> np.ndarray | None:
    """The mask in `next_image`, or None if the thing has moved or turned too far to be sure."""
    if image.shape != next_image.shape:
        return None
    before, after = (cv2.cvtColor(shrink(each, SIDE), cv2.COLOR_RGB2GRAY) for each in (image, next_image))
    if min(before.shape) < 32:  # the flow's coarsest patches would not fit
        return None
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    forward = flow.calc(before, after, None)  # type: ignore[call-overload]
    back = flow.calc(after, before, None)  # type: ignore[call-overload]
    was_inside = cv2.resize(mask.astype(np.float32), before.shape[::-1], interpolation=cv2.INTER_AREA)
    returned = np.linalg.norm(forward + _pulled(back, forward), axis=2) < SLIP
    if (was_inside * returned).sum() < HELD * was_inside.sum():
        return None
    # Backdrop that the thing has uncovered has no place in the frame before, and so does not come back.
    has_origin = np.linalg.norm(back + _pulled(forward, back), axis=2) < SLIP
    return tidied(cv2.resize(_pulled(was_inside, back) * has_origin, mask.shape[::-1]) > 0.5)


def _pulled(values: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """For each pixel, the value at where it flows to."""
    rows, columns = np.indices(flow.shape[:2], np.float32)
    return cv2.remap(values, columns + flow[..., 0], rows + flow[..., 1], cv2.INTER_LINEAR)
