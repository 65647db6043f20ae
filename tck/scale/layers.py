"""A fitted cascade as Keras layers, so that it exports with the embedder."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from tck.scale.rbf import Mapping


@keras.saving.register_keras_serializable(package="tck")
class GaussianRBF(keras.layers.Layer):
    """Equation 5 of Wu et al. (2013)."""

    def __init__(self, kernels: int, width: int, sigma: float, **options: Any) -> None:
        super().__init__(**options)
        self.kernels = kernels
        self.width = width
        self.sigma = sigma

    def build(self, input_shape: tuple[int | None, int]) -> None:
        self.origin = self.add_weight((input_shape[-1],), "zeros", trainable=False)
        self.centres = self.add_weight((input_shape[-1], self.kernels), "zeros", trainable=False)
        self.centre_lengths = self.add_weight((self.kernels,), "zeros", trainable=False)
        self.theta = self.add_weight((self.kernels, self.width), "zeros", trainable=False)

    def call(self, inputs: Any) -> Any:
        points = inputs - self.origin
        squared = ops.sum(points * points, axis=1, keepdims=True) - 2 * ops.matmul(points, self.centres)
        return ops.matmul(ops.exp(ops.relu(squared + self.centre_lengths) / (-2 * self.sigma**2)), self.theta)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "kernels": self.kernels, "width": self.width, "sigma": self.sigma}


def append_cascade(embedder: keras.Model, mappings: Sequence[Mapping]) -> keras.Model:
    inputs = keras.Input(embedder.input_shape[1:])
    outputs = embedder(inputs)
    for mapping in mappings:
        layer = GaussianRBF(len(mapping.centres), mapping.weights.shape[1], mapping.sigma)
        outputs = layer(outputs)
        layer.set_weights([mapping.origin, mapping.centres.T, np.sum(mapping.centres**2, axis=1), mapping.weights])
        if mapping.normalise:
            outputs = keras.layers.UnitNormalization()(outputs)
    return keras.Model(inputs, outputs, name="cascade")
