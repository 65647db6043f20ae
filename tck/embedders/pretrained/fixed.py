"""Stock layers with weights that are given, and not trained."""

import keras
import numpy as np
from keras import layers


def linear(inputs: keras.KerasTensor, matrix: np.ndarray, bias: np.ndarray | None = None) -> keras.KerasTensor:
    """Along the last axis. A map takes a convolution, which runtimes fuse with what follows."""
    if len(inputs.shape) == 4:
        return convolved(inputs, matrix[None, None], bias)
    return _applied(layers.Dense(matrix.shape[1], trainable=False), inputs, matrix, bias)


def convolved(inputs: keras.KerasTensor, kernel: np.ndarray, bias: np.ndarray | None = None) -> keras.KerasTensor:
    """`kernel` is [rows, columns, inputs, outputs]. Nothing is padded."""
    return _applied(layers.Conv2D(kernel.shape[3], kernel.shape[:2], trainable=False), inputs, kernel, bias)


def _applied(
    layer: layers.Layer, inputs: keras.KerasTensor, kernel: np.ndarray, bias: np.ndarray | None
) -> keras.KerasTensor:
    outputs = layer(inputs)
    layer.set_weights([kernel, np.zeros(kernel.shape[-1]) if bias is None else bias])
    return outputs
