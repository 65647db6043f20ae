"""One feature vector an image, on all cores, through the cache."""

import dataclasses
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from tck.config.sections import DescriptorConfig
from tck.data.cache import Cache, fingerprint
from tck.embedders.descriptors import histograms, sift
from tck.media.images import shrink

CODEBOOK_IMAGES = 300
CODEBOOK_VECTORS = 100_000
SMALLEST_SIDE = 16


def _on_all_cores(work: Callable[[np.ndarray], np.ndarray], images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """In order, holding only a few images at a time."""
    cores = os.cpu_count() or 1
    pending = deque[Future[np.ndarray]]()
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
        for image in images:
            pending.append(pool.submit(work, image))
            if len(pending) > 2 * cores:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _digest(array: np.ndarray) -> tuple[str, tuple[int, ...]]:
    return hashlib.sha256(array.tobytes()).hexdigest(), array.shape


@dataclass(frozen=True)
class Extractor:
    kinds: Sequence[str]
    config: DescriptorConfig
    size: int
    codebook: np.ndarray | None = None
    cache: Cache | None = None

    def _prepare(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The grey picture to describe, and each pixel's weight."""
        image = shrink(image, self.size)
        image = np.pad(image, [*[(0, max(0, SMALLEST_SIDE - side)) for side in image.shape[:2]], (0, 0)], mode="edge")
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        if not self.config.saliency:
            return grey, np.ones(grey.shape, np.float32)
        from tck.embedders.descriptors.saliency import region_contrast, salient_box

        saliency = region_contrast(image)
        box = salient_box(saliency)
        return np.ascontiguousarray(grey[box]), saliency[box]

    def _histograms(self, image: np.ndarray) -> np.ndarray:
        grey, weights = self._prepare(image)
        parts = []
        for kind in self.kinds:
            if kind == "sift":
                assert self.codebook is not None
                parts.append(sift.bag_of_words(grey, weights, self.codebook))
            else:
                parts.append({"phog": histograms.phog, "centrist": histograms.centrist}[kind](grey, weights))
        return np.concatenate(parts) / np.float32(len(parts))

    @cached_property
    def _settings(self) -> tuple[object, ...]:
        return (
            tuple(self.kinds),
            self.config.saliency,
            self.size,
            self.codebook is not None and _digest(self.codebook),
        )

    def _cached(self, key: tuple[object, ...], compute: Callable[[], np.ndarray]) -> np.ndarray:
        if self.cache is None:
            return compute()
        name = fingerprint(self._settings, key)
        array = self.cache.load_array(name)
        if array is None:
            self.cache.save_array(name, array := compute())
        return array

    def describe(self, image: np.ndarray) -> np.ndarray:
        vector = self._cached(_digest(image), lambda: self._histograms(image))
        # Between square roots of histograms, Euclidean distance is the Hellinger distance.
        return np.sqrt(vector) if self.config.square_root else vector

    def describe_all(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return _on_all_cores(self.describe, images)

    def with_codebook(self, images: Iterable[np.ndarray], seed: int) -> "Extractor":
        """Learns the SIFT words from `images`, of which `CODEBOOK_IMAGES` are plenty."""
        if "sift" not in self.kinds:
            return self
        small = [shrink(image, self.size) for image in images]

        def learn() -> np.ndarray:
            rng = np.random.default_rng(seed)
            each = CODEBOOK_VECTORS // len(small) + 1
            found = _on_all_cores(lambda image: sift.dense_sift(self._prepare(image)[0])[0], small)
            return sift.learn_codebook(
                [rng.permutation(vectors)[:each].copy() for vectors in found], self.config.codebook, seed
            )

        codebook = self._cached((self.config.codebook, seed, [*map(_digest, small)]), learn)
        return dataclasses.replace(self, codebook=codebook)
