"""Frames of a blind camera, to test with. They share no code with those that training makes up."""

import io

import numpy as np
from PIL import Image, ImageFilter

KINDS = ("black", "white", "lens cap", "snow", "fog", "finger")


def blind_frame(kind: str, scene: Image.Image, rng: np.random.Generator) -> np.ndarray:
    """What is left of `scene`, as a JPEG file would hold it."""
    width, height = scene.size
    shape = (height, width, 3)
    if kind == "fog":
        blurred = np.asarray(scene.convert("RGB").filter(ImageFilter.GaussianBlur(width / 8)))
        pixels = 0.1 * blurred + rng.uniform(130, 200) + rng.normal(0, 1.5, shape)
    elif kind == "finger":
        rows, columns = np.indices((height, width)) / np.reshape([height, width], (2, 1, 1))
        glow = np.exp(-((rows - rng.random()) ** 2 + (columns - rng.random()) ** 2) / rng.uniform(0.2, 1))
        pixels = (0.3 + glow[..., None]) * rng.uniform([110, 20, 15], [190, 100, 80]) + rng.normal(0, 2, shape)
    elif kind == "snow":
        pixels = rng.integers(256, size=(height, width, rng.choice([1, 3]))) * np.ones(3)
    elif kind == "lens cap":
        pixels = rng.normal(rng.uniform(3, 20), rng.uniform(2, 8), shape)
    else:
        pixels = np.full(shape, {"black": 0, "white": 255}[kind])
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
    return np.asarray(Image.open(file))


def blind_frames(scenes: list[Image.Image], seed: int = 0) -> list[np.ndarray]:
    """One of each kind for each scene."""
    rng = np.random.default_rng(seed)
    return [blind_frame(kind, scene, rng) for scene in scenes for kind in KINDS]
