"""Photos that someone has cropped to their thing. They have no backdrop to compare, and their frame is its box."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.locate.boxes import areas, box_of
from tck.locate.cut.outline import Slices, placed
from tck.locate.cut.views import Cut, View
from tck.teacher import Prompt, Teacher

CAMERAS = 2  # that may have taken most of a class's photos
SURROUNDS = 0.2  # of its longer side, that is made up round a crop, since outlining needs some
FADING = 0.04  # of the side, over which they do
BACKED = 0.45  # with less in most of a class's photos, they have shapes of their own for another reason


def cut_crops(views: Sequence[View], known: Sequence[View], teacher: Teacher, progress: Progress) -> dict[int, Cut]:
    """Of those views that are crops, by their number."""
    cropped = _cropped_classes([*views, *known], {view.label for view in views})
    suspects = [at for at, view in enumerate(views) if view.label in cropped and not view.is_marked]
    outlines = {
        at: _outline(views[at].picture.image(), teacher)
        for at in counted(suspects, len(suspects), "Cutting out", progress)
    }
    cuts: dict[int, Cut] = {}
    for label in cropped:
        own = {at: outline for at, outline in outlines.items() if views[at].label == label}
        if own and np.median([backing for _, backing in own.values()]) >= BACKED:
            cuts |= {at: replace(Cut.of(mask), is_crop=True) for at, (mask, _) in own.items()}
    return {at: cut for at, cut in cuts.items() if not cut.fault}


def _cropped_classes(views: Sequence[View], labels: Collection[str]) -> set[str]:
    """A camera gives all its pictures one shape, and cropping gives each its own."""
    shapes = {label: Counter[tuple[int, ...]]() for label in labels}
    for view in {(view.label, view.clip): view for view in views if view.label in shapes}.values():
        shapes[view.label][tuple(sorted(view.picture.image().shape[:2]))] += 1
    return {
        label
        for label, own in shapes.items()
        if len(own) > CAMERAS and sum(count for _, count in own.most_common(CAMERAS)) <= max(CAMERAS, own.total() / 2)
    }


def _outline(image: np.ndarray, teacher: Teacher) -> tuple[np.ndarray, float]:
    """Of SAM's offers, the one that spans the photo, but not its rim; and from 0 to 1, how far that is backed.

    SAM fills any box that it is given, so only what it offers for a bare point can back an outline.
    """
    padded, part = _with_surrounds(image)
    rows, columns = part
    box = np.array([columns.start, rows.start, columns.stop, rows.stop]) / len(padded)
    inner = tuple((0.5 + (box - 0.5) * 0.9).round(3).tolist())
    middle = ((0.5, 0.5),)
    logits, quality = teacher.outlines(padded, [Prompt(box=inner), Prompt(middle, inner), Prompt(middle)])
    everything = (slice(0, len(padded)), slice(0, len(padded)))
    offers = np.array([placed(each, everything, padded.shape) for each in logits])
    masks = offers[:, rows, columns]
    spans = areas(np.array([*map(box_of, masks)])) / masks[0].size
    on_rim = _rim(masks.transpose(1, 2, 0)).mean(axis=0)
    within = masks.sum(axis=(1, 2)) / (offers.sum(axis=(1, 2)) + 1)
    merit = quality * np.sqrt(spans * masks.mean(axis=(1, 2))) * (1 - on_rim) ** 2 * within
    best = merit.argmax()
    agreement = (offers & offers[best]).sum(axis=(1, 2)) / ((offers | offers[best]).sum(axis=(1, 2)) + 1)
    return masks[best], float(np.split(agreement * quality, 3)[-1].max())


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
