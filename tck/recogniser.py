"""Running a saved model through onnxruntime: no TensorFlow, so it starts fast."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from tck.devices import Device, open_session
from tck.errors import TckError
from tck.gallery.vote import Voter, Votes
from tck.model import CODEBOOK, ONNX_EMBEDDER, Model

Crop = tuple[int, int, int, int]
"""X, Y, width and height, in pixels of the image as displayed."""

BATCH_PIXELS = 2**20
BATCH = 64


def parse_crop(crop: str | Crop | None) -> Crop | None:
    if crop is None:
        return None
    text = crop if isinstance(crop, str) else ",".join(map(str, crop))
    match = re.fullmatch(r"(\d{1,6}),(\d{1,6}),([1-9]\d{0,5}),([1-9]\d{0,5})", text.replace(" ", ""))
    if not match:
        raise TckError(f"The crop {text!r} is not X,Y,W,H in whole pixels. Write, say, 100,50,320,240.")
    x, y, width, height = map(int, match.groups())
    return x, y, width, height


def cropped(image: np.ndarray, crop: Crop | None, name: object) -> np.ndarray:
    if crop is None:
        return image
    x, y, width, height = crop
    if x + width > image.shape[1] or y + height > image.shape[0]:
        raise TckError(
            f"{name}: is {image.shape[1]}×{image.shape[0]}, so the crop {x},{y},{width},{height} reaches outside it."
        )
    return image[y : y + height, x : x + width]


class Recogniser:
    def __init__(self, model: Model, device: Device = "auto") -> None:
        self.model = model
        self.session = open_session(model.file(ONNX_EMBEDDER), device)

    @cached_property
    def voter(self) -> Voter:
        self.model.require_classes()
        return self.model.gallery.voter(self.model.config.gallery)

    def vote(self, images: Iterable[np.ndarray]) -> Votes:
        return self.voter.vote(self.embed(images))

    def embed(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """uint8 RGB images of any sizes."""
        name = self.session.get_inputs()[0].name
        batches = self.describe(images) if self.model.config.features else same_size_batches(images)
        parts = [self.session.run(["embedding"], {name: batch})[0] for batch in batches]
        return np.concatenate([self.model.gallery.samples.embedding[:0], *parts])

    def describe(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Batches of hand-made descriptors, for a model that was trained on them."""
        from tck.descriptors.extract import Extractor

        config = self.model.config
        codebook = np.load(self.model.file(CODEBOOK)) if "sift" in config.features else None
        rows = Extractor(config.features, config.descriptors, self.model.size, codebook).describe_all(images)
        while batch := list(islice(rows, BATCH)):
            yield np.stack(batch)


def same_size_batches(images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    batch: list[np.ndarray] = []
    for image in images:
        if batch and (
            image.shape != batch[0].shape or len(batch) == BATCH or len(batch) * image.size > 3 * BATCH_PIXELS
        ):
            yield np.stack(batch)
            batch = []
        batch.append(image)
    if batch:
        yield np.stack(batch)
