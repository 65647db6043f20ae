"""Rounding an ONNX graph to 8 bits: its stored weights, and the arithmetic of its convolutions."""

import logging
import math
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from tck.base.graphs import Builder

LARGEST_BYTE = 127
# The share of the weights that stay floats. The smallest arrays save the least, and come first, where errors grow most.
UNROUNDED = 0.1
TINY = 1e-12  # keeps an array of zeros from being divided by zero

Feed = dict[str, np.ndarray]


def with_small_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores each large float array as bytes and scales. A runtime multiplies them out once, as it loads."""
    build = Builder(model.graph, f"int8_{len(model.graph.node)}")
    for tensor in _large_weights(model):
        name = tensor.name
        stored, by_row, by_column = as_bytes(numpy_helper.to_array(tensor))
        tensor.CopyFrom(numpy_helper.from_array(stored, f"{name}/int8"))
        build.Mul(build.Mul(build.floats(tensor.name), by_row), by_column, output=name)
    build.prepend()
    return model


def as_bytes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | float]:
    """Bytes, a scale for each row, and one for each column of a matrix. Their product is nearly `values`."""
    by_row = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True) + TINY
    by_column: np.ndarray | float = 1 / LARGEST_BYTE
    if values.ndim == 2:
        by_column = np.abs(values / by_row).max(axis=0, keepdims=True) / LARGEST_BYTE + TINY
    return (values / by_row / by_column).round().astype(np.int8), by_row, by_column


def with_integer_convolutions(model: onnx.ModelProto, feeds: Iterable[Feed]) -> onnx.ModelProto:
    """`feeds` are usual inputs, which show the range of values that each convolution must hold."""
    large = {tensor.name for tensor in _large_weights(model)}
    convolutions = [node.name for node in model.graph.node if node.op_type == "Conv" and node.input[1] in large]
    if not convolutions:
        return model
    logging.disable(logging.WARNING)  # the quantiser advises its own developers on the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "rounded.onnx")
            quantization.quantize_static(
                model,
                file,
                _Feeds(feeds),
                nodes_to_quantize=convolutions,
                op_types_to_quantize=["Conv"],
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,  # sums of 8-bit products overflow on CPUs without VNNI
            )
            return onnx.load(file)
    finally:
        logging.disable(logging.NOTSET)


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[Feed]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self.feeds, None)


def _large_weights(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    """The float matrices and kernels, but for the smallest arrays."""
    tensors = sorted(model.graph.initializer, key=lambda tensor: math.prod(tensor.dims))
    totals = np.cumsum([math.prod(tensor.dims) for tensor in tensors])
    large = (tensor for tensor, total in zip(tensors, totals, strict=True) if total > UNROUNDED * totals[-1])
    return [tensor for tensor in large if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1]
