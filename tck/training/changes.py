"""The `augment.*` keys' kinds of change: one at a time, so that each can be judged alone, or all at once."""

from collections.abc import Collection

import cv2
import numpy as np

from tck.config.sections import AugmentConfig
from tck.training.augment import augment
from tck.training.lesson import Lesson

CLOSER = 1.2  # times the usual greatest zoom: a network that sees well already can learn a wider range
SURROUND = (0.3, 0.5)  # sides from the middle, beyond which a picture with no mask is taken to be backdrop
LOG_GAMMA = 0.6
LOG_GAIN = (-0.8, 0.7)
LOG_TINT = 0.2
BLUR = (0.004, 0.027)  # sides
SLANT = 0.11  # sides, by which each corner may move
TOGETHER = 0.55  # of its own range, for a change of light or colour that comes with all the others
WITH_THE_WARP = ("mirror", "blur", "backdrop")  # the kinds that `augment` makes as it moves a picture
OFF = AugmentConfig(**dict.fromkeys(AugmentConfig.model_fields, False))


def changed_by(change: str, lesson: Lesson, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every copy also moves a little, unless the user forbids it, so that no two are the same."""
    frames = lesson.store.read(rows)
    count = len(rows)
    size = lesson.size
    if change == "backdrop":
        _mask_surrounds(frames, rng)
    config = OFF.model_copy(update={"geometry": lesson.config.augment.geometry, "backdrop": change == "backdrop"})
    closer = CLOSER * lesson.store.aspects(rows) if change == "geometry" else 1.0
    images = augment(frames, config, rng, mild=change != "geometry", closer=closer)
    if change == "mirror":
        return images[:, :, ::-1]
    if change == "blur":
        return np.stack([cv2.GaussianBlur(image, (0, 0), size * rng.uniform(*BLUR)) for image in images])
    if change == "exposure":
        return _toned(
            images, rng.uniform(-LOG_GAMMA, LOG_GAMMA, count), rng.uniform(*LOG_GAIN, (count, 1)) * np.ones(3)
        )
    if change == "colour":
        return _toned(images, np.zeros(count), rng.uniform(-LOG_TINT, LOG_TINT, (count, 3)))
    return images


def changed_by_all(changes: Collection[str], lesson: Lesson, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """All these kinds at once, and seen at a slant. Milder copies are named rightly already, and teach little."""
    frames = lesson.store.read(rows)
    count = len(rows)
    if "backdrop" in changes:
        _mask_surrounds(frames, rng)
    if "geometry" in changes:
        frames = np.stack([_slanted(frame, rng) for frame in frames])
    warping = {"geometry": lesson.config.augment.geometry, **{kind: kind in changes for kind in WITH_THE_WARP}}
    closer = CLOSER * lesson.store.aspects(rows)
    images = augment(frames, OFF.model_copy(update=warping), rng, mild="geometry" not in changes, closer=closer)
    light = TOGETHER * ("exposure" in changes)
    tints = TOGETHER * ("colour" in changes) * rng.uniform(-LOG_TINT, LOG_TINT, (count, 3))
    gains = light * rng.uniform(*LOG_GAIN, (count, 1))
    return _toned(images, light * rng.uniform(-LOG_GAMMA, LOG_GAMMA, count), gains + tints)


def _mask_surrounds(frames: np.ndarray, rng: np.random.Generator) -> None:
    count, size = frames.shape[:2]
    places = (np.arange(size) + 0.5) / size - 0.5
    inside = np.hypot(places[:, None], places) < rng.uniform(*SURROUND, (count, 1, 1))
    unmasked = frames[..., 3].min(axis=(1, 2)) > 0
    frames[unmasked, ..., 3] = 255 * inside[unmasked]


def _slanted(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size = len(frame)
    corners = size * np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    moved = corners + size * rng.uniform(-SLANT, SLANT, corners.shape).astype(np.float32)
    matrix = cv2.getPerspectiveTransform(moved, corners)
    return cv2.warpPerspective(frame, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)


def _toned(images: np.ndarray, log_gammas: np.ndarray, log_gains: np.ndarray) -> np.ndarray:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(log_gammas)[:, None, None] * np.exp(log_gains)[:, None]
    tables = (255 * levels).round().clip(0, 255).astype(np.uint8)
    return np.stack([cv2.LUT(image, table[None]) for image, table in zip(images, tables, strict=True)])
