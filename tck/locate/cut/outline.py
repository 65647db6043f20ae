"""From where a thing roughly is to its exact outline: SAM offers several, and the one that agrees best is taken."""

from dataclasses import dataclass

import cv2
import numpy as np

from tck.locate.boxes import areas, box_of, centres, longer_sides, overlaps, window, without_holes
from tck.locate.cut.plain import snapped
from tck.locate.cut.views import Point, cell_at
from tck.teacher import OFFER_SIDE, Prompt, Teacher

Window = tuple[slice, slice]

CONTEXT = 0.35  # of a thing's longer side, that SAM is shown on each side of it
POINTS = 3  # on the thing, in a prompt
SCRAP = 0.1  # of an outline's largest piece; a smaller one is dropped, and a larger one is what a finger cut off
FIRM = 1.0  # logits either side of 0, within which SAM has not made up its mind
SPILT = 0.5  # of a side of what SAM is shown; an offer that runs along so much of its rim is likely the surface
SETTLED = 0.7  # the stability below which SAM is asked again
NARROWER = (0.75, 0.5)  # of the guessed box, for asking again
WIDESPREAD = 0.4  # of the picture; a guess with a larger box may be the surface, and says less than a user's point
SURFACE = 0.8  # of the picture; an outline with a larger box is the surface
SPANS_BOX = 0.5  # the overlap of an outline's box with a drawn one, below which it outlines only a part


@dataclass(frozen=True)
class Offer:
    logits: np.ndarray
    agreement: float  # with the guess
    stability: float  # the share of it that SAM is firm about (Kirillov et al. 2023), less if it spills over the rim
    merit: float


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
    corners = box_of(inside) / OFFER_SIDE
    box = _in_shares(corners)
    points = _inner_points(inside)
    if point is not None:
        points = (_in_shares(_within(np.multiply(point, image.shape[1::-1]), part)), *points[1:])
    rim = _open_rim(part, image.shape)
    pointed_at = points[0] if point else None
    prompts = [Prompt(box=box), Prompt(points, box), Prompt(points), Prompt(points[:1])]
    best = _best_offer(teacher.outlines(image[part], prompts), guess, rim, pointed_at)
    if best.stability < SETTLED:
        # A patch is described partly by what is near it, so on a bare surface the guess can be far too wide.
        middle = np.tile(centres(corners), 2)
        prompts = [Prompt(points[:1], _in_shares(middle + share * (corners - middle))) for share in NARROWER]
        narrower = _best_offer(teacher.outlines(image[part], prompts), guess, rim, pointed_at)
        best = max(best, narrower, key=lambda offer: offer.merit)
    return _placed(best.logits, part, image.shape), best.agreement


def _pointed_at(image: np.ndarray, point: Point, teacher: Teacher, otherwise: np.ndarray) -> np.ndarray:
    """The largest thing that SAM sees at the point by itself, short of the surface that it lies on."""
    logits, _ = teacher.outlines(image, [Prompt((_in_shares(np.array(point)),))])
    whole = (slice(0, image.shape[0]), slice(0, image.shape[1]))
    offers = [_placed(each, whole, image.shape) for each in logits]
    things = [offer for offer in offers if 0 < areas(box_of(offer)) < SURFACE * offer.size]
    return max(things, key=np.count_nonzero).astype(np.float32) if things else otherwise


def _best_offer(
    offered: tuple[np.ndarray, np.ndarray], guess: np.ndarray, rim: np.ndarray, point: Point | None
) -> Offer:
    logits, quality = offered
    masks = logits > 0
    agreement = np.minimum(masks, guess).sum(axis=(1, 2)) / (np.maximum(masks, guess).sum(axis=(1, 2)) + 1e-6)
    stability = (logits > FIRM).sum(axis=(1, 2)) / np.maximum((logits > -FIRM).sum(axis=(1, 2)), 1)
    stability /= 1 + ((masks & rim).sum(axis=(1, 2)) / (SPILT * OFFER_SIDE)) ** 2
    merit = agreement * quality * stability
    if point is not None:
        merit += masks[:, *cell_at(point, guess.shape)]
    best = merit.argmax()
    return Offer(logits[best], float(agreement[best]), float(stability[best]), float(merit[best]))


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
    return np.append(False, sizes >= SCRAP * sizes.max(initial=0))[pieces.astype(np.intp)]


def _window_around(box: np.ndarray, shape: tuple[int, ...]) -> Window:
    """A square, but for what lies outside the picture."""
    side = float(longer_sides(box))
    widening = (side - (box[2:] - box[:2])) / 2
    return window(box + np.concatenate([-widening, widening]), shape, CONTEXT * side)


def _open_rim(part: Window, shape: tuple[int, ...]) -> np.ndarray:
    """The cells of an offer beyond which the picture goes on."""
    rows, columns = part
    rim = np.zeros((OFFER_SIDE, OFFER_SIDE), bool)
    rim[0] |= rows.start > 0
    rim[-1] |= rows.stop < shape[0]
    rim[:, 0] |= columns.start > 0
    rim[:, -1] |= columns.stop < shape[1]
    return rim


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
