"""What `--int8` checks before it writes a file. Each check is shown to fail when the rounding is spoilt."""

import dataclasses

import numpy as np
import pytest

import tck
from tck.base.devices import open_session, session_runner
from tck.deploy import int8, rounding
from tck.locate.boxes import overlaps
from tck.media.images import read_image


def assert_finds_the_same(finding, file):
    run = session_runner(open_session(file, "cpu"))
    recogniser = tck.load(finding / "model")
    same = []
    for path in sorted((finding / "scenes").glob("*.png")):
        found = run(read_image(path)[None])
        names = np.array([[*recogniser.classes, None][label] for label in found["labels"]], object)
        for thing in recogniser.find(path):
            in_place = overlaps(np.array([thing.box]), found["boxes"])[0] > 0.8
            same.append(thing.label in names[in_place])
    assert len(same) >= 12
    assert np.mean(same) > 0.85, "the rounded file finds other things"


def test_a_rounded_finder_finds_the_same_in_scenes_that_it_never_saw(finding, tmp_path):
    result = tck.export(finding / "model", tmp_path / "8.onnx", int8=True, input_size="384x256")
    assert result["agreement"] > 0.9
    assert_finds_the_same(finding, tmp_path / "8.onnx")


def test_a_finder_that_rounding_spoils_is_not_written(finding, run, tmp_path, monkeypatch):
    def with_coarse_finder(graph):
        """Only the whole file has the finder, so the part that names is rounded as well as ever."""
        with monkeypatch.context() as patch:
            if graph.graph.output[0].name == "boxes":
                patch.setattr(rounding, "LARGEST_BYTE", 1)
            return rounding.with_small_weights(graph)

    monkeypatch.setattr(int8, "with_small_weights", with_coarse_finder)
    with pytest.raises(tck.TckError, match="of what it finds, so it was not written"):
        tck.export(finding / "model", tmp_path / "8.onnx", int8=True)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(int8, "LEAST_AGREEMENT", 0)
    tck.export(finding / "model", tmp_path / "8.onnx", int8=True)
    with pytest.raises(AssertionError, match="finds other things"):
        assert_finds_the_same(finding, tmp_path / "8.onnx")


def test_a_name_that_turns_unknown_counts_as_a_changed_answer(model, tmp_path, monkeypatch):
    round_embedder = int8._with_rounded_embedder

    def never_sure(*arguments):
        rounded = round_embedder(*arguments)
        return dataclasses.replace(rounded, head=rounded.head.with_threshold(1))

    monkeypatch.setattr(int8, "_with_rounded_embedder", never_sure)
    with pytest.raises(tck.TckError, match="of its answers, so it was not written"):
        tck.export(model, tmp_path / "8.onnx", int8=True)


@pytest.mark.parametrize(
    ("boxes", "labels", "agreement"),
    [
        ([[20, 0, 30, 10.5], [0, 0, 10, 10]], [-1, 0], 1),
        ([[0, 0, 10, 10], [20, 0, 30, 10]], [0, 1], 1 / 3),
        ([[0, 0, 10, 10], [24, 0, 34, 10]], [0, -1], 1 / 3),
        ([[0, 0, 10, 10], [0, 0, 10, 10], [20, 0, 30, 10]], [0, 0, -1], 2 / 3),
        ([], [], 0),
    ],
    ids=["nudged", "no longer unknown", "moved", "doubled", "lost"],
)
def test_finding_agrees_where_both_place_and_name_stay(boxes, labels, agreement):
    exact = {"boxes": np.array([[0, 0, 10, 10], [20, 0, 30, 10]]), "labels": np.array([0, -1])}
    rounded = {"boxes": np.reshape(boxes, (-1, 4)), "labels": np.array(labels)}
    assert int8.finding_agreement(lambda _: exact, lambda _: rounded, [np.zeros(1)]) == pytest.approx(agreement)


@pytest.mark.parametrize("shape", [(30, 20), (8, 4, 3, 3)])
def test_a_weight_comes_back_within_half_a_step(shape):
    values = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    stored, by_row, by_column = rounding.as_bytes(values)
    assert np.abs(stored * by_row * by_column - values).max() <= np.abs(values).max() / 254 + 1e-6
