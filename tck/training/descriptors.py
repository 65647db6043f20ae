"""The embedder that needs no training: hand-made descriptors, with a graph that passes them through."""

import keras
import numpy as np

from tck.coherence.augment import augment
from tck.config import Config
from tck.corpus import Corpus
from tck.descriptors.extract import CODEBOOK_IMAGES, Extractor
from tck.media.cache import Cache
from tck.media.images import fit
from tck.progress import Progress
from tck.training.fitted import Fitted

PROBES = 200


def fit_descriptors(corpus: Corpus, config: Config, progress: Progress) -> tuple[Fitted, np.ndarray | None]:
    """Also returns the SIFT codebook, if there is one."""
    assert config.size is not None
    rng, rows = np.random.default_rng(config.seed), corpus.sample_rows
    extractor = Extractor(config.features, config.descriptors, config.size, cache=Cache())
    chosen = np.sort(rng.permutation(len(rows))[:CODEBOOK_IMAGES])
    extractor = extractor.with_codebook(corpus.pictures(rows[chosen], full_size=True), config.seed)

    features = []
    for vector in extractor.describe_all(corpus.pictures(rows, full_size=True)):
        features.append(vector)
        progress("Describing images", len(features), len(rows), "")

    probed = np.sort(rng.permutation(len(rows))[:PROBES])
    squares = (fit(image, config.size) for image in corpus.pictures(rows[probed], full_size=True))
    changes = config.augment.model_copy(update={"backdrop": False, "mirror": False})  # descriptors see a mirror as new
    changed = (augment(np.dstack([square, square[..., :1]])[None], changes, rng)[0] for square in squares)
    probes = np.stack(list(extractor.describe_all(changed)))

    inputs = keras.Input(probes.shape[1:], name="features")
    embedder = keras.Model(inputs, keras.layers.Identity()(inputs))
    return Fitted(embedder, np.stack(features), corpus.given[rows], probes, probed), extractor.codebook
