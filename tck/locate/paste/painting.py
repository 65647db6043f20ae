"""Changes to a picture's pixels: another camera, other colours, print on it, or a thing painted out."""

import string

import cv2
import numpy as np

from tck.locate.boxes import disc
from tck.media.images import shrink

PAINTED_SIDE = 96  # pixels; a hole is filled in at this size, since only its colours matter
WARMER = np.array([1.0, 0.0, -1.0])  # what a warmer light does to the logs of red, green and blue
GREYS = np.arange(256) / 255


def filmed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With another exposure, contrast, white balance, saturation and focus."""
    gains = np.exp(rng.normal(0, 0.17) + rng.normal(0, 0.04, 3) + rng.normal(0, 0.1) * WARMER)
    greyness = rng.normal(0, 0.17)
    matrix = gains[:, None] * ((1 - greyness) * np.eye(3) + greyness / 3)
    soft = cv2.GaussianBlur(image, (3, 3), 0.8)
    sharpness = rng.uniform(0.2, 1) if rng.random() < 0.5 else rng.uniform(1, 2.5)  # many webcams sharpen hard
    focused = cv2.addWeighted(image, sharpness, soft, 1 - sharpness, 0)
    contrast = np.exp(rng.normal(0.05, 0.18))
    tones = 0.45 + (GREYS ** np.exp(rng.normal(0, 0.12)) - 0.45) * contrast
    return cv2.LUT(cv2.transform(focused, matrix), (255 * tones.clip(0, 1)).round().astype(np.uint8))


def light(rng: np.random.Generator) -> np.ndarray:
    """Gains for red, green and blue, as one thing gets more of a lamp or a window than its neighbour."""
    return rng.uniform(0.8, 1.2) * np.exp(rng.normal(0, 0.025, 3) + rng.normal(0, 0.07) * WARMER)


def recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    channels = np.eye(3)[rng.permutation(3)]
    greyness = rng.uniform(-0.5, 1)
    mixed = (1 - greyness) * channels + greyness / 3
    paint = np.column_stack([mixed * rng.uniform(0.7, 1.3, (3, 1)), rng.uniform(-20, 30, 3)])
    return cv2.transform(np.ascontiguousarray(image), paint)


def print_on(image: np.ndarray, rng: np.random.Generator) -> None:
    """Adds lettering or stripes. Rooms are full of both, and so are the things that people teach."""
    height, width = image.shape[:2]
    colour = rng.integers(256, size=3).tolist() if rng.random() < 0.5 else [255 * int(rng.integers(2))] * 3
    if rng.random() < 0.6:
        for _ in range(rng.integers(1, 5)):
            text = "".join(rng.choice(list(string.ascii_letters), 8))
            place = (int(rng.integers(-8, width // 2)), int(rng.integers(height)))
            cv2.putText(
                image, text, place, int(rng.integers(8)), rng.uniform(0.25, 0.9), colour, int(rng.integers(1, 3))
            )
    else:
        gap = int(rng.integers(4, 16))
        slope = int(rng.normal(0, 0.15 * width))
        for top in range(0, height, gap):
            cv2.line(image, (0, top), (width, top + slope), colour, gap // 3, cv2.LINE_AA)


def painted_out(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    small = shrink(image, PAINTED_SIDE)
    hole = cv2.dilate(cv2.resize(mask.view(np.uint8), small.shape[1::-1]), disc(2))
    fill = cv2.resize(cv2.inpaint(small, hole, 3, cv2.INPAINT_TELEA), image.shape[1::-1])
    share = cv2.resize(hole.astype(np.float32), image.shape[1::-1])
    return cv2.blendLinear(fill, image, share, 1 - share)
