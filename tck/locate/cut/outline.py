"""From where a thing roughly is to its exact outline: SAM offers several, and the one that agrees best is taken."""

import cv2
import numpy as np

from tck.locate.boxes import box_of, longer_sides, overlaps, window, without_holes
from tck.locate.cut.plain import snapped
from tck.locate.cut.views import Point, cell_at
from tck.teacher import OFFER_SIDE, Prompt, Teacher

Window = tuple[slice, slice]

CONTEXT = 0.35  # of a thing's longer side, that SAM is shown on each side of it
POINTS = 3  # on the thing, in a prompt
SCRAP = 0.1  # of an outline's largest piece; a smaller one is dropped, and a larger one is what a finger cut off
SPANS_BOX = 0.5  # the overlap of an outline's box with a drawn one, below which it outlines only a part


def outline_of(
    image: np.ndarray, chance: np.ndarray, teacher: Teacher, point: Point | None = None
) -> tuple[np.ndarray, float]:
    """The mask, and from 0 to 1 how well it agrees with `chance`, which says how likely each pixel is the thing's.

    With a `point`, in shares of the picture, only outlines that hold it are considered, if there are any.
    """
    part = _window_around(box_of(chance >= chance.max() / 2), image.shape)
    guess = cv2.resize(chance[part], (OFFER_SIDE, OFFER_SIDE), interpolation=cv2.INTER_AREA)
    inside = guess >= guess.max() / 2
    box = _in_shares(box_of(inside) / OFFER_SIDE)
    points = _inner_points(inside)
    if point is not None:
        points = (_in_shares(_within(np.multiply(point, image.shape[1::-1]), part)), *points[1:])
    logits, quality = teacher.outlines(
        image[part], [Prompt(box=box), Prompt(points, box), Prompt(points), Prompt(points[:1])]
    )
    offers = logits > 0
    agreement = np.minimum(offers, guess).sum(axis=(1, 2)) / (np.maximum(offers, guess).sum(axis=(1, 2)) + 1e-6)
    merit = agreement * quality
    if point is not None:
        row, column = cell_at(points[0], guess.shape)
        merit += offers[:, row, column]
    best = merit.argmax()
    return _placed(logits[best], part, image.shape), float(agreement[best])


def outline_in(image: np.ndarray, box: np.ndarray, teacher: Teacher | None) -> np.ndarray:
    """The mask of the thing that a box, in pixels, is drawn around; or of the whole box, if no outline spans it."""
    box = np.clip(np.asarray(box, np.float32), 0, np.tile(image.shape[1::-1], 2))
    in_box = np.zeros(image.shape[:2], bool)
    in_box[window(box, image.shape, 0)] = True
    if not in_box.any():
        return in_box
    if teacher is None:
        offers = [snapped(image, in_box)]
        quality = np.ones(1)
    else:
        part = _window_around(box, image.shape)
        corners = np.concatenate([_within(box[:2], part), _within(box[2:], part)])
        logits, quality = teacher.outlines(image[part], [Prompt(box=_in_shares(corners))])
        offers = [_placed(each, part, image.shape) for each in logits]
    spans = overlaps(np.stack([box_of(offer) for offer in offers]), box[None])[:, 0]
    best = (spans * quality).argmax()
    return offers[best] & in_box if spans[best] >= SPANS_BOX else in_box


def tidied(mask: np.ndarray) -> np.ndarray:
    """Without holes or scraps."""
    _, pieces, facts, _ = cv2.connectedComponentsWithStats(without_holes(mask.view(np.uint8)))
    sizes = facts[1:, cv2.CC_STAT_AREA]
    return np.append(False, sizes >= SCRAP * sizes.max(initial=0))[pieces]


def _window_around(box: np.ndarray, shape: tuple[int, ...]) -> Window:
    """A square, but for what lies outside the picture."""
    side = float(longer_sides(box))
    widening = (side - (box[2:] - box[:2])) / 2
    return window(box + np.concatenate([-widening, widening]), shape, CONTEXT * side)


def _within(pixel: np.ndarray, part: Window) -> np.ndarray:
    """From the picture's x and y to shares of the window."""
    rows, columns = part
    return (pixel - [columns.start, rows.start]) / [columns.stop - columns.start, rows.stop - rows.start]


def _in_shares(values: np.ndarray) -> tuple[float, ...]:
    """Rounded, so that the same prompt finds its answer in the cache."""
    return tuple(values.round(3).tolist())


def _inner_points(inside: np.ndarray) -> tuple[tuple[float, ...], ...]:
    """Deep inside and far apart, the deepest first."""
    depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    places = np.argwhere(depth >= depth.max() / 2)
    chosen = [places[depth[tuple(places.T)].argmax()]]
    while len(chosen) < POINTS:
        gaps = np.linalg.norm(places[:, None] - np.array(chosen), axis=2).min(axis=1)
        chosen.append(places[gaps.argmax()])
    return tuple(_in_shares((place[::-1] + 0.5) / OFFER_SIDE) for place in chosen)


def _placed(logits: np.ndarray, part: Window, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], bool)
    mask[part] = tidied(cv2.resize(logits, mask[part].shape[::-1]) > 0)
    return mask
