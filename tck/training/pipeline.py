"""The tf.data pipeline. A batch depends only on the seed, step and replica, so runs repeat and resume."""

from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

MakeBatch = Callable[[np.random.Generator], Mapping[str, np.ndarray]]
"""Draws everything from the generator that it is given. Each array has the same shape and type every time."""


def batches(
    make: MakeBatch, seed: int, first_step: int = 0, worker: int = 0, local_replicas: int = 1
) -> tf.data.Dataset:
    def numbered(number: np.ndarray) -> Mapping[str, np.ndarray]:
        return make(np.random.default_rng([seed, worker, int(number)]))

    example = numbered(np.array(0))
    types = [tf.as_dtype(array.dtype) for array in example.values()]

    def batch(number: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = tf.numpy_function(lambda at: list(numbered(at).values()), [number], types, stateful=False)
        named = zip(example, tf.nest.flatten(parts), strict=True)
        return {key: tf.ensure_shape(part, example[key].shape) for key, part in named}

    return tf.data.Dataset.counter(first_step * local_replicas).map(batch).prefetch(2 * local_replicas)
