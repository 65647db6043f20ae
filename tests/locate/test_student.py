"""The finder's targets, loss and graph, against plain maths."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper

from tck.base.devices import open_session
from tck.base.graphs import OPSET, Builder
from tck.data.detections import Detections
from tck.locate.boxes import overlaps, with_room, without_room
from tck.locate.cropping import Cropping
from tck.locate.doubles import is_single, single_nodes
from tck.locate.student import merging
from tck.locate.student.graph import finder_graph
from tck.locate.student.network import loss
from tck.locate.student.proposer import Proposer
from tck.locate.student.targets import BOX_WEIGHT, BUMP, DISTANCES, KNOWN, targets
from tck.media.images import fit, framed

NONE = np.zeros((0, 4))
seeded = settings(max_examples=25, deadline=None, derandomize=True)


@seeded
@given(st.floats(0, 40), st.floats(0, 40), st.floats(15, 85), st.floats(15, 85))
def test_targets_are_a_bump_and_the_distances_to_the_edges(left, top, width, height):
    wanted = targets(np.array([[left, top, left + width, top + height]]), NONE, 16)
    peak_x = (left + width / 2) // 8 * 8 + 4
    peak_y = (top + height / 2) // 8 * 8 + 4
    for row in range(16):
        for column in range(16):
            x = 8 * column + 4
            y = 8 * row + 4
            across = (x - peak_x) / (0.09 * width + 2)
            down = (y - peak_y) / (0.09 * height + 2)
            cell = wanted[row, column]
            assert cell[BUMP] == pytest.approx(math.exp(-(across**2 + down**2) / 2), abs=1e-4)
            assert (cell[BOX_WEIGHT] > 0) == (cell[BUMP] > 0.1)
            if cell[BOX_WEIGHT]:
                edges = [x - left, y - top, left + width - x, top + height - y]
                assert 16 * np.exp(cell[DISTANCES]) == pytest.approx(np.maximum(edges, 2), rel=1e-4)
    assert wanted[..., KNOWN].all()


def test_what_is_unsure_or_of_the_wrong_size_is_neither_a_thing_nor_backdrop():
    tiny = [100, 100, 110, 110]
    huge = [0, 0, 120, 60]
    wanted = targets(np.array([tiny, huge], float), np.array([[0, 90, 30, 120.0]]), 16)
    assert not wanted[..., BUMP].any()
    assert [wanted[row, column, KNOWN] for row, column in ((13, 13), (3, 7), (13, 1), (10, 8))] == [0, 0, 0, 1]
    assert 16 * np.exp(wanted[3, 7, DISTANCES]) == pytest.approx([60, 28, 60, 32], rel=1e-4)


def test_the_loss_is_centernets():
    rng = np.random.default_rng(0)
    boxes = np.array([[5, 5, 40, 30], [30, 20, 60, 62.0]])
    wanted = targets(boxes, np.array([[0, 40, 20, 64.0]]), 8)[None]
    found = rng.normal(0, 1.5, (1, 8, 8, 5)).astype(np.float32)
    total = 0
    for target, output in zip(wanted.reshape(-1, 7), found.reshape(-1, 5), strict=True):
        chance = 1 / (1 + math.exp(-output[0]))
        if target[BUMP] == 1:
            total -= (1 - chance) ** 2 * math.log(chance)
        elif target[KNOWN]:
            total -= (1 - target[BUMP]) ** 4 * chance**2 * math.log(1 - chance)
        total += target[BOX_WEIGHT] * np.abs(output[1:] - target[DISTANCES]).sum()
    assert float(loss(wanted, found)) == pytest.approx(total / 3, rel=1e-4)


def graph_of(build, inputs, outputs):
    build.graph.input.extend(helper.make_tensor_value_info(*each) for each in inputs)
    for name, (tensor, shape) in outputs.items():
        build.expose(name, tensor, np.float32, shape)
    build.append()
    return helper.make_model(build.graph, ir_version=8, opset_imports=[helper.make_opsetid("", OPSET)])


def plainly_merged(boxes, logits, levels):
    def objectness(logit):
        return 1 / (1 + np.exp(-merging.STEEPNESS * (logit - merging.EVEN_LOGIT)))

    fit = overlaps(boxes, boxes)
    kept = []
    for at in np.argsort(-logits):
        if all(fit[at, other] <= merging.SAME_THING for other in kept):
            kept.append(at)
    means = []
    raised = []
    for at in kept:
        same = fit[at] >= merging.SAME_THING
        means.append(np.average(boxes[same], 0, objectness(logits[same]) / 2.0 ** levels[same]))
        seconds = 1 / (1 + np.exp(-logits[same & (levels != levels[at])]))
        raised.append(logits[at] + merging.SECONDED * seconds.max(initial=0))
    final = []
    for box, logit in zip(means, raised, strict=True):
        rival = 0
        for other, other_logit in zip(means, raised, strict=True):
            shared = np.prod(np.maximum(np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2]), 0))
            smaller = min(np.prod(box[2:] - box[:2]), np.prod(other[2:] - other[:2]))
            if other_logit > logit and shared > merging.NESTED * smaller:
                rival = max(rival, objectness(other_logit))
        final.append(objectness(logit - merging.OUTDONE * rival) / merging.CERTAIN)
    return np.array(means), np.array(final)


@pytest.mark.parametrize("seed", range(4))
def test_the_levels_boxes_merge_as_plain_loops_merge_them(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 60, (40, 2))
    boxes = np.hstack([corners, corners + rng.uniform(10, 70, (40, 2))]).astype(np.float32)
    logits = rng.normal(0, 1, 40).astype(np.float32)
    levels = rng.integers(4, size=40)
    build = Builder(helper.make_graph([], "merge", [], []), "merge")
    merged, objectness = merging.merged(build, "boxes", "logits", "levels")
    inputs = [("boxes", TensorProto.FLOAT, [40, 4]), ("logits", TensorProto.FLOAT, [40])]
    outputs = {"merged": (merged, ["n", 4]), "presence": (objectness, ["n"])}
    graph = graph_of(build, [*inputs, ("levels", TensorProto.INT64, [40])], outputs)
    found = open_session(graph.SerializeToString()).run(None, {"boxes": boxes, "logits": logits, "levels": levels})
    for ours, plain in zip(found, plainly_merged(boxes, logits, levels), strict=True):
        assert ours == pytest.approx(plain, abs=1e-3)


def white_cell_finder(cropping):
    """The network answers a cell that is wholly white with a box of 32 by 16 pixels; only level 0 has one."""
    build = Builder(helper.make_graph([], "network", [], []), "net")
    kernel = np.zeros((5, 3, 8, 8))
    kernel[0] = 20 / (255 * 3 * 64)
    cells = build.Conv("pixels", kernel, [-17.0, 0, math.log(0.5), 0, math.log(0.5)], strides=[8, 8])
    network = graph_of(build, [("pixels", TensorProto.FLOAT, [1, 3, "h", "w"])], {"cells": (cells, [1, 5, "r", "c"])})
    return Proposer(finder_graph(network, 512, cropping).SerializeToString())


def test_the_graph_puts_a_cells_box_where_it_is_in_the_picture():
    image = np.zeros((512, 1024, 3), np.uint8)
    image[160:176, 320:336] = 255
    proposer = white_cell_finder(Cropping(16, is_tight=False))
    found = proposer(image, 0.5)
    assert found.boxes == pytest.approx(with_room(np.array([[296, 152, 360, 184.0]])), abs=0.01)
    assert found.pictures[0, 8, 8].min() > 200 > found.pictures[0, 2, 2].max()
    assert (found.objectness.tolist(), proposer.certain) == ([1], 1)
    assert len(proposer(0 * image, 0.5).boxes) == 0
    assert len(proposer.likeliest(0 * image, 0.5).boxes) == 1


@pytest.mark.parametrize(("is_tight", "framing"), [(True, "box"), (False, "whole")])
def test_the_graphs_region_is_the_one_that_training_crops(is_tight, framing):
    cropping = Cropping(48, is_tight)
    rows, columns = np.indices((512, 1024))
    image = np.dstack([2 * rows % 200, 2 * columns % 200, 0 * rows]).astype(np.uint8)
    image[160:176, 320:336] = 255
    found = white_cell_finder(cropping)(image, 0.5)
    cropped = fit(framed(cropping.region(image, without_room(found.boxes[0])), framing), 48)
    assert np.median(np.abs(found.pictures[0] - cropped.astype(int))) <= 1
    assert np.abs(found.pictures[0] - cropped.astype(int)).mean() < 5
    assert (found.pictures[0, :5] == 128).all() == is_tight  # its neighbours are hidden


def test_of_two_nested_boxes_with_one_name_the_surer_stays():
    boxes = np.array([[0, 0, 50, 90], [5, 0, 45, 40], [10, 50, 40, 90], [0, 45, 50, 99]], np.float32)
    best = np.array([0, 0, 1, 0])
    confidence = np.array([0.6, 0.9, 0.3, 0.5], np.float32)
    others = (confidence > 0, boxes, confidence, boxes, boxes)
    found = Detections(("a", "b"), np.eye(2)[best], confidence, *others)
    assert is_single(found).tolist() == [False, True, True, True]

    build = Builder(helper.make_graph([], "doubles", [], []), "doubles")
    single = build.floats(single_nodes(build, "boxes", "best", "confidence"))
    inputs = [
        ("boxes", TensorProto.FLOAT, [4, 4]),
        ("best", TensorProto.INT64, [4]),
        ("confidence", TensorProto.FLOAT, [4]),
    ]
    session = open_session(graph_of(build, inputs, {"single": (single, [4])}).SerializeToString())
    assert session.run(None, {"boxes": boxes, "best": best, "confidence": confidence})[0].tolist() == [0, 1, 1, 1]
