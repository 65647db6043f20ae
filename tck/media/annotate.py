"""Drawing answers on pictures, and on a copy of a video."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tck.media.encode import writing_video
from tck.media.video import Reader


@dataclass(frozen=True)
class Caption:
    text: str
    box: tuple[float, ...] | None = None  # with none, it is a caption for the whole picture
    colour: str = "black"


@cache
def typeface(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """DejaVu covers far more scripts than Pillow's own. Matplotlib brings it; the small install uses the system's."""
    matplotlib = find_spec("matplotlib")
    folder = Path(matplotlib.origin).with_name("mpl-data") / "fonts/ttf" if matplotlib and matplotlib.origin else Path()
    try:
        return ImageFont.truetype(folder / "DejaVuSans.ttf", size)  # Pillow looks for a bare name among the system's
    except OSError:
        return ImageFont.load_default(size)


def colour_of(label: str | None) -> str:
    return "#6e7781" if label is None else f"hsl({zlib.crc32(label.encode(errors='replace')) % 360}, 75%, 36%)"


def caption_of(label: str | None, box: Iterable[float], prefix: str = "") -> Caption:
    return Caption(f"{prefix}{label or 'unknown'}", tuple(box), colour_of(label))


def captioned(pixels: np.ndarray, captions: Iterable[Caption]) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.fromarray(pixels))
    for caption in captions:
        font = typeface(max(10, max(image.size) // 60 if caption.box else min(image.size) // 14))
        _, _, width, height = draw.textbbox((2, 1), caption.text, font)
        left, top = (
            (min(caption.box[0], image.width - width - 2), max(caption.box[1] - height - 2, 0))
            if caption.box
            else (0, 0)
        )
        if caption.box:
            draw.rectangle(caption.box, outline=caption.colour, width=max(2, max(image.size) // 400))
        if caption.text:
            draw.rectangle((left, top, left + width + 2, top + height + 2), caption.colour)
            draw.text((left + 2, top + 1), caption.text, "white", font)
    return image


@contextmanager
def annotating(source: Path, target: Path) -> Iterator[Callable[[float, list[Caption]], None]]:
    """Yields a function that shows these captions from that time on. The copy is written as they come."""
    frames = iter(Reader(source))
    frame = next(frames, None)
    shown: list[Caption] = []

    def show(time: float, captions: list[Caption]) -> None:
        nonlocal frame, shown
        while frame and frame.time < time - 1e-3:
            writer.write(np.asarray(captioned(frame.pixels(), shown)), frame.time)
            frame = next(frames, None)
        shown = captions

    with writing_video(target, rate=30, crf=20) as writer:
        yield show
        show(np.inf, [])
