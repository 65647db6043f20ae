"""From where a thing roughly is to its exact outline: SAM offers several, and the one that agrees best is taken."""

import cv2
import numpy as np

from tck.locate.boxes import areas, box_of, longer_sides, overlaps, window, without_holes
from tck.locate.cut.plain import snapped
from tck.locate.cut.views import Point, cell_at
from tck.teacher import OFFER_SIDE, Prompt, Teacher

Slices = tuple[slice, slice]  # the rows and columns of a picture that SAM is shown

CONTEXT = 0.35  # of a thing's longer side, that SAM is shown on each side of it
SCRAP = 0.1  # of an outline's largest piece; a smaller one is dropped, and a larger one is what a finger cut off
FIRM = 1.0  # logits either side of 0, within which SAM has not made up its mind
WIDESPREAD = 0.4  # of the picture; a guess with a larger box may be the surface, and says less than a user's point
SURFACE = 0.8  # of the picture; an outline with a larger box is the surface
SPANS_BOX = 0.5  # the overlap of an outline's box with a drawn one, below which it outlines only a part


def outline_of(
    image: np.ndarray, chance: np.ndarray, teacher: Teacher, point: Point | None = None
) -> tuple[np.ndarray, float]:
    """The mask, and from 0 to 1 how well it agrees with `chance`, which says how likely each pixel is the thing's.

    With a `point`, in shares of the picture, only outlines that hold it are considered, if there are any.
    """
    if point is not None and areas(box_of(chance >= chance.max() / 2)) > WIDESPREAD * chance.size:
        chance = _pointed_at(image, point, teacher, otherwise=chance)
    part = _window_around(box_of(chance >= chance.max() / 2), image.shape)
    guess = cv2.resize(chance[part], (OFFER_SIDE, OFFER_SIDE), interpolation=cv2.INTER_AREA)
    inside = guess >= guess.max() / 2
    spot = _deepest(inside) if point is None else _within(np.multiply(point, image.shape[1::-1]), part)
    points = (_in_shares(spot),)
    box = _in_shares(box_of(inside) / OFFER_SIDE)
    # On a bare surface the guess can be far too wide, and then only the point alone finds the thing.
    logits, quality = teacher.outlines(image[part], [Prompt(points, box), Prompt(points)])

    masks = logits > 0
    agreement = np.minimum(masks, guess).sum(axis=(1, 2)) / (np.maximum(masks, guess).sum(axis=(1, 2)) + 1e-6)
    # The share of an offer that SAM is firm about (Kirillov et al., 2023).
    stability = (logits > FIRM).sum(axis=(1, 2)) / np.maximum((logits > -FIRM).sum(axis=(1, 2)), 1)
    merit = agreement * quality * stability
    if point is not None:
        merit += masks[:, *cell_at(points[0], guess.shape)]
    best = merit.argmax()
    return placed(logits[best], part, image.shape), float(agreement[best])


def _pointed_at(image: np.ndarray, point: Point, teacher: Teacher, otherwise: np.ndarray) -> np.ndarray:
    """The largest thing that SAM sees at the point by itself, short of the surface that it lies on."""
    logits, _ = teacher.outlines(image, [Prompt((_in_shares(np.array(point)),))])
    whole = (slice(0, image.shape[0]), slice(0, image.shape[1]))
    offers = [placed(each, whole, image.shape) for each in logits]
    things = [offer for offer in offers if 0 < areas(box_of(offer)) < SURFACE * offer.size]
    return max(things, key=np.count_nonzero).astype(np.float32) if things else otherwise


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
        offers = [placed(each, part, image.shape) for each in logits]
    spans = overlaps(np.stack([box_of(offer) for offer in offers]), box[None])[:, 0]
    best = (spans * quality).argmax()
    return offers[best] & in_box if spans[best] >= SPANS_BOX else in_box


def _tidied(mask: np.ndarray) -> np.ndarray:
    """Without holes or scraps."""
    _, pieces, facts, _ = cv2.connectedComponentsWithStats(without_holes(mask.view(np.uint8)))
    sizes = facts[1:, cv2.CC_STAT_AREA]
    return np.append(False, sizes >= SCRAP * sizes.max(initial=0))[pieces.astype(np.intp)]


def _window_around(box: np.ndarray, shape: tuple[int, ...]) -> Slices:
    """A square, but for what lies outside the picture."""
    side = float(longer_sides(box))
    widening = (side - (box[2:] - box[:2])) / 2
    return window(box + np.concatenate([-widening, widening]), shape, CONTEXT * side)


def _within(pixel: np.ndarray, part: Slices) -> np.ndarray:
    """From the picture's x and y to shares of the window."""
    rows, columns = part
    return (pixel - [columns.start, rows.start]) / [columns.stop - columns.start, rows.stop - rows.start]


def _in_shares(values: np.ndarray) -> tuple[float, ...]:
    """Rounded, so that the same prompt finds its answer in the cache."""
    return tuple(values.round(3).tolist())


def _deepest(inside: np.ndarray) -> np.ndarray:
    """The x and y, in shares, that are farthest from the edge of a square mask."""
    depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return (np.array([column, row]) + 0.5) / len(inside)


def placed(logits: np.ndarray, part: Slices, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], bool)
    mask[part] = _tidied(cv2.resize(logits, mask[part].shape[::-1]) > 0)
    return mask
