"""A camera that cannot see gets no name, at any threshold."""

import numpy as np
import pytest
from PIL import Image

import tck
from tck.media.paths import media_under
from tools.blind import blind_frame, blind_frames


@pytest.fixture(scope="module")
def frames(files):
    return blind_frames([Image.open(photo) for photo in media_under(files / "photos")])


def named(model, frames):
    return [answer.label for answer in tck.load(model, threshold=0)(frames) if answer.label]


def test_by_the_model_its_exported_file_and_after_calibrating(own_model, files, frames):
    assert not named(own_model, frames)
    tck.calibrate(own_model, files / "test", reject=0)
    exported = tck.export(own_model)["path"]
    assert not named(exported, frames)
    assert tck.evaluate(exported, files / "test")["coverage"] == 1
    assert not named(tck.export(own_model, int8=True)["path"], frames)


def test_darkness_can_be_a_class(own_model, tmp_path):
    scene = Image.new("RGB", (96, 96))
    (tmp_path / "new/lamp off").mkdir(parents=True)
    scene.save(tmp_path / "new/lamp off/black.png")
    tck.add(own_model, tmp_path / "new")
    rng = np.random.default_rng(0)
    assert named(own_model, [blind_frame(kind, scene, rng) for kind in ("black", "snow")]) == ["lamp off"]
    tck.remove(own_model, "lamp off")
    assert not named(own_model, [blind_frame("black", scene, rng)])


def test_blind_frames_among_the_unlabelled_ones_take_no_label(weights, files, frames, tmp_path):
    (tmp_path / "place").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"place/{number}.png")
    config = tck.Config.load(size=64, network={"deep": False})
    tck.train(files / "photos", unlabelled=tmp_path / "place", output=tmp_path / "m", config=config)
    assert not named(tmp_path / "m", frames)
    assert len(named(tmp_path / "m", media_under(files / "photos"))) == 4
