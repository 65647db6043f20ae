"""The Teacher: what its networks say of a picture, worked out once and then kept in the cache."""

import hashlib
from functools import cached_property

import numpy as np
import onnxruntime
from PIL import Image

from tck.base.devices import open_session
from tck.base.downloads import download_weights
from tck.data.cache import Cache, fingerprint
from tck.data.pictures import Picture
from tck.teacher.dino import CHANNELS, DINO, PATCH, dino_graph

PATCHES = 768  # that a picture is divided into, whatever its shape: 32 by 24 for most cameras


class Teacher:
    """Each network is downloaded and opened when it is first needed, so a run that the cache serves opens none."""

    def __init__(self) -> None:
        self.cache = Cache()

    @cached_property
    def _dino(self) -> onnxruntime.InferenceSession:
        return open_session(dino_graph(download_weights(DINO)), "cpu")

    def patches(self, picture: Picture, count: int = PATCHES) -> np.ndarray:
        """[rows, columns, 384], on a grid of about `count` patches that covers the whole picture."""
        key = fingerprint("patches", DINO.sha256, count, hashlib.sha256(picture.jpeg()).hexdigest())
        patches = self.cache.load_array(key)
        if patches is None:
            image = picture.image()
            rows, columns = patch_grid(image.shape, count)
            resized = Image.fromarray(image).resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC)
            tokens = self.describe(np.asarray(resized)[None])[0]
            patches = tokens[1:].reshape(rows, columns, CHANNELS).astype(np.float16)
            self.cache.save_array(key, patches)
        return patches.astype(np.float32)

    def describe(self, crops: np.ndarray) -> np.ndarray:
        """From uint8 [n, height, width, 3], in multiples of 14 pixels, to [n, 1 + patches, 384]. Not cached.

        The first token describes the whole crop, and the patches follow row by row.
        """
        count, height, width = crops.shape[:3]
        if height % PATCH or width % PATCH:
            raise ValueError(f"Expected crops in multiples of {PATCH} pixels, but received {width}×{height}.")
        tokens = np.empty((count, 1 + (height // PATCH) * (width // PATCH), CHANNELS), np.float32)
        # One at a time: the 8-bit scale is set by all that is run together, so crops would affect each other.
        for number, crop in enumerate(crops):
            tokens[number] = self._dino.run(None, {"pixels": crop[None]})[0][0]
        return tokens


def patch_grid(shape: tuple[int, ...], count: int) -> tuple[int, int]:
    """Rows and columns of about `count` nearly square patches."""
    height, width = shape[:2]
    side = np.sqrt(height * width / count)
    return max(1, round(height / side)), max(1, round(width / side))
