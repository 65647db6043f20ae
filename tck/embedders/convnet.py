"""A small convolutional network, trained from nothing."""

from typing import TYPE_CHECKING

from tck.embedders.network import Network

if TYPE_CHECKING:
    import keras

    from tck.config import ScratchConfig
    from tck.training.lesson import Lesson
    from tck.training.teach import Taught

# Width multiple, kernel and stride of each convolution.
STAGES = ((1, 4, 4), (1, 3, 1), (2, 3, 2), (2, 3, 1), (4, 3, 2), (4, 3, 1), (12, 1, 1))


class Convnet(Network):
    @classmethod
    def build(cls, config: "ScratchConfig", for_training: bool = False) -> "keras.Model":
        from keras import Model, layers

        from tck.embedders.layers import FusedBatchNormalization, has_fast_bfloat16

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

    @classmethod
    def finish(cls, encoder: "keras.Model", taught: "Taught", lesson: "Lesson") -> "keras.Model":
        from tck.embedders.detail import with_detail

        return with_detail(encoder, taught.examples, lesson)
