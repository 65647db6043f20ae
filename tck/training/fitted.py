"""What fitting any kind of embedder hands on to the gallery and the model folder."""

from dataclasses import dataclass, field

import keras
import numpy as np

from tck.corpus import Corpus

PROBES = 2000


@dataclass(frozen=True)
class Fitted:
    embedder: keras.Model
    embedding: np.ndarray  # of the corpus's sample rows
    labels: np.ndarray  # of the same rows, after any spreading
    probes: np.ndarray  # embeddings of augmented copies of the samples at `probe_rows`
    probe_rows: np.ndarray
    softmax: np.ndarray | None = None
    suspicion: np.ndarray | None = None
    curves: list[list[float]] = field(default_factory=list)


def probe_rows(corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """Positions among the sample rows, shuffled; a small sample's come several times over."""
    count = len(corpus.sample_rows)
    return np.resize(rng.permutation(count), min(PROBES, 8 * count))
