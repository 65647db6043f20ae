"""Drawing several things over each other, and the boxes of what then still shows."""

from collections.abc import Sequence

import numpy as np

from tck.locate.boxes import areas, box_of, longer_sides, window
from tck.locate.paste.backdrops import Canvas
from tck.locate.paste.sprite import Pose, Sprite, draw
from tck.locate.student.scales import LARGEST

SEEN = 0.3  # the share of a thing that must show for it to be found; from half of that, it is not backdrop either
SEEN_THROUGH = 0.35  # the share of things that are drawn as if they might be of glass
FAR_TOO_LARGE = 1.6 * LARGEST  # pixels; a part of such a thing is no thing at this level, since a coarser one sees all
NOBODY = -1  # in a map of which thing shows at each pixel


def draw_all(
    pixels: np.ndarray, sprites: Sequence[Sprite], poses: Sequence[Pose], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From back to front. Gives which thing shows at each pixel, and each one's area if all of it showed."""
    owner = np.full(pixels.shape[:2], NOBODY, np.int8)
    whole = np.zeros(len(sprites))
    for at in sorted(range(len(sprites)), key=lambda at: poses[at].place[1] + poses[at].length / 2):
        sprite = sprites[at].seen_through if rng.random() < SEEN_THROUGH else sprites[at]
        drawn = draw(pixels, sprite, poses[at], rng)
        owner[drawn.part][drawn.mask] = at
        whole[at] = drawn.area
    return owner, whole


def boxes_after(
    canvas: Canvas, poses: Sequence[Pose], owner: np.ndarray, whole: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of the pasted things and of the canvas's own, and those that are unsure."""
    pasted = np.array([box_of(owner == at) for at in range(len(poses))]).reshape(-1, 4)
    pasted_showing = np.bincount(owner.ravel() - NOBODY, minlength=len(poses) + 1)[1:]
    real = canvas.boxes.clip(0, len(owner))
    real_showing = np.array([(owner[window(box, owner.shape, 0)] == NOBODY).sum() for box in real])

    boxes = np.vstack([pasted, real])
    areas_if_whole = np.maximum(np.concatenate([whole, areas(canvas.boxes)]), 1)
    shares = np.concatenate([pasted_showing, real_showing]) / areas_if_whole
    fits = np.concatenate([[pose.length for pose in poses], longer_sides(canvas.boxes)]) < FAR_TOO_LARGE
    glimpsed = fits & (shares > SEEN / 2) & (shares <= SEEN)
    return boxes[fits & (shares > SEEN)], np.vstack([canvas.unsure, boxes[glimpsed]])


def mirrored_or_not(canvas: Canvas, rng: np.random.Generator) -> Canvas:
    if rng.random() < 0.5:
        return canvas

    def mirrored(boxes: np.ndarray) -> np.ndarray:
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [len(canvas.pixels), 0, len(canvas.pixels), 0]

    return Canvas(canvas.pixels[:, ::-1], mirrored(canvas.boxes), mirrored(canvas.unsure))
