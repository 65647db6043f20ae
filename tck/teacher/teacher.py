"""The Teacher: what its networks say of a picture, worked out once and then kept in the cache."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import onnxruntime
from PIL import Image

from tck.base.devices import Run, open_session, session_runner
from tck.base.downloads import DownloadError, download, download_weights
from tck.data.cache import Cache, fingerprint
from tck.data.pictures import Picture
from tck.teacher.dino import CHANNELS, DINO, PATCH, dino_graph
from tck.teacher.hiera import MAPS, encoder_graph
from tck.teacher.sam import SAM, Prompt, decoder_graph

PATCHES = 768  # that a picture is divided into, whatever its shape: 32 by 24 for most cameras
OUTLINED_SIDE = 448  # pixels that SAM sees a crop at; the 1024 that it was trained at would cost six times as much
OFFER_SIDE = OUTLINED_SIDE // 4  # cells in the map of an outline


class Teacher:
    """Each network is downloaded and opened when it is first needed, so a run that the cache serves opens none."""

    def __init__(self) -> None:
        self.cache = Cache()

    @cached_property
    def _dino(self) -> onnxruntime.InferenceSession:
        return open_session(dino_graph(download_weights(DINO)), "cpu")

    @cached_property
    def _sam(self) -> tuple[Run, onnxruntime.InferenceSession]:
        weights = download_weights(SAM)
        encoder = open_session(encoder_graph(weights, OUTLINED_SIDE), "cpu")
        decoder = open_session(decoder_graph(weights, OUTLINED_SIDE), "cpu")
        return session_runner(encoder), decoder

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

    def outlines(self, crop: np.ndarray, prompts: Sequence[Prompt]) -> tuple[np.ndarray, np.ndarray]:
        """SAM's four offers for each prompt, and how well it expects each to fit, from 0 to 1.

        An offer is a square map over the whole crop, which is positive on the thing.
        """
        pixels = np.asarray(Image.fromarray(crop).resize((OUTLINED_SIDE, OUTLINED_SIDE), Image.Resampling.BICUBIC))
        crop_key = fingerprint("outlined", SAM.sha256, hashlib.sha256(pixels.tobytes()).hexdigest())
        keys = [fingerprint(part, crop_key, tuple(prompts)) for part in ("logits", "quality")]
        logits, quality = map(self.cache.load_array, keys)
        if logits is None or quality is None:
            maps = self._encoded(pixels, crop_key)
            offers = [self._sam[1].run(None, {**maps, **prompt.inputs()}) for prompt in prompts]
            logits, quality = (np.concatenate(parts).astype(np.float16) for parts in zip(*offers, strict=True))
            self.cache.save_array(keys[0], logits)
            self.cache.save_array(keys[1], quality)
        return logits.astype(np.float32), quality.astype(np.float32)

    def _encoded(self, pixels: np.ndarray, crop_key: str) -> dict[str, np.ndarray]:
        """The costly part of outlining, which any prompt for the same crop can share."""
        keys = {name: fingerprint(name, crop_key) for name in MAPS}
        maps = {name: stored for name, key in keys.items() if (stored := self.cache.load_array(key)) is not None}
        if len(maps) < len(MAPS):
            maps = {name: values.astype(np.float16) for name, values in self._sam[0](pixels[None]).items()}
            for name, values in maps.items():
                self.cache.save_array(keys[name], values)
        return {name: values.astype(np.float32) for name, values in maps.items()}


def downloaded_teacher() -> Teacher:
    try:
        download(DINO)
        download(SAM)
    except DownloadError as error:
        raise DownloadError(
            f"{error} To do without it, put finder.teacher = false in the settings file, "
            "which cuts things out well only on a plain surface, with no hand."
        ) from error
    return Teacher()


def patch_grid(shape: tuple[int, ...], count: int) -> tuple[int, int]:
    """Rows and columns of about `count` nearly square patches."""
    height, width = shape[:2]
    side = np.sqrt(height * width / count)
    return max(1, round(height / side)), max(1, round(width / side))
