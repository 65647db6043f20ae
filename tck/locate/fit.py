"""From cut-outs and scenery to a finder's files, checked against the Keras network."""

import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from tck.base.arrays import arrays_to_bytes
from tck.base.graphs import OPSET
from tck.base.progress import Progress
from tck.config import Config
from tck.embedders.convert import with_one_opset
from tck.embedders.reference import disagrees
from tck.embedders.weights import imagenet_weights
from tck.locate import network
from tck.locate.boxes import with_room
from tck.locate.finder import KERAS_FILE, ONNX_FILE, REFERENCE_FILE, Finder
from tck.locate.graph import STRIDE, UNIT, finder_graph
from tck.locate.stage import Stage

PRETRAINED_KINDS = (
    "pretrained",
    "finetuned",
)  # of network; with any other, nothing is downloaded for the finder either


def finder_files(stage: Stage, config: Config, progress: Progress) -> dict[str, bytes]:
    assert config.size is not None
    weights = imagenet_weights() if config.network.kind in PRETRAINED_KINDS and not config.backbone else None
    model, side = network.trained(stage, weights, config, progress), network.side_for(stage)
    converted = tf2onnx.convert.from_function(
        tf.function(lambda pixels: tf.transpose(model(pixels), (0, 3, 1, 2)), autograph=False),
        [tf.TensorSpec((1, None, None, 3), tf.float32, "pixels")],
        opset=OPSET,
        inputs_as_nchw=["pixels:0"],
    )[0]
    rng = np.random.default_rng(config.seed)
    scene = max((stage.scene(side, side, rng) for _ in range(5)), key=lambda pair: len(pair[1]))[0]
    files = {
        ONNX_FILE: finder_graph(with_one_opset(converted), side, config.size).SerializeToString(),
        REFERENCE_FILE: arrays_to_bytes({"scene": scene}, compressed=True),
    }
    _check(Finder(files.__getitem__, "cpu"), model, scene)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, KERAS_FILE))
        return {**files, KERAS_FILE: Path(folder, KERAS_FILE).read_bytes()}


def _check(finder: Finder, model: keras.Model, scene: np.ndarray) -> None:
    """The graph's best box must be the one that the Keras network gives at some cell as good as its best."""
    with tf.device("CPU"):
        cells = model(scene[None].astype(np.float32)).numpy()[0]
    rows, columns = np.nonzero(cells[..., 0] > cells[..., 0].max() - 0.01)
    places = (np.column_stack([columns, rows, columns, rows]) + 0.5) * STRIDE
    expected = np.clip(places + np.exp(cells[rows, columns, 1:]) * UNIT * np.array([-1, -1, 1, 1]), 0, len(scene))
    expected = with_room(expected).clip(0, len(scene))
    if np.abs(expected - finder.candidates(scene, 1)[0][0]).max(axis=1).min() > 0.5:
        raise disagrees("boxes")
