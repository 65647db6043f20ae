"""The finder's network and its loss.

It knows no classes, so a class can be added without it. The pretrained stages stay fixed, which keeps it from
learning the marks of pasting (Hinterstoisser et al., 2018).
"""

from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tck.embedders.layers import FusedBatchNormalization
from tck.embedders.mobilenet import MobileNet
from tck.locate.student.graph import COARSE
from tck.locate.student.targets import BOX_WEIGHT, BUMP, DISTANCES, KNOWN

WIDTH = 64  # channels
FINE_WIDTH = 48  # channels at the output's stride, where they cost four times as much
RESIDUAL_BLOCKS = 2  # with one, a cell does not see all of a large thing, and boxes parts of it


def build(weights: Mapping[str, np.ndarray] | None, for_training: bool = False) -> keras.Model:
    """From RGB of 0 to 255 to five values a cell: a logit, and the logs of the distances to the box's edges."""
    norm = FusedBatchNormalization if for_training else layers.BatchNormalization

    def block(x: keras.KerasTensor, width: int, kernel: int, stride: int = 1) -> keras.KerasTensor:
        return layers.ReLU()(norm(momentum=0.9)(layers.Conv2D(width, kernel, stride, "same", use_bias=False)(x)))

    image = layers.Input((None, None, 3), name="pixels")
    x = layers.Rescaling(1 / 58, -2.0)(image)
    if weights:
        network = MobileNet(weights)
        fine = network.stage(network.stage(network.stem(x), 0), 1)
        coarse = layers.Concatenate()([network.stage(fine, 2), network.maps[-1]])
    else:
        fine = block(block(block(x, 24, 4, 4), 24, 3), WIDTH, 3, 2)
        coarse = block(block(fine, WIDTH, 3, 2), WIDTH, 3)
    x = block(layers.Identity(name=COARSE)(coarse), WIDTH * 3 // 2, 1)
    for _ in range(RESIDUAL_BLOCKS):
        x = layers.Add()([x, block(block(x, WIDTH, 3), WIDTH * 3 // 2, 3)])
    x = block(x, FINE_WIDTH, 3)
    x = block(layers.Add()([layers.UpSampling2D()(x), block(fine, FINE_WIDTH, 1)]), FINE_WIDTH, 3)
    mostly_backdrop = keras.initializers.Constant([-3.0, 0, 0, 0, 0])
    cells = layers.Conv2D(5, 3, padding="same", kernel_initializer="zeros", bias_initializer=mostly_backdrop)(x)
    return keras.Model(image, cells)


def with_maps(network: keras.Model) -> keras.Model:
    """It also gives the map that its last layer reads, and the coarse one that its own layers start from."""
    return keras.Model(network.input, [network.output, network.layers[-1].input, network.get_layer(COARSE).output])


def loss(wanted: tf.Tensor, found: tf.Tensor) -> tf.Tensor:
    """CenterNet's focal loss on the centres, and L1 on the log distances, for each thing."""
    bump = wanted[..., BUMP]
    logit = found[..., 0]
    chance = tf.sigmoid(logit)
    is_centre = tf.cast(bump > 0.999, tf.float32)
    missed = is_centre * (1 - chance) ** 2 * tf.nn.softplus(-logit)
    invented = wanted[..., KNOWN] * (1 - bump) ** 4 * chance**2 * tf.nn.softplus(logit)
    astray = wanted[..., BOX_WEIGHT] * tf.reduce_sum(tf.abs(found[..., 1:] - wanted[..., DISTANCES]), axis=-1)
    return tf.reduce_sum(missed + invented + astray) / (tf.reduce_sum(is_centre) + 1)
