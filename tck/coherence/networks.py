"""The encoders. Each takes RGB from 0 to 255 and, once trained, is made of stock Keras layers only."""

import os
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tck.config import NetworkConfig

# Width multiple, kernel and stride of each convolution.
STAGES = ((1, 4, 4), (1, 3, 1), (2, 3, 2), (2, 3, 1), (4, 3, 2), (4, 3, 1), (12, 1, 1))
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


class FusedBatchNormalization(layers.BatchNormalization):
    """Trains with TensorFlow's single kernel, which makes a CPU step about a quarter shorter."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        if not training:
            return super().call(inputs, training=False)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, seen in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * seen)
        return outputs


def has_fast_bfloat16() -> bool:
    """Whether convolutions will run on a CPU that multiplies bfloat16 natively, through oneDNN."""
    cpu = Path("/proc/cpuinfo")
    native = cpu.exists() and "avx512_bf16" in cpu.read_text()
    return native and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" and not tf.config.list_physical_devices("GPU")


def build_encoder(config: NetworkConfig, size: int, for_training: bool = False) -> keras.Model:
    """`for_training` gives a twin with the same weights that trains faster, but is not for saving."""
    image = layers.Input((size, size, 3), name="pixels")
    centred = layers.Rescaling(1 / 127.5, -1)(image)
    embedding = _paper(centred, config) if config.kind == "paper" else _convnet(centred, config, for_training)
    return keras.Model(image, embedding, name="encoder")


def _convnet(x: keras.KerasTensor, config: NetworkConfig, for_training: bool) -> keras.KerasTensor:
    norm = FusedBatchNormalization if for_training else layers.BatchNormalization
    dtype = "mixed_bfloat16" if for_training and has_fast_bfloat16() else "float32"
    # Starting with 4×4 patches skips the large feature maps, where a CPU spends most of its time.
    for multiple, kernel, stride in STAGES:
        x = layers.Conv2D(config.width * multiple, kernel, stride, "same", use_bias=False, dtype=dtype)(x)
        x = layers.ReLU(dtype=dtype)(norm(momentum=0.9, dtype=dtype)(x))
    x = layers.Dense(config.embedding)(layers.GlobalAveragePooling2D()(x))
    return layers.UnitNormalization()(x)


def _paper(x: keras.KerasTensor, config: NetworkConfig) -> keras.KerasTensor:
    """Section 2.1: tanh after every convolution and every subsampling, which has a weight and a bias a plane."""
    grey = layers.Dense(1, use_bias=False, trainable=False, name="grey")
    x = grey(x)
    grey.set_weights([LUMA])
    for planes, kernel, pool in ((config.width // 4, 5, 4), (config.width, 4, 2), (2 * config.width, 4, 2)):
        x = layers.AveragePooling2D(pool)(layers.Conv2D(planes, kernel, activation="tanh")(x))
        x = layers.DepthwiseConv2D(1, depthwise_initializer="ones", activation="tanh")(x)
    return layers.Flatten()(layers.Conv2D(config.embedding, x.shape[1], activation="tanh")(x))


def build_head(features: np.ndarray) -> keras.Model:
    """A linear head for a frozen network. It starts as a mere centring, so it keeps what that network knows."""
    width = features.shape[-1]
    spread = float(np.sqrt(features.var(axis=0).mean())) + 1e-6
    inputs = layers.Input((width,), name="features")
    standard = layers.Rescaling(1 / spread)(inputs)
    linear = layers.Dense(width)
    head = keras.Model(inputs, layers.UnitNormalization()(linear(standard)), name="head")
    linear.set_weights([np.eye(width, dtype=np.float32), -features.mean(axis=0) / spread])
    return head
