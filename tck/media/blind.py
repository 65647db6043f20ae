"""The frames of a camera that cannot see: covered, dazzled, fogged, or showing only noise."""

import cv2
import numpy as np

from tck.media.stillness import without_overlays

LIGHTNESS = (0, 12, 60, 128, 190, 240, 255)  # grey levels
FLESH = np.array([1.0, 0.4, 0.3])  # light that has passed through a finger
CELLS = (32, 24)
FAINTEST = 0.3  # grey levels by which a cell differs from those around it, on average, where there is anything to see
SPECK = 3.0  # and one cell alone
DARK = 64.0  # grey levels; only by night is a zone shown to the network any darker than this


def blind_frames(side: int, count: int = 120, seed: int = 0) -> np.ndarray:
    """uint8 [count, side, side, 3]. Each is a colour, a smooth shading of it, and noise."""
    rng = np.random.default_rng(seed)
    frames = np.empty((count, side, side, 3), np.uint8)
    for number in range(count):
        tint = FLESH ** rng.uniform(0.4, 1.5) if number % 6 == 5 else rng.uniform(0.94, 1, 3) ** (number % 2)
        colour = LIGHTNESS[number % len(LIGHTNESS)] * tint
        pattern = _blotches(side, int(rng.integers(2, 6)), 1, rng) if number % 3 else _spot(side, rng)
        shading = (0, 0.015, 0.04, 0.25)[number % 4] * pattern
        shading = shading + min(shading.std(), 0.02) / 2 * _blotches(side, 3, 3, rng)
        grain = _blotches(side, side // int(rng.choice([1, 1, 2, 4])), int(rng.choice([1, 3])), rng)
        noise = (0, 0.7, 2, 8, 60)[number % 5] * grain
        frames[number] = (colour * np.exp(shading) + noise).round().clip(0, 255)
    return frames


def blind_boxes(side: int, count: int = 360) -> list[np.ndarray]:
    """Parts of such frames, of the sizes and shapes that a finder may take for a thing there."""
    rng = np.random.default_rng(0)
    longer = side * np.exp(rng.uniform(np.log(0.1), 0, count))
    shapes = rng.permuted(np.column_stack([longer, longer * rng.uniform(0.25, 1, count)]), axis=1).astype(int) + 1
    return [frame[:height, :width] for frame, (height, width) in zip(blind_frames(side, count, 2), shapes, strict=True)]


def lifted(picture: np.ndarray) -> np.ndarray:
    """As a zone of a blind frame is shown."""
    return np.asarray(picture + max(DARK - picture.mean(), 0)).round().clip(0, 255).astype(np.uint8)


def is_featureless(picture: np.ndarray) -> bool:
    """Whether it has only shading and noise, but for an overlay. The darkest night has more, if only a lamp."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    cells = cv2.resize(grey.astype(np.float32), CELLS, interpolation=cv2.INTER_AREA)
    detail = np.abs(without_overlays(cells - cv2.blur(cells, (3, 3)))[:, 1:-1])
    middle = without_overlays(grey)[::4].astype(np.int16)
    noise = np.median(np.abs(np.diff(middle))) / np.sqrt(grey.size / cells.size)  # what is left of it in a cell
    return bool(detail.mean() < FAINTEST + 1.5 * noise and detail.max() < SPECK + 6 * noise)


def _blotches(side: int, across: int, channels: int, rng: np.random.Generator) -> np.ndarray:
    coarse = rng.normal(size=(across, across, channels))
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC).reshape(side, side, channels)


def _spot(side: int, rng: np.random.Generator) -> np.ndarray:
    """Light or dark, near the middle: what fog leaves of a thing, or a lens of an even light."""
    rows, columns = np.indices((side, side, 1))[:2] / side - rng.uniform(0.4, 0.6, (2, 1, 1, 1))
    return np.asarray(rng.choice([-3, 3]) * np.exp(-(rows**2 + columns**2) / rng.uniform(0.05, 0.2)))
