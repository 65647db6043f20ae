"""The siamese model: one encoder for every branch, a classifier on top, and the training step."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from tck.coherence.losses import infonce_loss, margin_loss
from tck.coherence.sampling import BatchShape
from tck.config import Config

Batch = dict[str, tf.Tensor]


class Siamese(keras.Model):
    def __init__(self, encoder: keras.Model, classes: int, shape: BatchShape, config: Config) -> None:
        super().__init__()
        self.encoder = encoder
        self.shape = shape
        self.coherence = config.loss
        self.alternate = config.training.alternate
        # The paper's last layer is affine; on unit embeddings a cosine classifier keeps to kNN's geometry.
        self.cosine = config.network.kind != "paper" or config.backbone is not None
        self.class_kernel = self.add_weight((encoder.output_shape[-1], max(classes, 1)), "glorot_uniform")
        self.class_bias = self.add_weight((max(classes, 1),), "zeros", trainable=not self.cosine)
        self.built = True

    def _kernel(self) -> tf.Tensor:
        kernel = tf.convert_to_tensor(self.class_kernel)
        return tf.math.l2_normalize(kernel, axis=0) / self.coherence.temperature if self.cosine else kernel

    def softmax_weights(self) -> np.ndarray:
        """[embedding + 1, classes]; the last row is the bias."""
        return np.vstack([self._kernel().numpy(), self.class_bias.numpy()])

    def call(self, inputs: tf.Tensor, training: bool = False) -> dict[str, tf.Tensor]:
        embedding = self.encoder(tf.cast(inputs, tf.float32), training=training)
        return {"embedding": embedding, "logits": tf.matmul(embedding, self._kernel()) + self.class_bias}

    def train_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        return self._alternating_step(batch) if self.alternate else self._joint_step(batch)

    def _joint_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        def losses() -> dict[str, tf.Tensor]:
            outputs = self(batch["inputs"], training=True)
            codes = outputs[self.coherence.layer]
            if self.coherence.kind == "infonce":
                coherence = infonce_loss(codes, batch["relation"], self.coherence.temperature)
            else:
                _, consecutive, random = self._branches(codes)
                coherence = self._margin(consecutive) + self._margin(random, batch["apart"])
            supervised = _likelihood_loss(outputs["logits"], batch["labels"])
            return {"supervised": supervised, "coherence": coherence, "spread": _spread(outputs["embedding"])}

        return self._descend(losses)

    def _alternating_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        """Algorithm 1: an update on labelled images, one on consecutive frames, one on random frames."""
        labelled, consecutive, random = self._branches(batch["inputs"])
        result = dict.fromkeys(("supervised", "coherence", "spread"), tf.constant(0.0))

        def on_labels() -> dict[str, tf.Tensor]:
            outputs = self(labelled, training=True)
            loss = _likelihood_loss(outputs["logits"], batch["labels"][: self.shape.labelled])
            return {"supervised": loss, "spread": _spread(outputs["embedding"])}

        def on_pairs(frames: tf.Tensor, apart: tf.Tensor | None) -> dict[str, tf.Tensor]:
            outputs = self(frames, training=True)
            loss = self._margin(outputs[self.coherence.layer], apart)
            return {"coherence": loss, "spread": _spread(outputs["embedding"])}

        if self.shape.labelled:
            result |= self._descend(on_labels)
        if self.shape.pairs:
            together = self._descend(lambda: on_pairs(consecutive, None))["coherence"]
            result |= self._descend(lambda: on_pairs(random, batch["apart"]))
            result["coherence"] += together
        return result

    def _branches(self, rows: tf.Tensor) -> list[tf.Tensor]:
        return tf.split(rows, [self.shape.labelled, 2 * self.shape.pairs, 2 * self.shape.random])

    def _margin(self, codes: tf.Tensor, apart: tf.Tensor | None = None) -> tf.Tensor:
        """The mean of equation 4 over consecutive pairs or, given `apart`, over random ones."""
        first, second = tf.split(codes, 2)
        losses = margin_loss(first, second, consecutive=apart is None, margin=self.coherence.margin)
        return tf.reduce_sum(losses if apart is None else losses * apart) / max(self.shape.pairs, 1)

    def _descend(self, measure: Callable[[], dict[str, tf.Tensor]]) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            parts = measure()
            total = parts.get("supervised", 0.0) + self.coherence.weight * parts.get("coherence", 0.0)
            total /= tf.distribute.get_strategy().num_replicas_in_sync  # the optimiser sums over replicas
        variables = self.trainable_variables
        gradients = tape.gradient(total, variables)
        reached = [pair for pair in zip(gradients, variables, strict=True) if pair[0] is not None]
        self.optimizer.apply_gradients(reached)
        return parts


def _likelihood_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """Equation 2, averaged over the rows that have a label."""
    targets = tf.one_hot(labels, logits.shape[-1])
    return tf.math.divide_no_nan(-tf.reduce_sum(targets * tf.nn.log_softmax(logits)), tf.reduce_sum(targets))


def _spread(embeddings: tf.Tensor) -> tf.Tensor:
    """The batch's scatter beside its size: near 1 when healthy, near 0 when every image maps to one point."""
    scatter = tf.reduce_sum(tf.math.reduce_variance(embeddings, axis=0))
    return tf.sqrt(tf.math.divide_no_nan(scatter, tf.reduce_mean(tf.reduce_sum(embeddings**2, axis=1))))
