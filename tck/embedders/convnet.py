"""A small convolutional network, trained from nothing."""

import keras
from keras import Model, layers

from tck.config import ScratchConfig
from tck.embedders.detail import with_detail
from tck.embedders.fitted import Fitted
from tck.embedders.layers import FusedBatchNormalization, has_fast_bfloat16
from tck.embedders.network import fit_network
from tck.training.lesson import Lesson

# Width multiple, kernel and stride of each convolution.
STAGES = ((1, 4, 4), (1, 3, 1), (2, 3, 2), (2, 3, 1), (4, 3, 2), (4, 3, 1), (12, 1, 1))


def fit(lesson: Lesson) -> Fitted:
    return fit_network(lesson, build, with_detail)


def build(config: ScratchConfig, for_training: bool = False) -> keras.Model:
    norm = FusedBatchNormalization if for_training else layers.BatchNormalization
    dtype = "mixed_bfloat16" if for_training and has_fast_bfloat16() else "float32"
    image = layers.Input((config.size, config.size, 3), name="pixels")
    x = layers.Rescaling(1 / 127.5, -1)(image)
    # Starting with 4×4 patches skips the large feature maps, where a CPU spends most of its time.
    for multiple, kernel, stride in STAGES:
        x = layers.Conv2D(config.network.width * multiple, kernel, stride, "same", use_bias=False, dtype=dtype)(x)
        x = layers.ReLU(dtype=dtype)(norm(momentum=0.9, dtype=dtype)(x))
    x = layers.Dense(config.network.embedding)(layers.GlobalAveragePooling2D()(x))
    return Model(image, layers.UnitNormalization()(x), name="encoder")
