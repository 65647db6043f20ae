"""One kind of change at a time, so that each can be judged alone. They are the `augment.*` keys."""

import cv2
import numpy as np

from tck.config import AugmentConfig
from tck.training.augment import augment
from tck.training.lesson import Lesson

CLOSER = 1.2  # times the usual greatest zoom: without steps to pay for, a wider range costs nothing
SURROUND = (0.3, 0.5)  # sides from the middle, beyond which a picture with no mask is taken to be backdrop
LOG_GAMMA = 0.6
LOG_GAIN = (-0.8, 0.7)
LOG_TINT = 0.2
BLUR = (0.004, 0.027)  # sides
OFF = AugmentConfig(**dict.fromkeys(AugmentConfig.model_fields, False))


def changed_by(change: str, lesson: Lesson, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every copy also moves a little, unless the user forbids it, so that no two are the same."""
    frames = lesson.store.read(rows)
    count = len(rows)
    size = lesson.size
    if change == "backdrop":
        places = (np.arange(size) + 0.5) / size - 0.5
        inside = np.hypot(places[:, None], places) < rng.uniform(*SURROUND, (count, 1, 1))
        unmasked = frames[..., 3].min(axis=(1, 2)) > 0
        frames[unmasked, ..., 3] = 255 * inside[unmasked]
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


def _toned(images: np.ndarray, log_gammas: np.ndarray, log_gains: np.ndarray) -> np.ndarray:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(log_gammas)[:, None, None] * np.exp(log_gains)[:, None]
    tables = (255 * levels).round().clip(0, 255).astype(np.uint8)
    return np.stack([cv2.LUT(image, table[None]) for image, table in zip(images, tables, strict=True)])
