"""Siamese training from the closed-form solution, of the network's convolutions.

Fitting the last layer first, and only then moving the others a little, keeps what they knew (Kumar et al., 2022).
"""

import dataclasses
from collections.abc import Collection, Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from tck.data.examples import Examples
from tck.training.changes import changed_by_all
from tck.training.lesson import Lesson
from tck.training.trainer import Trainer

STEPS_A_CLASS = 5
STEPS = (40, 100)  # the fewest and the most, which take about as long as all the rest of training
MOST_STEPS = 2000  # that a time limit can buy
FULL_BATCH_SIZE = 256  # pixels; larger pictures come in smaller batches, to bound memory
KEPT = 0.6  # of the change: it gains nearly as much, and loses less on unfilmed views (Wortsman et al., 2022)


class Nudged(layers.Layer):
    """A convolution that learns how far to move from `original`, in units of each of its filters' own size.

    Folding normalisation in has left filters of very unlike sizes, which no one learning rate would suit.
    """

    def __init__(self, original: layers.Conv2D) -> None:
        super().__init__()
        self.strides = original.strides
        self.padding = original.padding
        self.start, self.start_bias = original.get_weights()
        self.sizes = np.sqrt(np.mean(self.start**2, axis=(0, 1, 2)))
        self.kernel_change = self.add_weight(self.start.shape, "zeros", name="kernel_change")
        self.bias_change = self.add_weight(self.start_bias.shape, "zeros", name="bias_change")

    def moved(self, share: float = 1.0) -> list[keras.KerasTensor]:
        """The kernel and the bias, with this share of their change."""
        return [self.kernel_change * (share * self.sizes) + self.start, self.bias_change * share + self.start_bias]

    def call(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        kernel, bias = self.moved()
        return tf.nn.bias_add(ops.conv(inputs, kernel, self.strides, self.padding), bias)


def tune_convolutions(
    network: keras.Model,
    convolutions: Sequence[layers.Conv2D],
    lesson: Lesson,
    examples: Examples,
    centres: np.ndarray,
    changes: Collection[str],
) -> Trainer:
    """Changes these layers of `network` in place.

    `examples` are the lesson's and its decoys. `centres` are [embedding, classes], where each of their classes lies.
    """
    config = lesson.config
    usual = int(np.clip(STEPS_A_CLASS * len(lesson.examples.classes), *STEPS))
    lesson = dataclasses.replace(lesson, examples=examples)
    # A track that no label reached may show a class after all, and must not be pushed away from it.
    has_spread = bool(examples.classes) and config.gallery.spread
    rows = np.flatnonzero((examples.labels[:, 0] >= 0) | examples.is_other | (not has_spread))
    training = config.training
    share = np.clip((FULL_BATCH_SIZE / lesson.size) ** 2, 1 / 3, 1)
    batch = {key: round(getattr(training, key) * share) for key in {"labelled", "pairs"} - training.model_fields_set}
    config = config.model_copy(update={"training": training.model_copy(update=batch)})
    taught = dataclasses.replace(lesson, config=config, examples=examples.take(rows), chosen_from=examples)
    twins: dict[str, Nudged] = {}

    def build() -> keras.Model:
        twins.update({layer.name: Nudged(layer) for layer in convolutions})
        return keras.models.clone_model(network, clone_function=lambda layer: twins.get(layer.name, layer))

    def load(wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return changed_by_all(changes, lesson, rows[wanted], rng)

    steps = config.steps or (MOST_STEPS if config.time_limit else usual)
    trainer = Trainer(build, taught, load, steps, labels=taught.examples.labels[:, 0])
    if examples.classes:  # a classifier that started at random would drag the layers towards itself
        trainer.model.class_kernel.assign(centres)
    trainer.run()
    for layer in convolutions:
        layer.set_weights([ops.convert_to_numpy(weight) for weight in twins[layer.name].moved(KEPT)])
    return trainer
