"""The recogniser as a TensorFlow SavedModel, with the same inputs and outputs as the ONNX file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tck.gallery.vote import UNKNOWN, Voter


def _fit(image: tf.Tensor, size: int) -> tf.Tensor:
    sides = tf.shape(image)[1:3]
    longest = tf.reduce_max(sides)
    fitted = tf.maximum((sides * size + longest // 2) // longest, 1)
    pixels = tf.round(tf.image.resize(image, fitted, antialias=True))
    for axis in (0, 1):  # tf.pad cannot repeat the edge
        places = tf.clip_by_value(tf.range(size) - (size - fitted[axis]) // 2, 0, fitted[axis] - 1)
        pixels = tf.gather(pixels, places, axis=axis + 1)
    return tf.ensure_shape(pixels, (None, size, size, 3))


def _vote(embedding: tf.Tensor, voter: Voter) -> dict[str, tf.Tensor]:
    calibration = voter.calibration
    products = tf.matmul(embedding, -2 * voter.points.T) + np.sum(voter.points**2, axis=1)
    squared = tf.nn.relu(products + tf.reduce_sum(embedding**2, axis=1, keepdims=True))
    best, nearest = tf.math.top_k(-squared * voter.discounts, voter.neighbours)
    if voter.softmax is None:
        ballots = tf.reduce_sum(tf.one_hot(tf.gather(voter.labels, nearest), voter.classes), axis=2)
        weights = tf.nn.softmax(best / voter.temperature - tf.gather(voter.crowding, nearest))
        scores = tf.einsum("bk,bkc->bc", weights, ballots)
    else:
        scores = tf.nn.softmax(tf.matmul(embedding, voter.softmax[:-1]) + voter.softmax[-1])
    distance = voter.floor - best[:, 0]
    odds = calibration.by_distance * tf.math.log(distance) + calibration.by_score * tf.reduce_max(scores, axis=1)
    confidence = tf.sigmoid(odds + calibration.bias)
    label = tf.where(confidence >= calibration.threshold, tf.argmax(scores, axis=1), tf.constant(UNKNOWN, tf.int64))
    return {"scores": scores, "confidence": confidence, "label": label}


def write_saved_model(
    folder: Path,
    embedder: keras.Model,
    voter: Voter | None,
    classes: Sequence[str],
    crop: tuple[int, int, int, int] | None,
) -> None:
    shape = embedder.input_shape[1:]
    takes_pixels = len(shape) == 3

    def serve(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        if crop:
            inputs = inputs[:, crop[1] : crop[1] + crop[3], crop[0] : crop[0] + crop[2]]
        embedding = embedder(_fit(inputs, shape[0]) if takes_pixels else inputs, training=False)
        return {"embedding": embedding, **(_vote(embedding, voter) if voter else {})}

    image = tf.TensorSpec((None, None, None, 3), tf.uint8, "image")
    spec = image if takes_pixels else tf.TensorSpec((None, *shape), tf.float32, "features")
    module = tf.Module()
    module.weights = [variable.value for variable in embedder.variables]
    module.classes = tf.Variable(tf.constant(list(classes), tf.string), trainable=False)
    module.serve = tf.function(serve, input_signature=[spec], autograph=False)
    tf.saved_model.save(module, str(folder), signatures=module.serve)


def load_saved_model(folder: Path) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    loaded = tf.saved_model.load(str(folder))
    return lambda inputs: {name: value.numpy() for name, value in loaded.serve(inputs).items()}
