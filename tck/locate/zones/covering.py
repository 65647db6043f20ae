"""Made-up things that stand before a zone: clutter, cloth, and what a blind camera shows."""

from functools import cache

import cv2
import numpy as np

from tck.locate.zones.relighting import blotches, filmed
from tck.media.blind import blind_frames, lifted
from tck.media.clutter import dead_leaves

LITTLE = (0.03, 0.2)  # of a zone: so much may be hidden, and its state still be plain
MOST = (0.6, 1.0)  # and with so much hidden it is not
BLIND = 1 / 6  # of the covers
RIM_SHOWS = 1 / 3  # of the rest
_blind_frames = cache(blind_frames)


def covered(zone: np.ndarray, in_the_dark: bool, rng: np.random.Generator) -> np.ndarray:
    """The zone with most or all of it hidden. Only `in_the_dark` may that be darker than a zone ever is by day."""
    side = len(zone)
    if rng.random() < BLIND:
        hidden = rng.choice(_blind_frames(side))
    else:
        thing = _thing(side, rng)
        thing = _before(zone, thing, rng.uniform(*MOST), rng) if rng.random() < RIM_SHOWS else thing
        hidden = filmed(thing.astype(np.float32), rng)
    return hidden if in_the_dark and rng.random() < 0.5 else lifted(hidden)


def slightly_hidden(zone: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _before(zone, _thing(len(zone), rng), rng.uniform(*LITTLE), rng)


def _before(zone: np.ndarray, thing: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    side = len(zone)
    nearness = blotches(side, 2, rng) + 0.4 * blotches(side, 5, rng)
    return np.where(nearness <= np.quantile(nearness, share), thing, zone)


def _thing(side: int, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.25:
        return _cloth(side, rng)
    pixels = dead_leaves(side, rng).astype(np.float32)
    grey = pixels.mean(axis=2, keepdims=True)
    # Flat shapes alone would be told from real things by their flatness, and so teach nothing of those.
    grain = sum(rng.uniform(0, 0.15) * blotches(side, across, rng) for across in (4, 12, 32))
    bend = side * rng.uniform(0, 0.08) * np.dstack([blotches(side, 5, rng), blotches(side, 5, rng)])
    places = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) + bend.astype(np.float32)
    bent = cv2.remap(
        grey + rng.uniform(0, 1) * (pixels - grey), places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return np.asarray(bent * np.exp(grain)).clip(0, 255).astype(np.uint8)


def _cloth(side: int, rng: np.random.Generator) -> np.ndarray:
    rows, columns = np.indices((side, side, 1))[:2] / side
    angle = rng.uniform(0, np.pi)
    across = rows * np.cos(angle) + columns * np.sin(angle) + rng.uniform(0, 0.08) * blotches(side, 3, rng)
    count = int(rng.integers(8, 60))
    folds = np.interp(across, np.linspace(-1.5, 1.5, count), rng.normal(size=count))
    colour = np.exp(rng.uniform(2.5, 5.4) + rng.normal(0, rng.uniform(0, 0.4), 3))
    return np.asarray(colour * np.exp(rng.uniform(0.02, 0.25) * folds)).clip(0, 255).astype(np.uint8)
