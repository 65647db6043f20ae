import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tck.config import Config
from tck.data.pictures import Picture
from tck.embedders import convnet, paper
from tck.embedders.paper import LUMA
from tck.errors import TckError
from tck.training.lesson import Lesson
from tck.training.pipeline import batches
from tck.training.trainer import Trainer, siamese_batches

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 72, 72, 3), np.uint8)
SMALL = {"size": 72, "network": {"width": 4, "embedding": 6}, "training": {"labelled": 2, "pairs": 2}}
CONVNET = SMALL | {"network": {"kind": "convnet", **SMALL["network"]}}


def load(rows, rng):
    return IMAGES[rows]


@pytest.fixture
def trainer_for(examples_of):
    def make(config, load=load, steps=3):
        lesson = Lesson(examples_of([0, 1], [5, 5]), config)
        return Trainer(
            lambda: {"convnet": convnet, "paper": paper}[config.embedder].build(config, True), lesson, load, steps
        )

    return make


def test_the_papers_network_is_its_equations():
    encoder = paper.build(Config.load(preset="paper", **SMALL))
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
def test_a_paper_step_is_algorithm_1(trainer_for, layer):
    settings = {"optimizer": "sgd", "learning_rate": 0.01, **CONVNET["training"]}
    config = Config.load(
        preset="paper", network=SMALL["network"], training=settings, loss={"layer": layer, "weight": 0.5}
    )
    model = trainer_for(config).model
    plain = trainer_for(config).model
    batch = next(iter(batches(siamese_batches(model.objective.sampler(None), load), 0)))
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
def test_the_model_also_trains_through_keras_fit(trainer_for, kind):
    config = Config.load(size=72, loss={"kind": kind}, network=CONVNET["network"], training={"labelled": 8, "pairs": 8})
    model = trainer_for(config).model
    data = batches(siamese_batches(model.objective.sampler(None), load), 0)
    history = model.fit(data.take(1).repeat(), epochs=10, steps_per_epoch=1, verbose=0, shuffle=False).history
    assert history["coherence"][-1] < history["coherence"][0]


def test_collapse_and_a_loss_that_is_not_finite_are_said_plainly(trainer_for, caplog):
    trainer_for(Config.load(**CONVNET), lambda rows, _: IMAGES[rows * 0], 50).run()
    assert caplog.text.count("has collapsed") == 1
    with pytest.raises(TckError, match="not finite at step 1"):
        trainer_for(Config.load(preset="paper", **SMALL), lambda rows, _: IMAGES[rows] * np.float32("nan")).run()


def test_a_time_limit_ends_the_run(trainer_for):
    trainer = trainer_for(Config.load(time_limit=0.5, **CONVNET), steps=10**9)
    trainer.run()
    assert trainer.state.seconds >= 0.5
    assert trainer.state.curves[-1][0] == trainer.state.step


def test_a_checkpoint_fits_no_other_pixel_or_label(examples_of, tmp_path):
    def fingerprint(examples):
        return Lesson(examples, Config(), checkpoint_file=tmp_path / "c").checkpoint.run

    examples = examples_of([0, 1])
    image = np.zeros((64, 64, 3), np.uint8)
    variants = [examples, examples.relabelled([("zero",), ("1",)]), examples.relabelled([("1",), ("0",)])]
    for place in range(5):
        image[place, 1] = 255
        variants.append(dataclasses.replace(examples, picture=np.array([Picture.of(image), examples.picture[1]])))
    assert len({*map(fingerprint, variants)}) == len(variants)
    assert fingerprint(examples) == fingerprint(examples_of([0, 1]))
