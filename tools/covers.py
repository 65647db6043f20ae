"""Things before a zone, to test with. They share no code with those that training makes up."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

KINDS = ("black", "dark", "plain", "cloth", "photo")


def cover(kind: str, size: tuple[int, int], photos: Sequence[Path], rng: np.random.Generator) -> Image.Image:
    if kind == "photo":
        return Image.open(photos[int(rng.integers(len(photos)))]).convert("RGB").resize(size)
    colour = {"black": 0, "dark": rng.uniform(12, 45)}.get(kind, rng.uniform(60, 220) + rng.normal(0, 20, 3))
    pixels = np.full((size[1], size[0], 3), colour, float)
    if kind == "cloth":
        folds = Image.fromarray(rng.integers(256, size=(3, 12), dtype=np.uint8)).resize(size, Image.Resampling.BICUBIC)
        pixels *= 0.75 + np.asarray(folds)[..., None] / 640
    noise = rng.normal(0, rng.choice([0, 2]) * (kind != "black"), pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def covered(frame: Image.Image, corners: np.ndarray, kind: str, photos: Sequence[Path], seed: int) -> np.ndarray:
    """The frame with that zone wholly hidden, as a JPEG file would hold it."""
    mask = Image.new("L", frame.size)
    ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), fill=255)
    box = mask.filter(ImageFilter.MaxFilter(5)).getbbox()
    assert box is not None
    hidden = frame.convert("RGB")
    hidden.paste(cover(kind, (box[2] - box[0], box[3] - box[1]), photos, np.random.default_rng(seed)), box)
    hidden.save(file := io.BytesIO(), "JPEG", quality=90)
    return np.asarray(Image.open(file))
