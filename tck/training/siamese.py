"""The siamese model: one encoder for every branch, a classifier on top, and the training step."""

from functools import partial

import keras
import numpy as np
import tensorflow as tf

from tck.training.objectives import Objective, Tensors


class Siamese(keras.Model):
    def __init__(self, encoder: keras.Model, objective: Objective) -> None:
        super().__init__()
        self.encoder = encoder
        self.objective = objective
        classes = max(len(objective.examples.classes), 1)
        # On unit embeddings a cosine classifier keeps to kNN's geometry; the paper's last layer is affine.
        self.cosine = isinstance(encoder.layers[-1], keras.layers.UnitNormalization)
        self.class_kernel = self.add_weight((encoder.output_shape[-1], classes), "glorot_uniform")
        self.class_bias = self.add_weight((classes,), "zeros", trainable=not self.cosine)
        self.built = True

    def _kernel(self) -> tf.Tensor:
        kernel = tf.convert_to_tensor(self.class_kernel)
        return tf.math.l2_normalize(kernel, axis=0) / self.objective.config.loss.temperature if self.cosine else kernel

    def classifier(self) -> np.ndarray:
        """[embedding + 1, classes]; the last row is the bias."""
        return np.vstack([self._kernel().numpy(), self.class_bias.numpy()])

    def call(self, inputs: tf.Tensor, training: bool = False) -> Tensors:
        embedding = self.encoder(tf.cast(inputs, tf.float32), training=training)
        return {"embedding": embedding, "logits": tf.matmul(embedding, self._kernel()) + self.class_bias}

    def train_step(self, batch: Tensors) -> Tensors:
        result = dict.fromkeys(("supervised", "coherence"), tf.constant(0.0))
        for update in self.objective.updates(partial(self.__call__, training=True), batch):
            with tf.GradientTape() as tape:
                parts = update()
                total = parts.get("supervised", 0.0) + self.objective.config.loss.weight * parts.get("coherence", 0.0)
                total /= tf.distribute.get_strategy().num_replicas_in_sync  # the optimiser sums over replicas
            variables = self.trainable_variables
            pairs = zip(tape.gradient(total, variables), variables, strict=True)
            self.optimizer.apply_gradients([pair for pair in pairs if pair[0] is not None])
            result = {name: value + parts.get(name, 0.0) for name, value in result.items()}
        return {**result, "spread": _spread(parts["embedding"])}


def _spread(embeddings: tf.Tensor) -> tf.Tensor:
    """The batch's scatter beside its size: near 1 when healthy, near 0 when every image maps to one point."""
    scatter = tf.reduce_sum(tf.math.reduce_variance(embeddings, axis=0))
    return tf.sqrt(tf.math.divide_no_nan(scatter, tf.reduce_mean(tf.reduce_sum(embeddings**2, axis=1))))
