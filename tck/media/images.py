"""Images as they are displayed, and the one way that they are fitted to a network's input."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from tck.errors import TckError, first_line
from tck.media.tones import stored_bits, to_srgb

try:
    from pillow_heif import register_heif_opener
except ModuleNotFoundError:  # the small install has the same library without its encoders
    from pi_heif import register_heif_opener  # type: ignore[no-redef]

Framing = Literal["whole", "middle", "box"]
MAX_PIXELS = 120_000_000
THUMBNAIL_SIZE = 64
GREY = 128
# Naming the formats keeps Pillow from handing a disguised file to an outside program.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF", "HEIF", "AVIF")

register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is the guard


def read_image(source: Path | BinaryIO, name: object = None) -> np.ndarray:
    """uint8 RGB [height, width, 3], upright, in sRGB, with transparency laid over white."""
    with _decoding(name or source), Image.open(source, formats=_known_formats()) as image:
        return as_displayed(image, name or source)


def stored_size(path: Path) -> tuple[int, int] | None:
    """From the header alone; None if there is none."""
    with suppress(TckError), _decoding(path), Image.open(path, formats=_known_formats()) as image:
        return image.size
    return None


def displayed_size(path: Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _decoding(path), Image.open(path, formats=_known_formats()) as image:
        # Pillow has turned a TIFF's size already.
        turned = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8) and image.format != "TIFF"
        return (image.height, image.width) if turned else image.size


def orientation(path: Path) -> int:
    """EXIF's, from the header alone. 1 is upright."""
    with _decoding(path), Image.open(path, formats=_known_formats()) as image:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def has_frames(path: Path) -> bool:
    with suppress(TckError), _decoding(path), Image.open(path, formats=_known_formats()) as image:
        return getattr(image, "is_animated", False)
    return False


def animation_frames(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Each with the time at which it shows."""
    with _decoding(path), Image.open(path, formats=_known_formats()) as image:
        time = 0.0
        for frame in ImageSequence.Iterator(image):
            yield time, as_displayed(frame, path)
            lasts = frame.info.get("duration", 0) / 1000
            time += lasts if lasts > 0.01 else 0.1  # as browsers play it


def as_displayed(image: Image.Image, name: object) -> np.ndarray:
    with _decoding(name):
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        bits = stored_bits(image)
        image.load()  # some formats turn the picture as they load it
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return np.asarray(to_srgb(image if upright else ImageOps.exif_transpose(image), bits, name))


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise TckError(f"{name}: has more than {MAX_PIXELS:,} pixels. Scale it down.") from error
    except UnidentifiedImageError as error:
        raise TckError(f"{name}: is not a readable image. Replace or remove it.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error) as error:
        raise TckError(f"{name}: is not a readable image ({first_line(error)}). Replace or remove it.") from error


def _known_formats() -> list[str]:
    Image.init()
    return [name for name in FORMATS if name in Image.OPEN]


def fitted_shape(height: int, width: int, size: int) -> tuple[int, int]:
    """The longer side becomes `size`. Integer sums, so that exported graphs round the same way."""
    longest = max(height, width)
    return max(1, (height * size + longest // 2) // longest), max(1, (width * size + longest // 2) // longest)


def shrink(image: np.ndarray, size: int, shape: tuple[int, int] | None = None) -> np.ndarray:
    """Resizes to a longer side of `size`; `shape` is the displayed height and width, if not the array's."""
    height, width = shape or image.shape[:2]
    height, width = fitted_shape(height, width, size)
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))


def fit(image: np.ndarray, size: int, shape: tuple[int, int] | None = None) -> np.ndarray:
    """A `size` square: resized, never stretched, and padded by repeating the edge."""
    image = shrink(image, size, shape)
    spare = [size - side for side in image.shape[:2]]
    return np.pad(image, [*[(gap // 2, gap - gap // 2) for gap in spare], (0, 0)], mode="edge")


def framed(image: np.ndarray, framing: Framing) -> np.ndarray:
    """The part that a network sees. "middle" trims the longer side to a square, but by no more than a camera's 16:9.

    Padding would make one thing larger or smaller with the shape of the picture that it is in.
    """
    if framing == "whole":
        return image
    if framing == "box":
        return _half_stretched(image)
    side = max(min(image.shape[:2]), max(image.shape[:2]) * 9 // 16)
    top, left = (max(length - side, 0) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]


def _half_stretched(image: np.ndarray) -> np.ndarray:
    """On a grey square, which any mask calls backdrop. A thin thing gets more pixels so, and still shows as thin."""
    side = max(image.shape[:2])
    height, width = (round((side * length) ** 0.5) for length in image.shape[:2])
    square = np.full((side, side, image.shape[2]), (GREY, GREY, GREY, 0)[: image.shape[2]], np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(image, (width, height))
    return square


def thumbnail(image: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(fit(image, THUMBNAIL_SIZE)).save(buffer, "JPEG", quality=85, optimize=True)
    return buffer.getvalue()
