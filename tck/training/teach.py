"""Teaching an encoder a lesson by temporal coherence, with labels spreading as it improves."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from tck.data.examples import Examples
from tck.labels.doubts import suspicion
from tck.labels.spread import spread
from tck.training.lesson import Lesson
from tck.training.trainer import Loader, Trainer

BATCH_PIXELS = 2**19
SURE_ENOUGH = 0.7  # to train on: a network learns whatever it is told, and so would confirm a wrong guess


@dataclass(frozen=True)
class Taught:
    encoder: keras.Model
    examples: Examples  # the lesson's sample rows, with what has spread to them
    vectors: np.ndarray
    classifier: np.ndarray
    curves: list[list[float]]


def run_in_batches(model: Callable, load: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    size = max(1, BATCH_PIXELS * 3 // load(rows[:1]).size)
    batches = (load(rows[start : start + size]) for start in range(0, len(rows), size))
    return np.concatenate([model(tf.cast(batch, tf.float32)).numpy() for batch in batches])


def teach(
    lesson: Lesson,
    build: Callable[[], keras.Model],
    load: Loader,
    plain: Callable[[np.ndarray], np.ndarray],
    steps: int,
) -> Taught:
    """`load` and `plain` give the encoder's inputs for rows of the lesson's examples, changed and as they are."""
    rows = lesson.examples.sample_rows
    spreads = lesson.config.gallery.spread
    sample = lesson.examples.take(rows)

    def review(encoder: keras.Model) -> tuple[np.ndarray, np.ndarray]:
        if not sample.classes:
            return lesson.examples.given[:, 0], sample.suspicion
        vectors = run_in_batches(encoder, plain, rows)
        labelled = spread(sample, vectors, SURE_ENOUGH)
        return for_every_row(lesson.examples, rows, labelled.labels[:, 0]), suspicion(labelled, vectors)

    trainer = Trainer(build, lesson, load, steps, review if spreads else None)
    trainer.run()
    encoder = trainer.model.encoder
    vectors = run_in_batches(encoder, plain, rows)
    if trainer.suspicion is not None:
        sample = dataclasses.replace(sample, suspicion=trainer.suspicion)
    return Taught(
        encoder,
        spread(sample, vectors) if spreads else sample,
        vectors,
        trainer.model.classifier(),
        trainer.state.curves,
    )


def for_every_row(examples: Examples, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Extends the labels of sampled `rows` to each row, from the nearest of them in its track."""
    everything = np.arange(len(examples))
    track = examples.track
    after = np.minimum(np.searchsorted(rows, everything), len(rows) - 1)
    choices = np.stack([np.maximum(after - 1, 0), after])
    gaps = np.where(track[rows[choices]] == track, np.abs(rows[choices] - everything), np.inf)
    nearest = choices[gaps.argmin(axis=0), everything]
    return np.where(np.isfinite(gaps.min(axis=0)), labels[nearest], examples.given[:, 0])
