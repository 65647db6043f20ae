"""MobileNetV4-Conv-Small (Qin et al., 2024) in stock Keras layers, with the ImageNet weights of timm."""

from collections.abc import Mapping

import keras
import numpy as np
from keras import layers, ops

BLOCKS = (2, 2, 6, 6, 1)  # in each stage; after them the maps are 4, 8, 16, 32 and 32 times smaller than the image
NOISE = 5.0  # grey levels; a flatter picture is not stretched to full contrast
EPSILON = 1e-5


class MobileNet:
    """Builds frozen stages from `weights`, whose names and shapes say what each block holds.

    Each normalisation is folded into its convolution.
    """

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self.maps: list[keras.KerasTensor] = []  # the last activation of each block so far
        self.convolutions: list[layers.Conv2D] = []  # so far; those that mix channels

    def stem(self, standardised: keras.KerasTensor) -> keras.KerasTensor:
        self.maps.append(self._convolve(standardised, "conv_stem", "bn1", stride=2))
        return self.maps[-1]

    def stage(self, x: keras.KerasTensor, number: int) -> keras.KerasTensor:
        for block in range(BLOCKS[number]):
            name = f"blocks.{number}.{block}"
            stride = 2 if block == 0 and BLOCKS[number] > 1 else 1
            if f"{name}.conv.weight" in self.weights:
                self.maps.append(x := self._convolve(x, f"{name}.conv", f"{name}.bn1", stride))
                continue
            y = self._part(x, f"{name}.dw_start", activate=False)
            self.maps.append(y := self._part(self._part(y, f"{name}.pw_exp"), f"{name}.dw_mid", stride))
            y = self._part(y, f"{name}.pw_proj", activate=False)
            x = y if stride > 1 else layers.Add()([x, y])
        return x

    def _part(self, x: keras.KerasTensor, name: str, stride: int = 1, activate: bool = True) -> keras.KerasTensor:
        present = f"{name}.conv.weight" in self.weights
        return self._convolve(x, f"{name}.conv", f"{name}.bn", stride, activate) if present else x

    def _convolve(
        self, x: keras.KerasTensor, name: str, norm: str, stride: int, activate: bool = True
    ) -> keras.KerasTensor:
        kernel = self.weights[f"{name}.weight"]
        keys = ("weight", "bias", "running_mean", "running_var")
        gamma, beta, mean, variance = (self.weights[f"{norm}.{key}"] for key in keys)
        scale = gamma / np.sqrt(variance + EPSILON)
        kernel = kernel * scale[:, None, None, None]
        side = kernel.shape[-1]
        if stride > 1:  # "same" would pad one side only, where these weights expect both
            x = layers.ZeroPadding2D(side // 2)(x)
        options = {"padding": "valid" if stride > 1 else "same", "trainable": False}
        if kernel.shape[1] == 1:
            layer = layers.DepthwiseConv2D(side, stride, **options)
            kernel = kernel.transpose(2, 3, 0, 1)
        else:
            layer = layers.Conv2D(len(kernel), side, stride, **options)
            kernel = kernel.transpose(2, 3, 1, 0)
            self.convolutions.append(layer)
        x = layer(x)
        layer.set_weights([kernel, beta - mean * scale])
        return layers.ReLU()(x) if activate else x


def standardised(image: keras.KerasTensor) -> keras.KerasTensor:
    """Each picture by its own mean and deviation, so that a dim one looks like a bright one."""
    centred = image - ops.mean(image, axis=(1, 2, 3), keepdims=True)
    return centred / ops.sqrt(ops.mean(centred * centred, axis=(1, 2, 3), keepdims=True) + NOISE**2)
