"""The default embedder: its download, the changes that it drops, and what it says of itself."""

import itertools

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.covariance import empirical_covariance

import tck
from tck.base import downloads
from tck.embedders.pretrained.discriminant import whitening


@pytest.mark.parametrize(
    ("missing", "flags", "setting"),
    [("timm/", [], "network.kind = 'convnet'"), ("facebook/", ["--find"], "finder.teacher = false")],
)
def test_without_a_download_training_stops_and_names_the_setting_that_does_without(
    missing, flags, setting, weights, files, run, tmp_path, monkeypatch
):
    def fetch(pinned):
        if pinned.repository.startswith(missing):
            raise ConnectionError("no route to host")
        return real(pinned)

    real = downloads._fetched
    monkeypatch.setattr(downloads, "_fetched", fetch)
    message = run.fails("train", files / "photos", *flags, "-o", tmp_path / "model")
    assert "no route to host" in message
    assert setting in message
    assert not list(tmp_path.iterdir())


def test_whitening_makes_each_thing_vary_alike_in_every_direction():
    rng, things = np.random.default_rng(0), np.arange(600) % 6
    values = (rng.normal(size=(600, 5)) @ rng.normal(size=(5, 5)) + 5 * rng.normal(size=(6, 5))[things]).astype("f4")
    white = whitening(values, things, 0)[0](values)
    within = np.mean([empirical_covariance(white[things == thing]) for thing in range(6)], axis=0)
    assert np.allclose(np.linalg.eigvalsh(within)[1:], 1, atol=0.05)


def test_the_default_carries_one_photo_through_video_and_admits_to_no_estimate(trained, files, run):
    facts = tck.info(model := trained("pretrained"))
    assert (facts["embedder"], facts["labelled_frames"], facts["unfilmed"]) == ("pretrained", 144, [])
    assert tck.evaluate(model, files / "test")["accuracy"] > 0.95
    assert facts["steps"] == 20
    assert "cannot show how well it works" in run("info", model).stdout


def test_mirroring_is_dropped_where_it_swaps_two_classes_unless_the_user_insists(weights, run, tmp_path):
    rng = np.random.default_rng(0)
    for name, tip in {"left": (-1, 0), "right": (1, 0), "up": (0, -1)}.items():
        for folder, number in np.ndindex(2, 5):
            middle, image = rng.integers(28, 36, 2), np.full((64, 64, 3), rng.integers(20, 70), np.uint8)
            ends = [(middle + sign * 22 * np.array(tip)).tolist() for sign in (-1, 1)]
            (tmp_path / str(folder) / name).mkdir(parents=True, exist_ok=True)
            arrow = cv2.arrowedLine(image, *ends, (240, 240, 240), 5, cv2.LINE_AA, tipLength=0.5)
            Image.fromarray(arrow).save(tmp_path / str(folder) / name / f"{number}.png")
    (tmp_path / "c.toml").write_text("augment = {blur = false, exposure = true}")
    train = ("train", tmp_path / "0", "--size", 64, "--steps", 5, "--config", tmp_path / "c.toml")
    assert "%" not in run(*train, "-o", tmp_path / "m").stdout  # photos of one sitting give no estimate
    dropped = tck.info(tmp_path / "m")["dropped_changes"]
    assert (dropped["mirror"], dropped["blur"]) == ("it turns one class into another", "as configured")
    assert "exposure" not in dropped
    assert "not taught to overlook mirroring" in run("info", tmp_path / "m").stdout
    assert tck.evaluate(tmp_path / "m", tmp_path / "1")["accuracy"] == 1


def test_the_closed_form_alone_takes_no_step_and_tells_sizes_of_one_part_apart(weights, tmp_path):
    rng = np.random.default_rng(0)
    for folder, radius, number in itertools.product(("photos", "test"), (24, 31, 40), range(5)):
        image = np.full((128, 128, 3), rng.integers(180, 220), np.uint8)
        middle = rng.integers(54, 74, 2).tolist()
        cv2.circle(image, middle, radius * 3 // 4, (90, 90, 100), radius // 2, cv2.LINE_AA)
        (tmp_path / folder / str(radius)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / folder / str(radius) / f"{number}.png")
    config = tck.Config.load(size=64, network={"deep": False}, gallery={"classifier": "softmax"})
    assert tck.train(tmp_path / "photos", output=tmp_path / "m", config=config)["steps"] == 0
    result = tck.evaluate(tmp_path / "m", tmp_path / "test")
    assert result["accuracy"] == 1
    assert result["coverage"] > 0.5
