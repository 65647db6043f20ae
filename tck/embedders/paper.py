"""The network of Mobahi et al. (2009), section 2.1."""

import keras
import numpy as np
from keras import Model, layers

from tck.config import ScratchConfig
from tck.embedders.fitted import Fitted
from tck.embedders.network import fit_network
from tck.training.lesson import Lesson

LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


def fit(lesson: Lesson) -> Fitted:
    return fit_network(lesson, build)


def build(config: ScratchConfig, for_training: bool = False) -> keras.Model:
    """tanh after every convolution and every subsampling, which has a weight and a bias a plane."""
    image = layers.Input((config.size, config.size, 3), name="pixels")
    width = config.network.width
    grey = layers.Dense(1, use_bias=False, trainable=False, name="grey")
    x = grey(layers.Rescaling(1 / 127.5, -1)(image))
    grey.set_weights([LUMA])
    for planes, kernel, pool in ((width // 4, 5, 4), (width, 4, 2), (2 * width, 4, 2)):
        x = layers.AveragePooling2D(pool)(layers.Conv2D(planes, kernel, activation="tanh")(x))
        x = layers.DepthwiseConv2D(1, depthwise_initializer="ones", activation="tanh")(x)
    x = layers.Conv2D(config.network.embedding, x.shape[1], activation="tanh")(x)
    return Model(image, layers.Flatten()(x), name="encoder")
