"""The recogniser as a TensorFlow SavedModel, with the same inputs and outputs as the ONNX file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tck.base.devices import Run
from tck.base.files import cannot_write
from tck.media.images import Framing
from tck.model.recogniser import Recogniser


def _fit(image: tf.Tensor, size: int, framing: Framing) -> tf.Tensor:
    sides = tf.shape(image)[1:3]
    if framing == "middle":
        side = tf.maximum(tf.reduce_min(sides), tf.reduce_max(sides) * 9 // 16)
        starts = tf.maximum(sides - side, 0) // 2
        image = _slice(image, starts, starts + side, None)
    image = tf.ensure_shape(image, (None, None, None, 3))
    sides = tf.shape(image)[1:3]
    longest = tf.reduce_max(sides)
    fitted = tf.maximum((sides * size + longest // 2) // longest, 1)
    pixels = tf.round(tf.image.resize(image, fitted, antialias=True))
    for axis in (0, 1):  # tf.pad cannot repeat the edge
        places = tf.clip_by_value(tf.range(size) - (size - fitted[axis]) // 2, 0, fitted[axis] - 1)
        pixels = tf.gather(pixels, places, axis=axis + 1)
    return tf.ensure_shape(pixels, (None, size, size, 3))


def _constant(value: Any) -> Any:
    if tf.is_tensor(value):
        return value
    array = np.asarray(value)
    return tf.constant(array, tf.float32 if array.dtype.kind == "f" else tf.int64)


def _reduction(reduce: Callable[..., tf.Tensor]) -> Callable[..., tf.Tensor]:
    return lambda x, axes, keepdims=1: reduce(x, axes, keepdims=bool(keepdims))


def _smallest(x: tf.Tensor, count: tf.Tensor, largest: int, outputs: int) -> tuple[tf.Tensor, tf.Tensor]:
    values, places = tf.math.top_k(-x, tf.cast(count[0], tf.int32))
    return -values, places


def _slice(x: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor, axes: tf.Tensor) -> tf.Tensor:
    return x[:, starts[0] : ends[0], starts[1] : ends[1]]


def _of_shape(x: tf.Tensor, shape: tf.Tensor, name: str, output: str) -> tf.Tensor:
    return tf.reshape(x, tf.concat([tf.shape(x, tf.int64)[:1], shape[1:]], 0), name=name)


# The ONNX operators that heads and locators use, as they use them.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": tf.add,
    "ArgMax": lambda x, axis, keepdims: tf.argmax(x, axis),
    "Clip": tf.clip_by_value,
    "Div": tf.divide,
    "Equal": tf.equal,
    "Gather": tf.gather,
    "Gemm": lambda x, matrix, bias: x @ matrix + bias,
    "GreaterOrEqual": tf.greater_equal,
    "Identity": lambda x, output: x,
    "Log": tf.math.log,
    "MatMul": tf.matmul,
    "Mul": tf.multiply,
    "ReduceMax": _reduction(tf.reduce_max),
    "ReduceMin": _reduction(tf.reduce_min),
    "ReduceSum": _reduction(tf.reduce_sum),
    "ReduceSumSquare": lambda x, axes: tf.reduce_sum(x**2, axes, keepdims=True),
    "Relu": tf.nn.relu,
    "Reshape": _of_shape,
    "Sigmoid": tf.sigmoid,
    "Slice": _slice,
    "Softmax": tf.nn.softmax,
    "Squeeze": lambda x, axes: tf.squeeze(x, tf.get_static_value(axes).tolist()),
    "Sub": tf.subtract,
    "TopK": _smallest,
    "Unsqueeze": lambda x, axes: tf.expand_dims(x, int(tf.get_static_value(axes)[0])),
    "Where": tf.where,
    "floats": lambda x: tf.cast(x, tf.float32),
}


class TensorBuilder:
    """Stands in for `Builder`, so that a head states its graph once for both formats."""

    def __getattr__(self, operator: str) -> Any:
        return lambda *inputs, **attributes: OPERATORS[operator](*map(_constant, inputs), **attributes)


def write_saved_model(folder: Path, recogniser: Recogniser, with_head: bool) -> None:
    build: Any = TensorBuilder()
    with tf.device("CPU"):
        network = recogniser.embedder.network()
    shape = network.input_shape[1:]
    name = recogniser.embedder.input_name
    takes_pixels = len(shape) == 3

    def serve(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        subject = recogniser.locator.nodes(build, inputs)
        embedding = network(
            _fit(subject, shape[0], recogniser.embedder.framing) if takes_pixels else subject, training=False
        )
        return {"embedding": embedding, **(recogniser.head.nodes(build, embedding) if with_head else {})}

    spec = tf.TensorSpec(*((None, None, None, 3), tf.uint8) if takes_pixels else ((None, *shape), tf.float32), name)
    module = tf.Module()
    module.weights = [variable.value for variable in network.variables]
    module.classes = tf.Variable(tf.constant(list(recogniser.classes), tf.string), trainable=False)
    module.serve = tf.function(serve, input_signature=[spec], autograph=False)
    try:
        tf.saved_model.save(module, str(folder), signatures=module.serve)
    except tf.errors.OpError as error:
        raise cannot_write(folder.parent, error) from error


def load_saved_model(folder: Path) -> Run:
    with tf.device("CPU"):
        loaded = tf.saved_model.load(str(folder))

    def run(inputs: np.ndarray) -> dict[str, np.ndarray]:
        with tf.device("CPU"):  # a GPU's TF32 arithmetic would fail the check
            return {name: value.numpy() for name, value in loaded.serve(inputs).items()}

    return run
