"""The layer that points a finder at new things, against the network's own loss and plain products."""

import numpy as np
import onnx
import pytest
import tensorflow as tf

from tck.locate.student import readout
from tck.locate.student.network import loss
from tck.locate.student.targets import targets
from tck.rendered import tabletop


def test_the_logits_are_the_best_by_the_networks_loss_and_the_boxes_are_mended(monkeypatch):
    monkeypatch.setattr(readout, "LOGIT_RIDGE", 1e-4)
    monkeypatch.setattr(readout, "BOX_RIDGE", 1e-4)
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 70, (12, 1, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(20, 50, corners.shape)], axis=2)
    wanted = np.stack([targets(box, np.array([[0, 0, 30, 30.0]]), 16) for box in boxes]).reshape(-1, 7)
    features = (rng.normal(3, 0.3, (len(wanted), 6)) + wanted[:, :1]).astype(np.float32)
    given = np.column_stack([rng.normal(-3, 1, len(wanted)), wanted[:, 1:5] - features[:, :4] / 5]).astype(np.float32)
    matrix, bias = readout.solved(readout.Cells(features, given, wanted, np.ones(len(wanted)), 0))

    on_things = wanted[:, 5] > 0
    assert (given + features @ matrix + bias)[on_things, 1:] == pytest.approx(wanted[on_things, 1:5], abs=0.01)

    def steepest(matrix, bias):
        weights = [tf.Variable(part, dtype=tf.float32) for part in (matrix, bias)]
        with tf.GradientTape() as tape:
            value = loss(wanted, given + features @ weights[0] + weights[1])
        return max(np.abs(slope[..., 0]).max() for slope in tape.gradient(value, weights))

    assert steepest(matrix, bias) < steepest(0 * matrix, 0 * bias) / 200


def test_each_cell_of_the_graph_speaks_for_the_surer_of_the_finder_and_each_readout(finding):
    finder = onnx.load(finding / "model/finder.onnx")
    image = tabletop.scene([(1, 20, 40, 30)])[0][:96, :128]
    rng = np.random.default_rng(0)
    for _ in range(2):
        before = readout.reader_of(finder)(image)
        features = before.features(*np.indices((12, 16)).reshape(2, -1))
        matrix = rng.normal(0, 0.05, (features.shape[1], 5))
        bias = -np.mean(features @ matrix, axis=0)
        readout.add_readout(finder, matrix, bias, before.fine.shape[2])
        change = (features @ matrix + bias).reshape(12, 16, 5)
        expected = before.cells + change * (change[..., :1] > 0)
        assert readout.reader_of(finder)(image).cells == pytest.approx(expected, abs=1e-3)
