"""The finder's network, and its training: a map of things' centres, with each one's box (Zhou et al., 2019).

It knows no classes, so a class can be added without it. The pretrained stages stay fixed, which keeps it from
learning the marks of pasting (Hinterstoisser et al., 2018).
"""

import time
from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tck.base.progress import Losses, Progress
from tck.config import Config
from tck.embedders.layers import FusedBatchNormalization
from tck.embedders.mobilenet import MobileNet
from tck.errors import TckError
from tck.locate.boxes import areas, centres
from tck.locate.graph import COARSEST, STRIDE, UNIT
from tck.locate.stage import AMONG_OTHERS, ZOOM, Stage
from tck.training.loop import learning_rate

STEPS = 900
BATCH_PIXELS = 12 * 160**2
THING_PIXELS = 52  # how large a usual thing is made for the network
SIDES = (256, 640)  # the least and most pixels of a picture's longer side
WIDTH = 64
LEARNING_RATE = 6e-3
SPREAD = 0.09  # of a box's sides; the deviation of the bump at its centre


def side_for(stage: Stage) -> int:
    return _coarse(np.clip(THING_PIXELS / min(stage.usual_size, 1.2 * AMONG_OTHERS), *SIDES))


def _coarse(pixels: float) -> int:
    return COARSEST * round(pixels / COARSEST)


def build(weights: Mapping[str, np.ndarray] | None, for_training: bool = False) -> keras.Model:
    """From RGB of 0 to 255 to five values a cell: a logit, and the logs of the distances to the box's edges."""
    norm = FusedBatchNormalization if for_training else layers.BatchNormalization

    def block(x: keras.KerasTensor, width: int, kernel: int, stride: int = 1) -> keras.KerasTensor:
        return layers.ReLU()(norm(momentum=0.9)(layers.Conv2D(width, kernel, stride, "same", use_bias=False)(x)))

    image = layers.Input((None, None, 3), name="pixels")
    x = layers.Rescaling(1 / 58, -2.0)(image)
    if weights:
        network = MobileNet(weights, fixed=True)
        fine = network.stage(network.stage(network.stem(x), 0), 1)
        coarse = network.stage(fine, 2)
    else:
        fine = block(block(block(x, 24, 4, 4), 24, 3), WIDTH, 3, 2)
        coarse = block(block(fine, WIDTH, 3, 2), WIDTH, 3)
    x = block(coarse, WIDTH * 3 // 2, 3)
    x = block(block(x, WIDTH, 3), WIDTH, 3)
    x = layers.Add()([layers.UpSampling2D()(x), block(fine, WIDTH, 1)])
    start = keras.initializers.Constant([-3.0, 0, 0, 0, 0])
    return keras.Model(
        image,
        layers.Conv2D(5, 3, padding="same", kernel_initializer="zeros", bias_initializer=start)(block(x, WIDTH, 3)),
    )


def targets(boxes: np.ndarray, cells: int) -> np.ndarray:
    """[cells, cells, 6]: the bumps, 1 at each centre; the four log distances; and the weight of those."""
    wanted, places = np.zeros((cells, cells, 6), np.float32), (np.arange(cells) + 0.5) * STRIDE
    for box in boxes[np.argsort(-areas(boxes))]:
        middle = places[np.minimum(centres(box) // STRIDE, cells - 1).astype(int)]
        across, down = np.exp(
            -((places - middle[:, None]) ** 2) / (2 * (SPREAD * (box[2:] - box[:2]) + 2)[:, None] ** 2)
        )
        bump = np.outer(down, across)
        rows, columns = np.nonzero((bump > 0.1) & (bump >= wanted[..., 0]))
        x, y = places[columns], places[rows]
        distances = np.log(np.maximum([x - box[0], y - box[1], box[2] - x, box[3] - y], 2) / UNIT)
        wanted[rows, columns, 1:] = np.column_stack([*distances, bump[rows, columns] / bump.sum()])
        wanted[..., 0] = np.maximum(wanted[..., 0], bump)
    return wanted


def loss(wanted: tf.Tensor, found: tf.Tensor) -> tf.Tensor:
    """CenterNet's focal loss on the centres, and L1 on the distances, for each thing."""
    bump, logit = wanted[..., 0], found[..., 0]
    chance, is_centre = tf.sigmoid(logit), tf.cast(bump > 0.999, tf.float32)
    missed = is_centre * (1 - chance) ** 2 * tf.nn.softplus(-logit)
    invented = (1 - bump) ** 4 * chance**2 * tf.nn.softplus(logit)
    astray = wanted[..., 5] * tf.reduce_sum(tf.abs(found[..., 1:] - wanted[..., 1:5]), axis=-1)
    return tf.reduce_sum(missed + invented + astray) / (tf.reduce_sum(is_centre) + 1)


def trained(stage: Stage, weights: Mapping[str, np.ndarray] | None, config: Config, progress: Progress) -> keras.Model:
    side, steps = side_for(stage), config.steps or STEPS
    patch = _coarse(np.clip(1.4 * ZOOM[1] * side * stage.usual_size, 160, 288))
    count = max(4, BATCH_PIXELS // patch**2)

    def batch(step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([config.seed, int(step)])
        images, boxes = zip(*(stage.scene(patch, side, rng) for _ in range(count)), strict=True)
        return np.stack(images), np.stack([targets(found, patch // STRIDE) for found in boxes])

    keras.utils.set_random_seed(config.seed)
    network, optimizer = build(weights, for_training=True), keras.optimizers.AdamW(LEARNING_RATE, weight_decay=0.02)

    @tf.function(autograph=False)
    def learn(images: tf.Tensor, wanted: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
        optimizer.learning_rate.assign(rate)
        with tf.GradientTape() as tape:
            value = loss(wanted, network(tf.cast(images, tf.float32), training=True))
        optimizer.apply(tape.gradient(value, network.trainable_variables), network.trainable_variables)
        return value

    started = time.monotonic()
    data = tf.data.Dataset.range(steps).map(lambda step: tf.numpy_function(batch, [step], (tf.uint8, tf.float32)))
    for step, (images, wanted) in enumerate(data.prefetch(2)):
        share = max(step / steps, (time.monotonic() - started) / (config.time_limit or np.inf))
        if share >= 1:
            break
        value = float(learn(images, wanted, tf.constant(learning_rate(LEARNING_RATE, share), tf.float32)))
        if not np.isfinite(value):
            raise TckError(f"The finder's loss is not finite at step {step + 1}. Train again with another --seed.")
        progress("Learning to find", max(step + 1, round(share * steps)), steps, Losses({"finding loss": value}))
    plain = build(weights)
    plain.set_weights(network.get_weights())
    return plain
