"""Changes that a real camera meets, for test images. Pillow at full size: nothing is shared with training."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

Change = Callable[[Image.Image, np.random.Generator], Image.Image]


def _reframe(
    image: Image.Image, degrees: float = 0, offset: tuple[float, float] = (0, 0), scale: float = 1
) -> Image.Image:
    """Moves the camera. What comes into view continues the picture's edge."""
    side = image.width
    canvas = Image.fromarray(np.pad(np.asarray(image), ((side, side), (side, side), (0, 0)), mode="edge"))
    canvas = canvas.rotate(degrees, Image.Resampling.BICUBIC)
    x = 1.5 * side + offset[0] * side / scale
    y = 1.5 * side + offset[1] * side / scale
    half = side / 2 / scale
    return canvas.resize(image.size, Image.Resampling.LANCZOS, box=(x - half, y - half, x + half, y + half))


def position(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return _reframe(image, offset=(rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1)))


def distance(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return _reframe(image, scale=rng.uniform(0.7, 1))


def tilt(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return _reframe(image, degrees=rng.uniform(-20, 20))


def exposure(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.6, 1.3))


def white_balance(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    warmth = rng.uniform(-0.15, 0.15)
    return image.convert("RGB", (1 + warmth, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1 - warmth, 0))


def focus(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(float(rng.uniform(0, 1.5))))


def noise(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    pixels = np.asarray(image)
    return Image.fromarray((pixels + rng.normal(0, rng.uniform(4, 16), pixels.shape)).clip(0, 255).astype(np.uint8))


def compression(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=int(rng.integers(15, 50)))
    return Image.open(buffer).convert("RGB")


def cover(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    covered = image.copy()
    side = image.width * rng.uniform(0.15, 0.3)
    x, y = rng.uniform(0, image.width - side, 2)
    ImageDraw.Draw(covered).ellipse((x, y, x + side, y + side), fill=tuple(rng.integers(0, 256, 3).tolist()))
    return covered


def together(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Tilt, position, distance, exposure and focus at once."""
    offset = (rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1))
    return focus(exposure(_reframe(image, rng.uniform(-20, 20), offset, rng.uniform(0.7, 1)), rng), rng)


def everything(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    for change in (cover, together, white_balance, noise, compression):
        image = change(image, rng)
    return image


def widen(image: Image.Image, width: int, height: int) -> Image.Image:
    """A square picture as a camera of another shape would frame it: more backdrop along the longer side."""
    x, y = (round(image.width * (side / min(width, height) - 1) / 2) for side in (width, height))
    return Image.fromarray(np.pad(np.asarray(image), ((y, y), (x, x), (0, 0)), mode="edge"))


CHANGES: dict[str, Change] = {
    **{
        change.__name__.replace("_", "-"): change
        for change in (position, distance, tilt, exposure, white_balance, focus, noise, compression, cover)
    },
    "together": together,
    "everything": everything,
    "4x3": lambda image, _: widen(image, 4, 3),
    "portrait": lambda image, _: widen(image, 3, 4),
}
