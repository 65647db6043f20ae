"""From the Keras embedder to ONNX, with resizing and padding in front of it."""

import logging
import math

import keras
import onnx
import tensorflow as tf
import tf2onnx
from onnx import TensorProto, helper, numpy_helper

from tck.base.graphs import OPSET, Builder, put_before, rename
from tck.media.images import Framing

LARGE = 1_000_000  # values


def embedder_to_onnx(embedder: keras.Model, framing: Framing = "whole") -> onnx.ModelProto:
    """Takes `image` (uint8, any size) or `features`, and returns `embedding`."""
    shape = embedder.input_shape[1:]
    takes_pixels = len(shape) == 3
    signature = [tf.TensorSpec((None, *shape), tf.float32, "pixels" if takes_pixels else "features")]
    # tf2onnx holds dozens of copies of each constant, so large matrices pass through it as inputs.
    large = [weight for weight in embedder.weights if len(weight.shape) == 2 and math.prod(weight.shape) > LARGE]
    signature += [tf.TensorSpec(weight.shape, tf.float32, f"matrix_{at}") for at, weight in enumerate(large)]

    def forward(inputs: tf.Tensor, *matrices: tf.Tensor) -> tf.Tensor:
        with keras.StatelessScope(state_mapping=list(zip(large, matrices, strict=True))):
            return embedder(inputs, training=False)

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)  # it complains of Erfc, which is mended below
    model, _ = tf2onnx.convert.from_function(
        tf.function(forward, autograph=False),
        signature,
        opset=OPSET,
        inputs_as_nchw=["pixels:0"] if takes_pixels else None,
    )
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(weight.numpy(), f"matrix_{at}") for at, weight in enumerate(large))
    del graph.input[1:]
    _replace_erfc(graph)
    rename(graph, graph.output[0].name, "embedding")
    width = embedder.output_shape[-1]
    graph.output[0].CopyFrom(helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["batch", width]))
    del graph.value_info[:]
    if takes_pixels:
        _fit_image(graph, shape[0])
        if framing == "middle":
            put_before(graph, "frame", _middle)
    else:
        graph.input[0].CopyFrom(helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", *shape]))
    return with_one_opset(model)


def with_one_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    """tf2onnx declares a domain that no node uses, and that lean runtimes lack."""
    del model.opset_import[:]
    model.opset_import.append(helper.make_opsetid("", OPSET))
    return model


def _replace_erfc(graph: onnx.GraphProto) -> None:
    """Exact GELU converts to an operator that ONNX does not have."""
    build = Builder(graph, "erfc")
    for node in graph.node:
        if node.op_type == "Erfc":
            build.Sub(1.0, build.Erf(node.input[0]), output=node.output[0])
        else:
            build.nodes.append(onnx.NodeProto.FromString(node.SerializeToString()))
    del graph.node[:]
    build.append()


def _middle(build: Builder, image: str) -> str:
    """The same as `tck.media.images.framed`."""
    sides = build.Shape(image, start=1, end=3)
    kept = build.Min(sides, build.Max(build.ReduceMin(sides), build.Div(build.Mul(build.ReduceMax(sides), 9), 16)))
    starts = build.Div(build.Sub(sides, kept), 2)
    return build.Slice(image, starts, build.Add(starts, kept), [1, 2])


def _fit_image(graph: onnx.GraphProto, size: int) -> None:
    """The same as `tck.media.images.fit`. Channels come first because CUDA antialiases only so."""
    build = Builder(graph, "fit")
    sides = build.Shape("image", start=1, end=3)
    longest = build.ReduceMax(sides)
    fitted = build.Max(build.Div(build.Add(build.Mul(sides, size), build.Div(longest, 2)), longest), 1)
    planes = build.Transpose("image", perm=[0, 3, 1, 2])
    sizes = build.Concat(build.Shape(planes, end=2), fitted, axis=0)
    resized = build.Resize(planes, "", "", sizes, mode="linear", antialias=1, exclude_outside=1)
    spare = build.Sub(size, fitted)
    before = build.Div(spare, 2)
    pads = build.Concat([0, 0], before, [0, 0], build.Sub(spare, before), axis=0)
    padded = build.Pad(build.Cast(resized, to=TensorProto.FLOAT), pads, mode="edge")
    # A fixed shape lets onnxruntime choose its fast convolution layout.
    build.Reshape(padded, [-1, 3, size, size], output=graph.input[0].name)
    build.prepend()
    graph.input[0].CopyFrom(helper.make_tensor_value_info("image", TensorProto.UINT8, ["batch", "height", "width", 3]))
