"""How a picture differs from others of the same scene, once they are lined up with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tck.locate.boxes import box_of, disc, longer_sides, main_blob, window

SMALL = 256  # pixels; the longer side at which pictures are lined up and the thing is looked for

# In grey levels:
CHANGED = 10.0  # beyond what any pixel nearby in the other picture has; less is noise
AGREED = 12.0  # by which the other pictures may differ, where they show the bare scene
STRONG = 70  # a change that no shadow or reflection makes
DARK = 128  # below this, a glossy surface mirrors things
SHADOW_TINT = 6.0  # a shadow dims each channel by one factor, to within this

DARKEST_SHADOW = 0.5  # of the light
SHADOW_WEIGHT = 0.4  # that a change keeps, if it may be a shadow
FAINTEST = 0.15  # of a thing's strongest change; less is its glow or reflection
MOSTLY_SEEN = 0.8  # of what lies behind the thing, for the picture to be given without it
ANOTHER_SCENE = 0.6  # of the picture; where more differs, the others show somewhere else
NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Sketch:
    """Where the thing seems to be, at the small size."""

    blob: np.ndarray
    clarity: float  # the blob's share of all that differs
    warps: list[np.ndarray]  # from our pixels to each other picture's


def sketched(small: np.ndarray, others: Sequence[np.ndarray]) -> Sketch:
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    corners = cv2.goodFeaturesToTrack(grey, maxCorners=150, qualityLevel=0.01, minDistance=8)
    warps = [_lined_up(grey, corners, cv2.cvtColor(other, cv2.COLOR_RGB2GRAY)) for other in others]
    change, _, _ = _change(
        small, [_warped(other, warp, small.shape) for other, warp in zip(others, warps, strict=True)]
    )
    weight = np.maximum(change - CHANGED, 0)
    blob = main_blob(change > CHANGED, weight, 2)
    # The added weight keeps a speck from being all that differs.
    clarity = weight[blob].sum() / (weight.sum() + 20 * CHANGED) if blob.mean() < ANOTHER_SCENE else 0
    return Sketch(blob, float(clarity), warps)


def cut_by_difference(
    image: np.ndarray, others: Sequence[np.ndarray], sketch: Sketch
) -> tuple[np.ndarray, np.ndarray | None]:
    """The mask of what differs, at full size, and the picture without it, if the others show what lies behind."""
    scale = max(image.shape[:2]) / SMALL
    box = box_of(sketch.blob) * scale
    side = float(longer_sides(box))
    part = window(box, image.shape, 0.5 * side + 4 * scale)
    enlarge = np.diag([scale, scale, 1])
    shift = np.array([[1, 0, part[1].start], [0, 1, part[0].start], [0, 0, 1]])
    behind = [
        _warped(other, enlarge @ warp @ np.linalg.inv(enlarge) @ shift, image[part].shape)
        for other, warp in zip(others, sketch.warps, strict=True)
    ]
    change, scene, agreed = _change(image[part], behind)
    least = max(CHANGED, FAINTEST * np.quantile(change, 0.97))
    mask = np.zeros(image.shape[:2], bool)
    mask[part] = main_blob(change > least, change, gap=max(2.0, 0.06 * side))
    if not mask.any() or agreed[mask[part]].mean() < MOSTLY_SEEN:
        return mask, None
    with_shadow = cv2.dilate(mask[part].view(np.uint8), disc(0.25 * side))
    share = cv2.blur(with_shadow.astype(np.float32), (7, 7))
    bare = image.copy()
    bare[part] = cv2.blendLinear(scene, image[part], share, 1 - share)
    return mask, bare


def _lined_up(grey: np.ndarray, corners: np.ndarray | None, other: np.ndarray) -> np.ndarray:
    """No change, unless points all over the picture agree on one."""
    if corners is None:
        return np.eye(3)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(grey, other, corners, corners.copy(), winSize=(13, 13), maxLevel=3)
    ours = corners[found > 0]
    if len(ours) <= 12:
        return np.eye(3)
    warp, agree = cv2.findHomography(ours, moved[found > 0], cv2.RANSAC, 0.7, maxIters=100)
    if warp is None or agree is None or agree.mean() < 0.4:
        return np.eye(3)
    spread = np.ptp(ours[agree.ravel() > 0], axis=0) / grey.shape[::-1]
    return warp if spread.min() > 0.5 else np.eye(3)


def _warped(image: np.ndarray, warp: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, warp, (shape[1], shape[0]), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _change(image: np.ndarray, others: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How far each pixel is from the bare scene; that scene; and where most of the others agree on it.

    Where they do not, other things stand in most of them, and a pixel is compared with the one that it is most like.
    """
    scene = _middle(others)
    agreed = _middle([_strongest(cv2.absdiff(other, scene)) for other in others]) < AGREED
    change = _beyond(image, scene)
    if not agreed.all():
        change = np.where(agreed, change, np.minimum.reduce([_beyond(image, other) for other in others]))
    ours = image.astype(np.float32)
    theirs = scene.astype(np.float32)
    weight = np.where(_shadowed(ours, theirs), SHADOW_WEIGHT, 1) * ~(_mirrored(ours, theirs) & (change < STRONG))
    return change * weight, scene, agreed


def _shadowed(image: np.ndarray, scene: np.ndarray) -> np.ndarray:
    dimming = cv2.transform(image, np.ones((1, 3))) / (cv2.transform(scene, np.ones((1, 3))) + 1)
    tint = _strongest(np.abs(image - dimming[..., None] * scene))
    return (dimming > DARKEST_SHADOW) & (dimming < 1) & (tint < SHADOW_TINT)


def _mirrored(image: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """On a dark, glossy surface a reflection takes away glare, and leaves the colour."""
    own_hue, scene_hue = (pixels - cv2.transform(pixels, np.full((3, 3), 1 / 3)) for pixels in (image, scene))
    same_hue = _strongest(np.abs(own_hue - scene_hue)) < 0.6 * _strongest(np.abs(scene_hue)) - 2
    return (_strongest(scene) < DARK) & same_hue


def _middle(images: Sequence[np.ndarray]) -> np.ndarray:
    """The median. For a few large arrays, a bubble sort of them whole is many times faster than NumPy's."""
    ranked = list(images)
    for end in range(len(ranked) - 1, len(ranked) // 2 - 1, -1):
        for at in range(end):
            ranked[at : at + 2] = np.minimum(*ranked[at : at + 2]), np.maximum(*ranked[at : at + 2])
    return ranked[len(ranked) // 2]


def _strongest(channels: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2])


def _beyond(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much each pixel lies outside the range that the other has within a pixel of it."""
    above = cv2.subtract(image, cv2.dilate(other, NEIGHBOURS))
    below = cv2.subtract(cv2.erode(other, NEIGHBOURS), image)
    return _strongest(cv2.max(above, below))
