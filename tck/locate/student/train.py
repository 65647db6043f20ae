"""Training the finder on pasted scenes, in the loop that every network shares."""

from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf

from tck.config.sections import TrainingConfig
from tck.locate.paste.stage import Stage
from tck.locate.student import network
from tck.locate.student.scales import PATCH, STRIDE
from tck.locate.student.targets import targets
from tck.training.lesson import LocatorLesson
from tck.training.loop import Loop, Plan
from tck.training.optimizer import build_optimizer
from tck.training.pipeline import MakeBatch

STEPS = 1600
PATCHES = 16  # a step
WEIGHT_DECAY = 0.02
LABELLED_BETWEEN = (0.3, 0.8)  # shares of the run: before, the finder knows too little; after, it learns too slowly

Weights = Mapping[str, np.ndarray] | None


class Student(keras.Model):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.network = network.build(weights, for_training=True)
        self.built = True

    def train_step(self, batch: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss = network.loss(batch["wanted"], self.network(tf.cast(batch["pixels"], tf.float32), training=True))
            share = loss / tf.distribute.get_strategy().num_replicas_in_sync
        variables = self.trainable_variables
        self.optimizer.apply_gradients(zip(tape.gradient(share, variables), variables, strict=True))
        return {"finding": loss}


def loop_for(lesson: LocatorLesson, weights: Weights, rounds: int) -> Loop:
    """It pauses for each of the `rounds` of pseudo-labelling."""
    config = lesson.config
    rate = config.finder.learning_rate

    def build() -> keras.Model:
        student = Student(weights)
        student.compile(
            build_optimizer(TrainingConfig(optimizer="muon", learning_rate=rate, weight_decay=WEIGHT_DECAY))
        )
        return student

    plan = Plan(
        stage="Learning to find",
        steps=config.finder.steps or config.steps or STEPS,
        learning_rate=rate,
        seed=config.seed,
        time_limit=config.time_limit,
        losses={"finding": "finding loss"},
        pauses=np.linspace(*LABELLED_BETWEEN, rounds, endpoint=False).tolist(),
        pauses_are_timed=False,  # pseudo-labelling alone can outlast a short limit
    )
    return Loop(build, plan, lesson.progress, lesson.checkpoint)


def batch_maker(stage: Stage) -> MakeBatch:
    def make(rng: np.random.Generator) -> dict[str, np.ndarray]:
        scenes = [stage.scene(PATCH, rng) for _ in range(PATCHES)]
        return {
            "pixels": np.stack([scene.pixels for scene in scenes]),
            "wanted": np.stack([targets(scene.boxes, scene.unsure, PATCH // STRIDE) for scene in scenes]),
        }

    return make


def network_of(loop: Loop, weights: Weights) -> keras.Model:
    """As it stands now, in stock layers."""
    plain = network.build(weights)
    plain.set_weights(loop.model.network.get_weights())
    return plain
