"""The layers that transformers are made of, as ONNX nodes that onnxruntime has fused kernels for."""

from collections.abc import Mapping

import numpy as np
from onnx import helper, numpy_helper

from tck.base.graphs import OPSET, Builder

Weights = Mapping[str, np.ndarray]
FUSED = "com.microsoft"  # onnxruntime's own operators; these graphs are never exported
EVERY_LAYER = ""  # which every name begins with
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])
LARGEST_WEIGHT = 63  # with more, the sum of two products overflows the 16 bits that AVX2 adds them in


class Layers:
    """Builds one graph. Layers take their weights by the names that they have in the makers' file.

    Dense layers multiply in 8 bits, which takes about a third off a network's time, unless their name begins
    with `exact`.
    """

    def __init__(self, weights: Weights, exact: str) -> None:
        self.weights = weights
        self.exact = exact
        self.graph = helper.make_graph([], "teacher", [], [])
        self.build = Builder(self.graph, "teacher")

    def input(self, name: str, dtype: type, shape: list[str | int]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def serialised(self) -> bytes:
        self.build.append()
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def standardised(self, pixels: str) -> str:
        """From uint8 [n, height, width, 3] to the [n, 3, height, width] that ImageNet networks take."""
        centred = self.build.Sub(self.build.floats(pixels), 255 * IMAGENET_MEAN)
        return self.build.Transpose(self.build.Div(centred, 255 * IMAGENET_DEVIATION), perm=[0, 3, 1, 2])

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def dense(self, tensor: str, name: str, scale: np.ndarray | float = 1.0) -> str:
        """`scale` multiplies each output. It is folded into the weights, which saves a pass over the tokens."""
        matrix, bias = self.pair(name)
        matrix = matrix.reshape(len(bias), -1).T * scale  # a 1×1 convolution is a dense layer too
        if name.startswith(self.exact):
            return self.build.Add(self.build.MatMul(tensor, matrix), bias * scale)
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / LARGEST_WEIGHT
        self.graph.initializer.append(numpy_helper.from_array(np.round(matrix / steps).astype(np.int8), name))
        return self.build.DynamicQuantizeMatMul(tensor, name, steps, "", bias * scale, domain=FUSED)

    def normalised(self, tensor: str, name: str, epsilon: float = 1e-6) -> str:
        return self.build.LayerNormalization(tensor, *self.pair(name), epsilon=epsilon)

    def gelu(self, tensor: str) -> str:
        return self.build.Gelu(tensor, domain=FUSED)

    def attention(self, queries: str, keys: str, values: str, heads: int) -> str:
        """Each is [n, tokens, channels]."""
        return self.build.MultiHeadAttention(queries, keys, values, num_heads=heads, domain=FUSED)
