"""A picture as a program hands it over: a path, encoded bytes, a PIL image or an array."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from tck.base.files import PathLike
from tck.errors import TckError
from tck.media.images import as_displayed, read_image
from tck.media.paths import existing

Given = PathLike | bytes | bytearray | memoryview | Image.Image | np.ndarray


def is_many(given: object) -> bool:
    return given.ndim == 4 if isinstance(given, np.ndarray) else isinstance(given, list | tuple)


def name_of(given: Given) -> object:
    return given if isinstance(given, str | os.PathLike) else "The picture"


def as_rgb(given: Given, bgr: bool = False) -> np.ndarray:
    """uint8 RGB [height, width, 3], as displayed. Only an array has an order of channels for `bgr` to reverse."""
    if isinstance(given, np.ndarray):
        return _from_array(given, bgr)
    if isinstance(given, str | os.PathLike):
        return read_image(existing(Path(given)))
    if isinstance(given, bytes | bytearray | memoryview):
        return read_image(io.BytesIO(given), "The picture")
    if isinstance(given, Image.Image):
        return as_displayed(given, "The picture")
    raise TckError(f"Expected a path, encoded bytes, a PIL image or an array, received {type(given).__name__}.")


def _from_array(image: np.ndarray, bgr: bool) -> np.ndarray:
    channels = image.shape[2] if image.ndim == 3 else 1 if image.ndim == 2 else 0
    if image.dtype != np.uint8 or channels not in (1, 3, 4) or not image.size:
        raise TckError(f"Expected a uint8 RGB image [height, width, 3], received {image.dtype} {list(image.shape)}.")
    if channels == 1:
        return np.repeat(image.reshape(*image.shape[:2], 1), 3, axis=2)
    if bgr:
        import cv2  # many times faster than copying a reversed view

        image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA)
    return image if channels == 3 else as_displayed(Image.fromarray(image), "The picture")
