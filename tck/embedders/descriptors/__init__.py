"""Hand-made image descriptors (Wu, Yu and Wang, 2013, section 3.1), with a graph that passes them through."""

import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from tck.embedders.embedder import BATCH, Embedder
from tck.errors import TckError

if TYPE_CHECKING:
    from tck.config import Config
    from tck.data.inputs import Inputs
    from tck.embedders.descriptors.extract import Extractor
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson

CODEBOOK_FILE = "codebook.npy"
PROBES = 200


class Descriptors(Embedder):
    input_name = "features"

    @classmethod
    def prepare(cls, config: "Config", inputs: "Inputs") -> None:
        if inputs.has_video:
            raise TckError("Hand-made features learn nothing from unlabelled video. Drop --video or --features.")

    @property
    def extra_files(self) -> list[str]:
        return [CODEBOOK_FILE] if "sift" in self.config["features"] else []

    @cached_property
    def _extractor(self) -> "Extractor":
        from tck.config import DescriptorConfig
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

    @classmethod
    def fit(cls, lesson: "Lesson") -> "Fitted":
        import keras

        from tck.data.cache import Cache
        from tck.embedders.descriptors.extract import CODEBOOK_IMAGES, Extractor
        from tck.embedders.fitted import Fitted
        from tck.embedders.reference import REFERENCE_IMAGES
        from tck.heads.gallery import Gallery
        from tck.training.augment import augment

        config = lesson.config
        rows = lesson.examples.sample_rows
        sample = lesson.examples.take(rows)
        rng = np.random.default_rng(config.seed)
        extractor = Extractor(config.features, config.descriptors, lesson.size, cache=Cache())
        chosen = np.sort(rng.permutation(len(rows))[:CODEBOOK_IMAGES])
        extractor = extractor.with_codebook(sample.images(chosen), config.seed)

        vectors = []
        for vector in extractor.describe_all(sample.images()):
            vectors.append(vector)
            lesson.progress("Describing images", len(vectors), len(rows), "")

        probed = np.sort(rng.permutation(len(rows))[:PROBES])
        changes = config.augment.model_copy(update={"backdrop": False, "mirror": False})  # a mirror is new to them
        changed = (augment(lesson.store.read(rows[[at]]), changes, rng)[0] for at in probed)
        probes = np.stack(list(extractor.describe_all(changed)))

        extras = {}
        if extractor.codebook is not None:
            np.save(buffer := io.BytesIO(), extractor.codebook)
            extras[CODEBOOK_FILE] = buffer.getvalue()
        inputs = keras.Input(probes.shape[1:], name="features")
        gallery = Gallery.enrol(sample, np.stack(vectors), config.gallery.per_class, probes, sample.key[probed])
        network = keras.Model(inputs, keras.layers.Identity()(inputs))
        return Fitted(network, gallery, list(probes[:REFERENCE_IMAGES]), extras=extras)
