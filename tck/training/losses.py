"""Losses that draw frames which are close in time together, and hold others apart."""

import tensorflow as tf

SAME = 1
DIFFERENT = 0
UNSURE = -1


def margin_loss(first: tf.Tensor, second: tf.Tensor, consecutive: bool, margin: float) -> tf.Tensor:
    """Equation 4 of Mobahi et al. (2009), for each pair of rows.

    margin_loss(z[:-1], z[1:], consecutive=True, margin=1.0)
    """
    distance = tf.reduce_sum(tf.abs(first - second), axis=1)
    return distance if consecutive else tf.nn.relu(margin - distance)


def infonce_loss(embeddings: tf.Tensor, relation: tf.Tensor, temperature: float) -> tf.Tensor:
    """InfoNCE (van den Oord et al., 2018) with any number of positives a row (Khosla et al., 2020).

    `relation[i, j]` is SAME, DIFFERENT, or UNSURE for a pair that is neither pulled nor pushed.

    infonce_loss(z, [[UNSURE, SAME, DIFFERENT], ...], temperature=0.1)
    """
    directions = tf.math.l2_normalize(embeddings, axis=1)
    logits = tf.matmul(directions, directions, transpose_b=True) / temperature
    log_shares = tf.nn.log_softmax(tf.where(tf.equal(relation, UNSURE), -1e4, logits))
    positive = tf.cast(tf.equal(relation, SAME), logits.dtype)
    counts = tf.reduce_sum(positive, axis=1)
    losses = tf.math.divide_no_nan(-tf.reduce_sum(positive * log_shares, axis=1), counts)
    return tf.math.divide_no_nan(tf.reduce_sum(losses), tf.reduce_sum(tf.sign(counts)))


def likelihood_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """Equation 2 of Mobahi et al. (2009), averaged over the rows that have a label."""
    targets = tf.one_hot(labels, logits.shape[-1])
    return tf.math.divide_no_nan(-tf.reduce_sum(targets * tf.nn.log_softmax(logits)), tf.reduce_sum(targets))
