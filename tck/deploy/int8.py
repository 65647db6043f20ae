"""A recogniser in 8-bit integers. The model's own pictures set the ranges, and say how much rounding it can bear."""

import dataclasses
import logging
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from tck.base.devices import open_session, session_runner
from tck.base.graphs import Builder
from tck.base.progress import Progress, counted
from tck.embedders.embedder import ONNX_FILE, Embedder
from tck.errors import TckError
from tck.heads.gallery import Gallery
from tck.locate.locator import WholeFrame
from tck.model.recogniser import Recogniser

CALIBRATION_PICTURES = 200
CHECKED_PICTURES = 500
LEAST_AGREEMENT = 0.85
MOST_DRIFT = 0.1  # of an embedding, in distances between two pictures
UNROUNDED = 0.1  # of the weights; the smallest arrays save the least, and come first, where errors grow most


def write_int8(path: Path, recogniser: Recogniser, gallery: Gallery, progress: Progress) -> float:
    """Returns the share of the model's own pictures for which the best class stays the same."""
    rounded, rows = _quantised(recogniser, gallery, progress), spaced(len(gallery.examples), CHECKED_PICTURES)
    naming = with_small_weights(dataclasses.replace(rounded, locator=WholeFrame()).graph())
    run = session_runner(open_session(naming.SerializeToString(), "cpu"))
    best = [run(batch)["scores"].argmax(axis=1) for batch in rounded.embedder.inputs(gallery.examples.images(rows))]
    agreement = float(np.mean(np.concatenate(best) == recogniser.head.vote(gallery.vectors[rows]).best))
    if agreement < LEAST_AGREEMENT:
        raise TckError(
            f"In 8 bits this model changes {1 - agreement:.0%} of its answers, so it was not written. Drop --int8."
        )
    path.write_bytes(with_small_weights(rounded.graph()).SerializeToString())
    open_session(path, "cpu")
    return agreement


def _quantised(recogniser: Recogniser, gallery: Gallery, progress: Progress) -> Recogniser:
    """The gallery goes through the rounded network too, so that what rounding does to every picture cancels."""
    embedder, examples = recogniser.embedder, gallery.examples
    rows = spaced(len(examples), CALIBRATION_PICTURES)
    rounded = _with_graph(embedder, _calibrated(embedder, examples.images(rows)))
    if drift(embedder.embed(examples.images(rows)), rounded.embed(examples.images(rows))) > MOST_DRIFT:
        rounded = _with_graph(embedder, embedder.graph())  # its weights are still stored as bytes
    points = rounded.embed(counted(examples.images(gallery.entries), len(gallery.entries), "Embedding", progress))
    return dataclasses.replace(recogniser, embedder=rounded, head=dataclasses.replace(recogniser.head, points=points))


def _with_graph(embedder: Embedder, graph: onnx.ModelProto) -> Embedder:
    content = with_small_weights(graph).SerializeToString()
    return type(embedder)(lambda name: content if name == ONNX_FILE else embedder.read(name), embedder.config, "cpu")


def drift(exact: np.ndarray, rounded: np.ndarray) -> float:
    """How far rounding moves an embedding, over how far two of them lie apart."""
    return float(np.sqrt(np.mean((exact - rounded) ** 2) / (2 * exact.var(axis=0).mean() + 1e-12)))


def spaced(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).astype(int))


class _Pictures(quantization.CalibrationDataReader):
    def __init__(self, embedder: Embedder, images: Iterator[np.ndarray]) -> None:
        self.feeds = ({embedder.input_name: batch} for image in images for batch in embedder.inputs([image]))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def _calibrated(embedder: Embedder, images: Iterator[np.ndarray]) -> onnx.ModelProto:
    model = embedder.graph()
    large = {tensor.name for tensor in _large_weights(model)}
    convolutions = [node.name for node in model.graph.node if node.op_type == "Conv" and node.input[1] in large]
    if not convolutions:
        return model
    logging.disable(logging.WARNING)  # the quantiser advises its own developers on the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                model,
                Path(folder, ONNX_FILE),
                _Pictures(embedder, images),
                nodes_to_quantize=convolutions,
                op_types_to_quantize=["Conv"],
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,  # sums of 8-bit products overflow on CPUs without VNNI
            )
            return onnx.load(Path(folder, ONNX_FILE))
    finally:
        logging.disable(logging.NOTSET)


def _large_weights(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    """The float matrices and kernels, but for the smallest arrays."""
    tensors = sorted(model.graph.initializer, key=lambda tensor: math.prod(tensor.dims))
    totals = np.cumsum([math.prod(tensor.dims) for tensor in tensors])
    large = (tensor for tensor, total in zip(tensors, totals, strict=True) if total > UNROUNDED * totals[-1])
    return [tensor for tensor in large if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1]


def with_small_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores each large float array as bytes and scales. A runtime multiplies them out once, as it loads."""
    build = Builder(model.graph, f"int8_{len(model.graph.node)}")
    for tensor in _large_weights(model):
        values, name, stored = numpy_helper.to_array(tensor), tensor.name, f"{tensor.name}/int8"
        by_row = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True) + 1e-12
        by_column = np.abs(values / by_row).max(axis=0, keepdims=True) / 127 + 1e-12 if values.ndim == 2 else 1 / 127
        tensor.CopyFrom(numpy_helper.from_array((values / by_row / by_column).round().astype(np.int8), stored))
        build.Mul(build.Mul(build.floats(stored), by_row), by_column, output=name)
    build.prepend()
    return model
