"""A linear layer, trained on a large pretrained network that stays frozen."""

from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import Model, layers

from tck.embedders.fitted import Fitted, probe_rows
from tck.embedders.hub import load_backbone
from tck.embedders.reference import example_pictures
from tck.heads.gallery import Gallery
from tck.training.lesson import Lesson
from tck.training.teach import run_in_batches, teach

STEPS = 1000
CHANGED_VIEWS = 2000  # augmented copies that the layer is trained on, beside the plain pictures


def fit(lesson: Lesson) -> Fitted:
    """The backbone sees each frame, and some changed copies, once; the layer then trains on those features."""
    config = lesson.config
    examples = lesson.examples
    backbone = load_backbone(str(config.backbone), lesson.size)
    count = len(examples)
    rng = np.random.default_rng(config.seed)
    copies = CHANGED_VIEWS if any(vars(config.augment).values()) else 0
    copied = np.resize(rng.permutation(count), min(copies, 8 * count))
    probed = examples.sample_rows[probe_rows(len(examples.sample_rows), rng)[::4]]
    sources = np.concatenate([np.arange(count), copied, probed])

    def view(places: np.ndarray) -> np.ndarray:
        lesson.progress("Running the backbone", int(places[-1]) + 1, len(sources), "")
        own = sources[places[places < count]]
        others = sources[places[places >= count]]
        return np.concatenate([lesson.plain(own), lesson.changed(others, rng)])

    features = run_in_batches(tf.function(backbone, autograph=False), view, np.arange(len(sources)))
    views = np.argsort(sources[: count + len(copied)], kind="stable")
    first, number = np.unique(sources[views], return_index=True, return_counts=True)[1:]

    def load(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return features[views[first[rows] + rng.integers(number[rows])]]

    build = partial(_linear_layer, features[:count])
    taught = teach(lesson, build, load, features.__getitem__, config.steps or STEPS)
    layer = build()  # a copy that belongs to no distribution strategy
    layer.set_weights(taught.encoder.get_weights())
    image = keras.Input(backbone.input_shape[1:], name="pixels")
    probes = layer(features[count + len(copied) :]).numpy()
    keys = examples.key[probed]
    return Fitted(
        keras.Model(image, layer(backbone(image)), name="encoder"),
        Gallery.enrol(taught.examples, taught.vectors, config.gallery.per_class, probes, keys),
        example_pictures(examples, lesson.size),
        taught.classifier,
        taught.curves,
    )


def _linear_layer(features: np.ndarray) -> keras.Model:
    """It starts as a mere centring, so it keeps what the backbone knows."""
    width = features.shape[-1]
    spread = float(np.sqrt(features.var(axis=0).mean())) + 1e-6
    inputs = layers.Input((width,), name="features")
    linear = layers.Dense(width)
    model = Model(inputs, layers.UnitNormalization()(linear(layers.Rescaling(1 / spread)(inputs))), name="head")
    linear.set_weights([np.eye(width, dtype=np.float32), -features.mean(axis=0) / spread])
    return model
