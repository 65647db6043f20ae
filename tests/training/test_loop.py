"""The shared loop, on a model that is no siamese network: it learns a line's slope."""

import pickle

import keras
import numpy as np
import pytest
import tensorflow as tf

from tck.training.checkpoint import Checkpoint
from tck.training.loop import Loop, Plan

PLAN = Plan("Fitting", 240, 0.2, 0, None, {"error": "squared error"}, pauses=[0.25])


class Line(keras.Model):
    def __init__(self):
        super().__init__()
        self.slope = self.add_weight((), "zeros")
        self.built = True
        self.compile(optimizer=keras.optimizers.SGD(momentum=0.5), jit_compile=False)

    def train_step(self, batch):
        with tf.GradientTape() as tape:
            error = tf.reduce_mean((self.slope * batch["x"] - batch["y"]) ** 2)
        self.optimizer.apply(tape.gradient(error, [self.slope]), [self.slope])
        return {"error": error}


def fit(checkpoint, progress):
    """The slope to learn is 1 until the pause, and then 3. Gives the loop, and the step of each pause."""
    loop = Loop(Line, PLAN, progress, checkpoint)
    pauses = []

    def between():
        pauses.append(loop.state.step)
        loop.state.arrays["slope"] = np.array(3.0, "f4")

    def batch_maker():
        slope = loop.state.arrays.get("slope", np.float32(1))

        def make(rng):
            x, noise = rng.normal(size=(2, 16)).astype("f4")
            return {"x": x, "y": slope * x + noise / 10}

        return make

    loop.run(batch_maker, between)
    return loop, pauses


def test_a_run_that_is_stopped_and_resumed_ends_as_one_that_is_not(tmp_path):
    notes = []
    whole, pauses = fit(None, lambda *report: notes.append(report[3]))
    assert pauses == [60]
    assert float(whole.model.slope) == pytest.approx(3, abs=0.05)
    error = whole.state.curves[-1][2]
    assert notes[-1] == f"squared error {error:.3f}"
    assert pickle.loads(pickle.dumps(notes[-1])).values == {"squared error": error}

    def stop(stage, done, total, note):
        if done == 150:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(Checkpoint(tmp_path / "c.npz", "run"), stop)
    for reports in (14, 0):  # from step 100, and then from the end
        notes = []
        resumed, pauses = fit(Checkpoint(tmp_path / "c.npz", "run", resume=True), lambda *_, to=notes: to.append(1))
        assert not pauses
        assert len(notes) == reports
        assert float(resumed.model.slope) == float(whole.model.slope)
