"""Copies of a zone as it may look at other hours: by night, in infrared, in glare, in shadow and in rain."""

import cv2
import numpy as np

SHAKE = 0.04  # sides, by which the camera may have moved, and each corner beside that
WARM = np.array([1.0, 0.0, -1.3])  # the log of a sodium lamp's tint; its opposite is dusk
SKYLIGHT = np.array([0.85, 1.0, 1.2])  # what lights a shadow


def relit(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In one or two of the lights, and through a poorer camera. `image` is square."""
    pixels = shaken(image, rng).astype(np.float32) / 255
    for number in rng.permutation(len(LIGHTS))[: rng.integers(1, 3)]:
        pixels = LIGHTS[number](pixels, rng).astype(np.float32).clip(0, 1)
    return filmed(255 * pixels, rng)


def shaken(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = len(image)
    corners = side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    moves = side * (rng.uniform(-SHAKE, SHAKE, (4, 2)) + rng.uniform(-SHAKE, SHAKE, 2))
    matrix = cv2.getPerspectiveTransform(corners, (corners + moves).astype(np.float32))
    return cv2.warpPerspective(image, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)


def filmed(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With some blur, noise and compression."""
    side = len(pixels)
    if rng.random() < 0.5:
        pixels = cv2.GaussianBlur(pixels, (0, 0), side * rng.uniform(0.003, 0.02))
    noisy = (pixels + rng.normal(0, rng.uniform(0, 3), (side, side, 1))).clip(0, 255).astype(np.uint8)
    compressed = cv2.imencode(".jpg", noisy, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))))[1]
    return np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR))


def blotches(side: int, across: int, rng: np.random.Generator) -> np.ndarray:
    """[side, side, 1]: smooth noise, with so many hills and dales."""
    coarse = rng.normal(size=(across, across)).astype(np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]


def _night(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    lamp = rng.uniform(-0.6, 0.6) * WARM + rng.normal(0, 0.08, 3)
    gain = rng.uniform(-1.8, -0.5) + 0.35 * blotches(len(pixels), 2, rng)
    return pixels ** rng.uniform(1, 1.6) * np.exp(gain + lamp)


def _infrared(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A colour's lightness there has little to do with its lightness by day."""
    grey = (pixels @ rng.dirichlet([1, 1, 0.5]))[..., None] ** np.exp(rng.uniform(-0.7, 0.5))
    if rng.random() < 0.5:  # what daylight made brightest, such as the view through a door, may now be darkest
        knee = np.quantile(grey, rng.uniform(0.3, 0.7))
        grey = np.maximum(grey - rng.uniform(1, 2) * np.maximum(grey - knee, 0), 0.1 * grey)
    return grey * np.exp(rng.uniform(-0.8, 0.3) + 0.4 * blotches(len(pixels), 3, rng)) * np.ones(3)


def _glare(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    veil = np.clip(rng.uniform(0, 0.4) + 0.2 * blotches(len(pixels), 3, rng), 0, 0.75)
    return pixels * rng.uniform(0.9, 1.5) * (1 - veil) + veil * rng.uniform(0.85, 1, 3)


def _shadow(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of a wall, or of leaves."""
    side = len(pixels)
    large, small = (blotches(side, int(rng.integers(*across)), rng) for across in ((2, 8), (10, 24)))
    shade = np.clip((large + rng.uniform(0, 0.6) * small - rng.uniform(-0.7, 0.7)) * rng.uniform(1.5, 8) + 0.5, 0, 1)
    return pixels * rng.uniform(1, 1.4) * (1 - shade * (1 - rng.uniform(0.25, 0.7) * SKYLIGHT))


def _rain(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Drops on the lens, darker ground, and haze."""
    side = len(pixels)
    wet = np.clip(0.8 + blotches(side, 4, rng), 0, 1)
    smeared = wet * cv2.GaussianBlur(pixels, (0, 0), side * rng.uniform(0.01, 0.08)) + (1 - wet) * pixels
    haze = rng.uniform(0, 0.45)
    return smeared * (1 - haze) * rng.uniform(0.6, 1) + haze * rng.uniform(0.3, 0.7)


LIGHTS = (_night, _infrared, _glare, _shadow, _rain, _rain)  # twice, since a blurred zone is most like a covered one
