"""Hand-made image descriptors (Wu, Yu and Wang, 2013, section 3.1), with a graph that passes them through."""

import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from tck.embedders.embedder import BATCH, Embedder

if TYPE_CHECKING:
    from tck.embedders.descriptors.extract import Extractor

CODEBOOK_FILE = "codebook.npy"


class Descriptors(Embedder):
    input_name = "features"

    @property
    def extra_files(self) -> list[str]:
        return [CODEBOOK_FILE] if "sift" in self.config["features"] else []

    @cached_property
    def _extractor(self) -> "Extractor":
        from tck.config.sections import DescriptorConfig
        from tck.embedders.descriptors.extract import Extractor

        kinds = self.config["features"]
        codebook = np.load(io.BytesIO(self.read(CODEBOOK_FILE))) if "sift" in kinds else None
        return Extractor(kinds, DescriptorConfig(**self.config["descriptors"]), self.size, codebook)

    def inputs(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        rows = self._extractor.describe_all(images)
        while batch := list(islice(rows, BATCH)):
            yield np.stack(batch)

    def features(self, images: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(self.inputs(images)))
