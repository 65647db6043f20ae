"""Fitting an embedder by temporal coherence: a convnet from scratch, or a head on a frozen backbone."""

import dataclasses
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
from tck.config import AugmentConfig, Config
from tck.corpus import Corpus
from tck.gallery.doubts import suspicion
from tck.gallery.spread import spread_labels, spread_matrix
from tck.progress import Progress
from tck.training.detail import add_detail, with_inner_means
from tck.training.fitted import Fitted, probe_rows

BATCH_PIXELS = 2**19
HEAD_STEPS = 1000
CHANGED_VIEWS = 2000  # augmented copies that a head or the detail is fitted on, beside the plain samples


def run_in_batches(model: Callable, load: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    size = max(1, BATCH_PIXELS * 3 // load(rows[:1]).size)
    batches = (load(rows[start : start + size]) for start in range(0, len(rows), size))
    return np.concatenate([model(tf.cast(batch, tf.float32)).numpy() for batch in batches])


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    config: Config
    progress: Progress
    checkpoint: Checkpoint | None = None
    resume: bool = False

    def plain(self, indices: np.ndarray) -> np.ndarray:
        return self.corpus.store.read(indices)[..., :3]

    def changed(self, indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return augment(self.corpus.store.read(indices), self.config.augment, rng)


def fit_convnet(run: Run) -> Fitted:
    store, config = run.corpus.store, run.config
    steps = config.steps or default_steps(int((store.clip >= 0).sum()), len(store.photos), config.training.alternate)
    build = partial(build_encoder, config.network, store.size)
    trained = _train(run, partial(build, for_training=True), run.changed, run.plain, steps)
    encoder = build()
    encoder.set_weights(trained.embedder.get_weights())
    # Samples are changed in every way that the user allows, even for a preset that trains on none.
    changes = config.augment if any(vars(config.augment).values()) else AugmentConfig(mirror=False)
    rng, rows = np.random.default_rng(config.seed), run.corpus.sample_rows
    if config.network.kind == "convnet" and config.network.detail and config.gallery.classifier == "knn":
        pooling, again = with_inner_means(encoder), np.resize(rng.permutation(len(rows)), CHANGED_VIEWS)
        plain = run_in_batches(pooling, run.plain, rows)
        changed = run_in_batches(pooling, lambda indices: augment(store.read(indices), changes, rng), rows[again])
        things = np.where(trained.labels[:, 0] >= 0, trained.labels[:, 0], -1 - store.span[rows])
        encoder = add_detail(encoder, np.concatenate([plain, changed]), np.concatenate([things, things[again]]))
        trained = dataclasses.replace(trained, embedding=run_in_batches(encoder, run.plain, rows))

    def probe(indices: np.ndarray) -> np.ndarray:
        # A frame is judged with its neighbours hidden, which makes it a new view; a photo has only the changes.
        return augment(store.read(indices), changes, rng, mild=store.clip[indices] >= 0)

    probed = probe_rows(run.corpus, rng)
    probes = run_in_batches(encoder, probe, rows[probed])
    return dataclasses.replace(trained, embedder=encoder, probes=probes, probe_rows=probed)


def fit_head(run: Run, backbone: keras.Model) -> Fitted:
    """The backbone sees each frame, and some changed copies, once; the head then trains on those features."""
    count, rng = len(run.corpus.store), np.random.default_rng(run.config.seed)
    copies = CHANGED_VIEWS if any(vars(run.config.augment).values()) else 0
    copied = np.resize(rng.permutation(count), min(copies, 8 * count))
    probed = probe_rows(run.corpus, rng)[::4]
    sources = np.concatenate([np.arange(count), copied, run.corpus.sample_rows[probed]])

    def view(places: np.ndarray) -> np.ndarray:
        run.progress("Running the backbone", int(places[-1]) + 1, len(sources), "")
        own, others = sources[places[places < count]], sources[places[places >= count]]
        return np.concatenate([run.plain(own), *([run.changed(others, rng)] if len(others) else [])])

    features = run_in_batches(tf.function(backbone, autograph=False), view, np.arange(len(sources)))
    views = np.argsort(sources[: count + len(copied)], kind="stable")
    first, number = np.unique(sources[views], return_index=True, return_counts=True)[1:]

    def load(indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return features[views[first[indices] + rng.integers(number[indices])]]

    trained = _train(
        run, partial(build_head, features[:count]), load, features.__getitem__, run.config.steps or HEAD_STEPS
    )
    head = build_head(features[:count])  # a copy that belongs to no distribution strategy
    head.set_weights(trained.embedder.get_weights())
    image = keras.Input(backbone.input_shape[1:], name="pixels")
    embedder = keras.Model(image, head(backbone(image)), name="encoder")
    probes = head(features[count + len(copied) :]).numpy()
    return dataclasses.replace(trained, embedder=embedder, probes=probes, probe_rows=probed)


def _train(
    run: Run, build: Callable[[], keras.Model], load: Loader, plain: Callable[[np.ndarray], np.ndarray], steps: int
) -> Fitted:
    corpus, rows = run.corpus, run.corpus.sample_rows

    def review(encoder: keras.Model) -> tuple[np.ndarray, np.ndarray]:
        if not corpus.classes:
            return corpus.given[:, 0], np.zeros(len(rows), np.float32)
        samples = corpus.samples(rows, run_in_batches(encoder, plain, rows), with_pictures=False)
        labels = spread_labels(samples, cautious=True)
        return corpus.for_every_frame(rows, labels), suspicion(samples, labels)

    lesson = Lesson(
        corpus.store.span, corpus.given, len(corpus.classes), load, review if run.config.gallery.spread else None
    )
    trainer = Trainer(build, lesson, run.config, steps)
    if run.checkpoint and run.resume:
        trainer.restore(run.checkpoint)
    trainer.run(run.progress, run.checkpoint)
    state, encoder = trainer.state, trainer.model.encoder
    embedding = run_in_batches(encoder, plain, rows)
    samples = corpus.samples(rows, embedding, with_pictures=False)
    return Fitted(
        encoder,
        embedding,
        labels=spread_matrix(samples) if run.config.gallery.spread else samples.given,
        probes=embedding[:0],
        probe_rows=rows[:0],
        softmax=trainer.model.softmax_weights(),
        suspicion=state.suspicion,
        curves=state.curves,
    )
