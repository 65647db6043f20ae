"""The pull, push and inner energies (equations 2 to 4), and gradient descent on their weighted sum."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tck.base.neighbours import blocks
from tck.scale.graph import Neighbourhoods

STEP = 0.15  # how far a point moves in the first iterations, in margins


def energies(own: tf.Tensor, around: tf.Tensor, heat: tf.Tensor, same: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
    """[pull, push, inner] for samples at `own` [n, width] whose neighbours are at `around` [n, slots, width]."""
    squared = tf.reduce_sum(tf.square(around - own[:, None]), axis=2)
    hinge = tf.nn.relu(1 + squared[:, :, None] - squared[:, None, :])
    push = tf.reduce_sum(same * tf.linalg.matvec(hinge, other))
    return tf.stack([tf.reduce_sum(same * squared), push, tf.reduce_sum(heat * squared)])


_MATRIX = tf.TensorSpec((None, None))
_INDEX = tf.TensorSpec((None, None), tf.int32)


@tf.function(
    input_signature=[_MATRIX, tf.TensorSpec((None,), tf.int32), _INDEX, _MATRIX, _MATRIX, _MATRIX, tf.TensorSpec((3,))],
    autograph=False,
)
def _block(
    points: tf.Tensor,
    rows: tf.Tensor,
    index: tf.Tensor,
    heat: tf.Tensor,
    same: tf.Tensor,
    other: tf.Tensor,
    weights: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    own = tf.gather(points, rows)
    around = tf.gather(points, index)
    with tf.GradientTape() as tape:
        tape.watch([own, around])
        total = tf.reduce_sum(weights * energies(own, around, heat, same, other))
    by_own, by_around = tape.gradient(total, [own, around])
    gradient = tf.math.unsorted_segment_sum(by_around, index, tf.shape(points)[0])
    return total, tf.tensor_scatter_nd_add(gradient, rows[:, None], by_own)


def energy_and_gradient(
    points: np.ndarray, graph: Neighbourhoods, pull: float, push: float
) -> tuple[float, np.ndarray]:
    """Equation 1, summed over blocks of samples so that memory does not grow with their number."""
    tensor = tf.constant(points, tf.float32)
    weights = np.array([pull, push, max(1 - pull - push, 0)], np.float32)
    slots = graph.index.shape[1]
    numbers = np.arange(len(points), dtype=np.int32)
    total = 0.0
    gradient = np.zeros(points.shape, np.float32)
    for rows in blocks(len(points), slots * max(slots, points.shape[1])):
        masks = (graph.same[rows].astype(np.float32), graph.other[rows].astype(np.float32))
        part, slope = _block(tensor, numbers[rows], graph.index[rows], graph.heat[rows], *masks, weights)
        total += float(part)
        gradient += slope.numpy()
    return total, gradient


def descend(
    start: np.ndarray, graph: Neighbourhoods, pull: float, push: float, iterations: int, tick: Callable[[int], None]
) -> np.ndarray:
    """With momentum, and each point's step set by its own gradient's size: hubs get far larger ones."""
    points = start.copy()
    velocity = np.zeros_like(start)
    size = np.zeros((len(start), 1), np.float32)
    for iteration in range(iterations):
        gradient = energy_and_gradient(points, graph, pull, push)[1]
        velocity = 0.8 * velocity + 0.2 * gradient
        size = 0.8 * size + 0.2 * np.sum(gradient**2, axis=1, keepdims=True)
        points -= STEP * (1 - iteration / iterations) * velocity / (np.sqrt(size) + 1e-8)
        tick(iteration + 1)
    return points
