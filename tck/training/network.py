"""Fitting an embedder by temporal coherence: a convnet from scratch, or a head on a frozen backbone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from tck.coherence.augment import augment
from tck.coherence.checkpoint import Checkpoint
from tck.coherence.networks import build_encoder, build_head
from tck.coherence.pipeline import Loader
from tck.coherence.trainer import Lesson, Trainer, default_steps
from tck.config import Config
from tck.corpus import Corpus
from tck.gallery.spread import spread_labels
from tck.progress import Progress

BATCH = 128
HEAD_STEPS = 800
CHANGED_VIEWS = 2000  # augmented copies whose backbone features are cached, beside each frame's own


@dataclass(frozen=True)
class Fitted:
    embedder: keras.Model
    softmax: np.ndarray
    curves: list[list[float]]
    steps: int
    embedding: np.ndarray  # of the corpus's sample rows


def run_in_batches(model: keras.Model, load: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    batches = (load(rows[start : start + BATCH]) for start in range(0, len(rows), BATCH))
    return np.concatenate([model(tf.cast(batch, tf.float32), training=False).numpy() for batch in batches])


def fit_convnet(
    corpus: Corpus, config: Config, progress: Progress, checkpoint: Checkpoint | None = None, resume: bool = False
) -> Fitted:
    store, rows = corpus.store, corpus.sample_rows()

    def load(indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return augment(store.read(indices), config.augment, rng)

    def embed(encoder: keras.Model) -> np.ndarray:
        return run_in_batches(encoder, lambda indices: store.read(indices)[..., :3], rows)

    steps = config.steps or default_steps(int((store.clip >= 0).sum()), len(store.photos))
    build = partial(build_encoder, config.network, store.size)
    trainer = _train(partial(build, fused=True), load, embed, corpus, config, steps, progress, checkpoint, resume)
    encoder = build()
    encoder.set_weights(trainer.model.encoder.get_weights())
    return Fitted(encoder, trainer.model.softmax_weights(), trainer.state.curves, trainer.state.step, embed(encoder))


def _train(
    build: Callable[[], keras.Model],
    load: Loader,
    embed: Callable[[keras.Model], np.ndarray],
    corpus: Corpus,
    config: Config,
    steps: int,
    progress: Progress,
    checkpoint: Checkpoint | None,
    resume: bool,
) -> Trainer:
    rows = corpus.sample_rows()

    def spread(encoder: keras.Model) -> np.ndarray:
        if not corpus.classes or corpus.given[:, 0].min() >= 0:
            return corpus.given[:, 0]
        return corpus.for_every_frame(rows, spread_labels(corpus.samples(rows, embed(encoder), with_pictures=False)))

    lesson = Lesson(corpus.store.span, corpus.given, len(corpus.classes), load, spread if config.gallery.spread else None)
    trainer = Trainer(build, lesson, config, steps)
    if checkpoint and resume:
        trainer.restore(checkpoint)
    trainer.run(progress, checkpoint)
    return trainer
