"""The pull, push and inner energies (equations 2 to 4), and gradient descent on their weighted sum."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from scipy.sparse import csgraph

from tck.base.neighbours import blocks
from tck.scale.graph import Neighbourhoods

STEP = 0.15  # how far a point moves in the first iterations, in margins
MOMENTUM = 0.8  # the share of a point's velocity that it keeps from one iteration to the next


_MATRIX = tf.TensorSpec((None, None))


@tf.function(input_signature=[_MATRIX, _MATRIX, _MATRIX, _MATRIX, tf.TensorSpec((3,))], autograph=False)
def _energy_and_slopes(
    squared: tf.Tensor, heat: tf.Tensor, same: tf.Tensor, other: tf.Tensor, weights: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """From the squared distance of each sample to each neighbour, and by each of those distances."""
    with tf.GradientTape() as tape:
        tape.watch(squared)
        pull = tf.reduce_sum(same * squared)
        hinge = tf.nn.relu(1 + squared[:, :, None] - squared[:, None, :])
        push = tf.reduce_sum(same * tf.linalg.matvec(hinge, other))
        inner = tf.reduce_sum(heat * squared)
        total = tf.reduce_sum(weights * tf.stack([pull, push, inner]))
    return total, tape.gradient(total, squared)


def _squared_distances(points: np.ndarray, index: np.ndarray) -> np.ndarray:
    """A sample at a time, so that its neighbours stay in the processor's cache."""
    lengths = np.einsum("ij,ij->i", points, points)
    products = np.stack([points[around] @ own for own, around in zip(points, index, strict=True)])
    return np.asarray(lengths[:, None] + lengths[index] - 2 * products)


def energy_and_gradient(
    points: np.ndarray, graph: Neighbourhoods, pull: float, push: float
) -> tuple[float, np.ndarray]:
    """Equation 1, summed over blocks of samples so that memory does not grow with their number."""
    points = points.astype(np.float32, copy=False)
    weights = np.array([pull, push, max(1 - pull - push, 0)], np.float32)
    squared = _squared_distances(points, graph.index)
    total = 0.0
    slopes = np.zeros_like(squared)
    for rows in blocks(len(points), graph.index.shape[1] ** 2):
        masks = (graph.same[rows].astype(np.float32), graph.other[rows].astype(np.float32))
        part, slopes[rows] = _energy_and_slopes(squared[rows], graph.heat[rows], *masks, weights)
        total += float(part)
    # Each distance is a spring between two points, as stiff as its slope.
    springs = graph.matrix_of(slopes)
    return total, 2 * (csgraph.laplacian(springs + springs.T).tocsr() @ points)


def descend(
    start: np.ndarray, graph: Neighbourhoods, pull: float, push: float, iterations: int, tick: Callable[[int], None]
) -> np.ndarray:
    """With momentum, and each point's step set by its own gradient's size: hubs get far larger ones."""
    points = start.copy()
    velocity = np.zeros_like(start)
    size = np.zeros((len(start), 1), np.float32)
    for iteration in range(iterations):
        gradient = energy_and_gradient(points, graph, pull, push)[1]
        velocity *= MOMENTUM
        velocity += (1 - MOMENTUM) * gradient
        size = MOMENTUM * size + (1 - MOMENTUM) * np.einsum("ij,ij->i", gradient, gradient)[:, None]
        points -= velocity * (STEP * (1 - iteration / iterations) / (np.sqrt(size) + 1e-8))
        tick(iteration + 1)
    return points
