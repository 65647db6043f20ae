import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tck.coherence.networks import LUMA, build_encoder
from tck.coherence.pipeline import batches
from tck.coherence.sampling import Sampler
from tck.coherence.trainer import Lesson, Trainer
from tck.config import Config
from tck.errors import TckError
from tck.progress import silent

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 72, 72, 3), np.uint8)
SPAN = np.array([0, 1, *[2] * 5, *[3] * 5])
LESSON = Lesson(SPAN, np.where(SPAN < 2, SPAN, -1)[:, None], 2, lambda indices, _: IMAGES[indices], None)
SMALL = {"network": {"width": 4, "embedding": 6}, "training": {"labelled": 2, "pairs": 2}}


def trainer_for(config, lesson=LESSON, steps=3):
    return Trainer(lambda: build_encoder(config.network, 72, True), lesson, config, steps)


def test_the_papers_network_is_its_equations():
    encoder = build_encoder(Config.load(preset="paper", **SMALL).network, 72)
    rng = np.random.default_rng(0)
    weights = [LUMA, *(rng.normal(0, 0.4, w.shape) for w in encoder.get_weights()[1:])]
    encoder.set_weights(weights)

    def convolve(x, kernel, bias):
        windows = np.lib.stride_tricks.sliding_window_view(x, kernel.shape[:2], axis=(0, 1))
        return np.tanh(np.einsum("ijqst,stqp->ijp", windows, kernel) + bias)

    x = (IMAGES[0] / 127.5 - 1) @ LUMA
    for at, pool in zip((1, 5, 9), (4, 2, 2), strict=True):
        x = convolve(x, *weights[at : at + 2])
        x = x.reshape(len(x) // pool, pool, len(x) // pool, pool, -1).mean(axis=(1, 3))
        x = np.tanh(x * weights[at + 2].ravel() + weights[at + 3])
    assert np.allclose(encoder(IMAGES[:1].astype("f4"))[0], convolve(x, *weights[13:]).ravel(), atol=1e-4)


@pytest.mark.parametrize("layer", ["logits", "embedding"])
def test_a_paper_step_is_algorithm_1(layer):
    settings = {"optimizer": "sgd", "learning_rate": 0.01, **SMALL["training"]}
    config = Config.load(
        preset="paper", network=SMALL["network"], training=settings, loss={"layer": layer, "weight": 0.5}
    )
    model, plain = trainer_for(config).model, trainer_for(config).model
    batch = next(iter(batches(Sampler(SPAN, LESSON.given, None, config), LESSON.load, 0)))
    images = batch["inputs"]

    def distance(start):
        codes = plain(images[start : start + 4])[layer]
        return tf.reduce_sum(tf.abs(codes[:2] - codes[2:]), axis=1)

    for loss in (
        lambda: tf.nn.sparse_softmax_cross_entropy_with_logits(batch["labels"][:2], plain(images[:2])["logits"]),
        lambda: 0.5 * distance(2),
        lambda: 0.5 * tf.nn.relu(config.loss.margin - distance(6)),
    ):
        with tf.GradientTape() as tape:
            value = tf.reduce_mean(loss())
        for variable, slope in zip(
            plain.trainable_variables, tape.gradient(value, plain.trainable_variables), strict=True
        ):
            if slope is not None:
                variable.assign_sub(0.01 * slope)
    model.train_step(batch)
    assert int(model.optimizer.iterations) == 3
    for ours, theirs in zip(model.trainable_variables, plain.trainable_variables, strict=True):
        assert np.allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("kind", ["infonce", "margin"])
def test_the_model_also_trains_through_keras_fit(kind):
    config = Config.load(loss={"kind": kind}, network=SMALL["network"], training={"labelled": 8, "pairs": 8})
    model, data = trainer_for(config).model, batches(Sampler(SPAN, LESSON.given, None, config), LESSON.load, 0)
    history = model.fit(data.take(1).repeat(), epochs=10, steps_per_epoch=1, verbose=0, shuffle=False).history
    assert history["coherence"][-1] < history["coherence"][0]


def test_collapse_and_a_loss_that_is_not_finite_are_said_plainly(caplog):
    blank = dataclasses.replace(LESSON, load=lambda indices, _: IMAGES[indices * 0])
    trainer_for(Config.load(**SMALL), blank, 50).run(silent)
    assert caplog.text.count("has collapsed") == 1
    broken = dataclasses.replace(LESSON, load=lambda indices, _: IMAGES[indices] * np.float32("nan"))
    with pytest.raises(TckError, match="not finite at step 1"):
        trainer_for(Config.load(preset="paper", **SMALL), broken).run(silent)


def test_a_time_limit_ends_the_run():
    trainer = trainer_for(Config.load(time_limit=0.5, **SMALL), steps=10**9)
    trainer.run(silent)
    assert trainer.state.seconds >= 0.5
    assert trainer.state.curves[-1][0] == trainer.state.step
