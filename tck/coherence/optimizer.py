"""Adam, with Muon's orthogonalised updates (Jordan et al., 2024) for convolution kernels."""

import keras
import tensorflow as tf

from tck.config import TrainingConfig

# The quintic that Muon iterates to drive a matrix's singular values towards 1.
QUINTIC = (3.4445, -4.7750, 2.0315)
ITERATIONS = 4
MOMENTUM = 0.9


def orthogonalise(matrix: tf.Tensor) -> tf.Tensor:
    """Nearly the closest semi-orthogonal matrix. Cheapest when there are more rows than columns."""
    matrix = tf.math.l2_normalize(matrix)
    for _ in range(ITERATIONS):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = QUINTIC[0] * matrix + matrix @ (QUINTIC[1] * gram + QUINTIC[2] * gram @ gram)
    return matrix


class ConvMuon(keras.optimizers.Adam):
    """Every direction of a kernel learns at one pace, so faint cues such as a shade of red come early."""

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        if len(variable.shape) != 4:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        velocity = MOMENTUM * momentum + gradient
        self.assign(momentum, velocity)
        step = orthogonalise(tf.reshape(gradient + MOMENTUM * velocity, (-1, variable.shape[-1])))
        like_adam = 0.2 * max(step.shape) ** 0.5  # so that one learning rate serves both
        self.assign_sub(variable, learning_rate * like_adam * tf.reshape(step, variable.shape))


def build_optimizer(config: TrainingConfig) -> keras.Optimizer:
    kind = {"muon": ConvMuon, "adamw": keras.optimizers.Adam, "sgd": keras.optimizers.SGD}[config.optimizer]
    optimizer = kind(config.learning_rate, weight_decay=config.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    return optimizer
