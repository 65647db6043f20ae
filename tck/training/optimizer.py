"""Adam, with Muon's orthogonalised updates (Jordan et al., 2024) for convolution kernels."""

import keras
import tensorflow as tf

from tck.config.sections import TrainingConfig

ITERATIONS = 4  # of Newton-Schulz
MOMENTUM = 0.9


class ConvMuon(keras.optimizers.Adam):
    """Every direction of a kernel learns at one pace, so faint cues such as a shade of red come early.

    Keras's Muon does the orthogonalising, but as an optimiser it leaves all but matrices to AdamW.
    """

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._orthogonalise = keras.optimizers.Muon().zeropower_via_newtonschulz5

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        if len(variable.shape) != 4:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        velocity = MOMENTUM * momentum + gradient
        self.assign(momentum, velocity)
        step = self._orthogonalise(tf.reshape(gradient + MOMENTUM * velocity, (-1, variable.shape[-1])), ITERATIONS)
        like_adam = 0.2 * max(step.shape) ** 0.5  # so that one learning rate serves both
        self.assign_sub(variable, learning_rate * like_adam * tf.reshape(step, variable.shape))


def build_optimizer(config: TrainingConfig) -> keras.Optimizer:
    kind = {"muon": ConvMuon, "adamw": keras.optimizers.Adam, "sgd": keras.optimizers.SGD}[config.optimizer]
    optimizer = kind(config.learning_rate, weight_decay=config.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    return optimizer
