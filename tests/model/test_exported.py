"""An exported file serves wherever a model's folder does, with the same answers."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import tck
from tck.base.devices import open_session, session_runner
from tck.media.encode import writing_video
from tck.media.images import read_image
from tck.media.paths import media_under
from tck.rendered.turntable import film

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def exported(tmp_path):
    return lambda model, **options: Path(tck.export(model, tmp_path / "parts.onnx", **options)["path"])


def test_every_kind_predicts_and_is_evaluated_as_its_folder_is(model_kind, trained, files, exported):
    folder = trained(model_kind)
    file = exported(folder)
    pictures = [files / "test/plain", files / "new"]
    crop = None if model_kind == "states" else "8,8,80,80"  # zones take none
    for options in ({"top": 4}, {"threshold": 0.99}, {"crop": crop}):
        assert tck.predict(file, pictures, **options) == tck.predict(folder, pictures, **options)
    assert tck.evaluate(file, files / "test") == tck.evaluate(folder, files / "test")
    photo = files / "test/plain/5.png"
    assert tck.load(file)(photo) == tck.load(folder)(photo)


def test_it_knows_its_own_photos_and_clips_and_the_things_that_are_not_its_own(own_model, files, exported, tmp_path):
    shutil.copytree(files / "photos", given := tmp_path / "given")
    film(given / "plain/video.mp4", [1])
    tck.add(own_model, given, other=files / "new")
    file = exported(own_model)
    assert tck.predict(file, files / "new") == tck.predict(own_model, files / "new")
    result = tck.evaluate(file, given)
    assert result == tck.evaluate(own_model, given)
    assert result["own_count"] == result["count"] > 4
    assert b"video.mp4" not in file.read_bytes()


def test_a_finder_finds_tracks_and_counts_as_its_folder_does(finding, exported):
    def counted(model):
        events = tck.watch(model, finding / "belt.mp4", line="200,0,200,256")
        return [(event["label"], event["seconds"]) for event in events if event["type"] == "crossed"]

    folder = finding / "model"
    file = exported(folder)
    for options in ({}, {"threshold": 0}):
        assert tck.find(file, finding / "scenes", **options) == tck.find(folder, finding / "scenes", **options)
    assert tck.find(file, finding / "belt.mp4") == tck.find(folder, finding / "belt.mp4")
    assert tck.evaluate(file, finding / "scenes") == tck.evaluate(folder, finding / "scenes")
    assert len(counted(file)) == 4
    assert counted(file) == counted(folder)


@pytest.mark.parametrize("name", ["format-1/descriptors", "format-2/finding", "format-3/finding"])
def test_so_does_a_file_from_a_released_model(name, exported):
    ask = tck.find if "finding" in name else tck.predict
    assert ask(exported(RELEASED / name), RELEASED / "format-2/scenes") == ask(
        RELEASED / name, RELEASED / "format-2/scenes"
    )


def test_in_8_bits_it_gives_what_onnxruntime_makes_of_it(trained, finding, files, exported):
    file = exported(trained("pretrained"), int8=True)
    outputs = session_runner(open_session(file))(np.stack([*map(read_image, media_under(files / "test"))]))
    records = tck.predict(file, files / "test")
    assert [record["confidence"] for record in records] == pytest.approx(outputs["confidence"].tolist(), abs=0.02)
    assert [record["label"] for record in records] == [[*tck.load(file).classes, None][at] for at in outputs["label"]]

    file = exported(finding / "model", int8=True)
    outputs = session_runner(open_session(file))(read_image(finding / "scenes/0.png")[None])
    things = tck.load(file).find(finding / "scenes/0.png")
    assert things
    assert np.allclose([thing.box for thing in things], outputs["boxes"], atol=0.1)
    assert [thing.confidence for thing in things] == pytest.approx(outputs["confidences"].tolist(), abs=0.02)


def test_its_crop_is_applied_by_every_command(model, files, exported, run, tmp_path):
    photo = read_image(files / "test/plain/5.png")
    frame = np.hstack([read_image(media_under(files / "new")[0])] * 3 + [photo])
    file = exported(model, crop="288,0,96,96")
    assert tck.predict(file, frame) == tck.predict(model, photo)
    assert "the crop 288,0,96,96 reaches outside" in run.fails("predict", file, files / "test/plain/5.png")
    with writing_video(tmp_path / "clip.mp4") as writer:
        for _ in range(24):
            writer.write(frame)
    (event,) = (event for event in tck.watch(file, tmp_path / "clip.mp4") if event["type"] == "label")
    assert event["label"] == "plain"


def test_a_file_that_is_not_whole_is_refused_and_none_can_be_changed(model, files, exported, run, tmp_path):
    whole = (file := exported(model)).read_bytes()
    assert "needs the model's folder" in run.fails("remove", file, "plain")
    onnx.checker.check_model(file)
    half = len(whole) // 2
    for content in (b"", whole[:half], whole[:-80], whole[:half] + bytes(64) + whole[half + 64 :]):
        file.write_bytes(content)
        assert "is cut short or changed" in run.fails("predict", file, files / "new")
    assert "--embedder-only" in run.fails("predict", exported(model, embedder_only=True), files / "new")
    assert "is no model" in run.fails("predict", files / "video.mp4", model)
