"""The first three stages of a small ImageNet network, with every weight trained on."""

from typing import TYPE_CHECKING, Any

from tck.embedders.convnet import Convnet
from tck.embedders.weights import imagenet_weights

if TYPE_CHECKING:
    import keras

    from tck.config import Config

STAGES = 3
MOST_STEPS = 600  # each costs five of the convnet's


class Finetuned(Convnet):
    kind = "finetuned"

    @classmethod
    def defaults(cls, config: "Config") -> dict[str, Any]:
        training = {"optimizer": "adamw", "learning_rate": 2e-3, "labelled": 16, "pairs": 16}
        return {**super().defaults(config), "size": 96, "steps": MOST_STEPS, "training": training}

    @classmethod
    def fetch(cls, config: "Config") -> None:
        imagenet_weights()

    @classmethod
    def build(cls, config: "Config", for_training: bool = False) -> "keras.Model":
        from keras import Model, layers

        from tck.embedders.mobilenet import MobileNet, standardised

        image = layers.Input((config.size, config.size, 3), name="pixels")
        network = MobileNet(imagenet_weights(), for_training=for_training)
        x = network.stem(standardised(image))
        for number in range(STAGES):
            x = network.stage(x, number)
        x = layers.Dense(config.network.embedding)(layers.GlobalAveragePooling2D()(network.maps[-1]))
        return Model(image, layers.UnitNormalization()(x), name="encoder")
