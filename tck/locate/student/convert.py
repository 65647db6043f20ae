"""From the Keras network to a finder's files, checked against each other."""

import tempfile
from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from tck.base.devices import open_session
from tck.base.graphs import OPSET, rename
from tck.embedders.convert import with_one_opset
from tck.embedders.reference import disagrees
from tck.locate.cropping import Cropping
from tck.locate.student.graph import CELLS, COARSE, FINE, finder_graph
from tck.locate.student.network import with_maps
from tck.locate.student.proposer import KERAS_FILE, ONNX_FILE, Proposer

TOLERANCE = 0.01  # of a logit, or of the log of a distance


def proposer_of(network: keras.Model, side: int, cropping: Cropping) -> Proposer:
    return Proposer(finder_graph(_converted(network), side, cropping).SerializeToString())


def finder_files(network: keras.Model, side: int, cropping: Cropping, scene: np.ndarray) -> dict[str, bytes]:
    """`scene` is a picture on which the conversion is checked."""
    converted = _converted(network)
    _check(converted, network, scene)
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder, KERAS_FILE))
        return {
            ONNX_FILE: finder_graph(converted, side, cropping).SerializeToString(),
            KERAS_FILE: Path(folder, KERAS_FILE).read_bytes(),
        }


def _converted(network: keras.Model) -> onnx.ModelProto:
    """With its channels first, going in and coming out."""
    tapped = with_maps(network)
    converted, _ = tf2onnx.convert.from_function(
        tf.function(lambda pixels: [tf.transpose(maps, (0, 3, 1, 2)) for maps in tapped(pixels)], autograph=False),
        [tf.TensorSpec((1, None, None, 3), tf.float32, "pixels")],
        opset=OPSET,
        inputs_as_nchw=["pixels:0"],
    )
    for output, name in zip(converted.graph.output, (CELLS, FINE, COARSE), strict=True):
        rename(converted.graph, output.name, name)
        output.name = name
    return with_one_opset(converted)


def _check(converted: onnx.ModelProto, network: keras.Model, scene: np.ndarray) -> None:
    pixels = scene[None].astype(np.float32)
    with tf.device("CPU"):
        expected = network(pixels).numpy()
    session = open_session(converted.SerializeToString(), "cpu")
    (found,) = session.run([CELLS], {converted.graph.input[0].name: pixels.transpose(0, 3, 1, 2)})
    if np.abs(found.transpose(0, 2, 3, 1) - expected).max() > TOLERANCE:
        raise disagrees("boxes")
