"""Photos that someone has cropped to their thing. They have no backdrop to compare, and their frame is its box."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.locate.boxes import areas, box_of
from tck.locate.cut.outline import Slices, placed
from tck.locate.cut.views import Cut, View
from tck.teacher import Prompt, Teacher

FEWEST_SHAPES = 3  # two cameras may have taken a class's photos
SURROUNDS = 0.2  # of its longer side, that is made up round a crop, since outlining needs some
FILLS = 0.4  # of the photo; an outline with a smaller box shows that it is no crop
FADING = 0.04  # of the side, over which they do


def cut_crops(views: Sequence[View], known: Sequence[View], teacher: Teacher, progress: Progress) -> dict[int, Cut]:
    """Of those views that are crops, by their number."""
    cropped = _cropped_classes([*views, *known], {view.label for view in views})
    suspects = [at for at, view in enumerate(views) if view.label in cropped and not view.is_marked]
    cuts = {}
    for at in counted(suspects, len(suspects), "Cutting out", progress):
        mask = _outline(views[at].picture.image(), teacher)
        if mask is not None and not (cut := Cut.of(mask)).fault:
            cuts[at] = replace(cut, is_crop=True)
    return cuts


def _cropped_classes(views: Sequence[View], labels: Collection[str]) -> set[str]:
    """A camera gives all its pictures one shape, and cropping gives each its own."""
    shapes: dict[str, list[float]] = {label: [] for label in labels}
    for view in views:
        if view.label in shapes:
            sides = view.picture.image().shape[:2]
            shapes[view.label].append(round(max(sides) / min(sides), 2))
    return {label for label, own in shapes.items() if len(set(own)) >= max(FEWEST_SHAPES, len(own) / 2)}


def _outline(image: np.ndarray, teacher: Teacher) -> np.ndarray | None:
    """None if nothing fills it after all. Of SAM's offers, the thing is one that spans the photo, but not its rim."""
    padded, part = _with_surrounds(image)
    rows, columns = part
    box = np.array([columns.start, rows.start, columns.stop, rows.stop]) / len(padded)
    inner = tuple((0.5 + (box - 0.5) * 0.9).round(3).tolist())
    middle = ((0.5, 0.5),)
    logits, quality = teacher.outlines(padded, [Prompt(box=inner), Prompt(middle, inner), Prompt(middle)])
    everything = (slice(0, len(padded)), slice(0, len(padded)))
    offers = [placed(each, everything, padded.shape) for each in logits]
    masks = np.array([offer[part] for offer in offers])
    spans = areas(np.array([*map(box_of, masks)])) / masks[0].size
    on_rim = _rim(masks.transpose(1, 2, 0)).mean(axis=0)
    within = masks.sum(axis=(1, 2)) / (np.sum(offers, axis=(1, 2)) + 1)
    merit = quality * np.sqrt(spans * masks.mean(axis=(1, 2))) * (1 - on_rim) ** 2 * within
    best = merit.argmax()
    return masks[best] if spans[best] >= FILLS else None


def _with_surrounds(image: np.ndarray) -> tuple[np.ndarray, Slices]:
    """A square in which the photo fades into the colour of its rim, with no seam to outline; and where it lies."""
    height, width = image.shape[:2]
    side = round((1 + 2 * SURROUNDS) * max(height, width))
    top, left = (side - height) // 2, (side - width) // 2
    part = (slice(top, top + height), slice(left, left + width))
    smeared = np.pad(image, [(top, side - height - top), (left, side - width - left), (0, 0)], mode="edge")
    outside = np.ones((side, side), np.uint8)
    outside[part] = 0
    fading = np.exp(-cv2.distanceTransform(outside, cv2.DIST_L2, 3) / (FADING * side))[..., None]
    return (fading * smeared + (1 - fading) * np.median(_rim(image), axis=0)).astype(np.uint8), part


def _rim(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
