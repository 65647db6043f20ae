"""Describing a lesson's pictures. Nothing is trained but the SIFT words."""

import io

import keras
import numpy as np

from tck.data.cache import Cache
from tck.embedders.descriptors import CODEBOOK_FILE
from tck.embedders.descriptors.extract import CODEBOOK_IMAGES, Extractor
from tck.embedders.fitted import Fitted
from tck.embedders.reference import REFERENCE_IMAGES
from tck.heads.gallery import Gallery
from tck.training.augment import augment
from tck.training.lesson import Lesson

PROBES = 200


def fit(lesson: Lesson) -> Fitted:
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
