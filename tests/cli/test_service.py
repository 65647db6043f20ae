import csv
import io
import json
import shutil
from itertools import islice

import numpy as np
import pytest

import tck
from tck.api.predict import stream_predictions
from tck.base.devices import CUDA, open_session
from tck.media.video import Frame, Reader
from tck.model.model import load_model
from tck.rendered.turntable import film, photograph

NO_TENSORFLOW = "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None"


def test_using_a_model_needs_no_tensorflow(own_model, files, run):
    for arguments in (
        ["--help"],
        ["add", own_model, files / "new"],
        ["remove", own_model, "plain"],
        ["calibrate", own_model, files / "test"],
        ["rename", own_model, "new-5", "five"],
        ["undo", own_model],
        ["export", own_model],
        ["predict", own_model, files / "photos"],
    ):
        process = run.process(*arguments, before=NO_TENSORFLOW)
        errors = process.communicate()[1]
        assert process.returncode == 0, errors


def test_predict_names_and_skips_a_bad_file_and_keeps_names_as_text(model, files, names, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(files / "photos", "in")
    (tmp_path / "in/bad.jpg").write_text("no")
    result = run.raw("predict", model, "./in", "--json", "--embeddings", "e.npy")
    assert (result.exit_code, result.stderr.count("bad.jpg")) == (1, 1)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert {record["path"]: record["label"] for record in records} == {
        f"./in/{name}/0.png": name for name in names.values()
    }
    assert np.load("e.npy").shape == (4, 128)
    rows = list(csv.DictReader(io.StringIO(run("predict", model, files / "photos", "--csv").stdout)))
    assert {row["label"] for row in rows} == {f"'{name}" if name[0] == "=" else name for name in names.values()}


def test_video_gives_frames_segments_and_an_annotated_copy(model, files, names, run, tmp_path):
    assert [r["time"] for r in run.json("predict", model, files / "video.mp4", "--fps", 1)] == list(range(12))
    segments = run.json("predict", model, files / "video.mp4", "--segments", "--annotate", tmp_path / "a.mp4")
    assert [(s["start"], round(s["end"], 2), s["label"]) for s in segments] == [
        (3 * n - 3, 3 * n, name) for n, name in names.items()
    ]
    frames = [frame.pixels() for frame in Reader(tmp_path / "a.mp4")]
    assert len(frames) == 144
    assert frames[0][:14, :60].max() > 180
    assert "other than" in run.fails("predict", model, files / "video.mp4", "--annotate", files / "video.mp4")


def test_strangers_are_unknown_until_added_and_again_once_removed(own_model, files, run, tmp_path):
    shutil.copytree(files / "new", shutil.copytree(files / "test", tmp_path / "mixed"), dirs_exist_ok=True)
    result = tck.evaluate(own_model, tmp_path / "mixed")
    assert (result["count"], result["unknown_count"]) == (48, 6)
    assert result["coverage"] > 0.9
    assert result["auroc"] > 0.9
    assert result["unknown_accepted"] < result["unknown_count"]

    entries = tck.add(own_model, files / "new")["gallery"]
    assert [record["label"] for record in tck.predict(own_model, files / "new")] == ["new-5"] * 3 + ["new-6"] * 3
    assert tck.add(own_model, files / "new")["gallery"] == entries
    assert np.bincount(load_model(own_model).examples.labels[:, 0]).tolist() == [37, 37, 37, 37, 3, 3]
    run("remove", own_model, "new-5", "new-6")
    assert tck.evaluate(own_model, files / "test")["accuracy"] == result["accuracy"]
    run("remove", own_model, "plain")
    assert tck.evaluate(own_model, tmp_path / "mixed")["unknown_count"] == 18
    metadata = open_session(own_model.parent / tck.export(own_model)["path"]).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == tck.info(own_model)["classes"]


def test_add_takes_clips_and_warns_of_a_look_alike(own_model, run, tmp_path):
    film(tmp_path / "more/filmed/clip.mp4", [7])
    photograph(tmp_path / "more/twin", 1, [90])
    assert "'twin' is too like 'plain'" in run("add", own_model, tmp_path / "more").stderr
    photograph(tmp_path / "check/filmed", 7, range(5, 360, 40))
    assert tck.evaluate(own_model, tmp_path / "check")["accuracy"] == 1


def test_calibrate_sets_the_share_rejected_and_it_survives_an_add(own_model, files, run):
    run("calibrate", own_model, files / "test", "--reject", 0.25)
    assert tck.evaluate(own_model, files / "test")["coverage"] == 0.75
    assert tck.info(own_model)["threshold"] == tck.add(own_model, files / "new")["threshold"]


def test_two_adds_at_once_lose_nothing(own_model, run, tmp_path):
    for number in (7, 8, 9):
        photograph(tmp_path / str(number) / f"class-{number}", number, [0])
    for process in [run.process("add", own_model, tmp_path / str(number)) for number in (7, 8, 9)]:
        process.communicate()
    assert len(tck.info(own_model)["classes"]) == 7


def test_top_and_threshold(model, files, run):
    photo = files / "photos/plain/0.png"
    (record,) = run.json("predict", model, photo, "--top", 3)
    assert [len(record["ranking"]), record["ranking"][0][0]] == [3, "plain"]
    assert "plain 1.000" in run("predict", model, photo, "--top", 9).stdout
    (row,) = csv.DictReader(io.StringIO(run("predict", model, photo, "--top", 4, "--csv").stdout))
    assert '\'=sum(1,2) "q"' in [row[f"class_{place}"] for place in (2, 3, 4)]
    assert None not in [record["label"] for record in run.json("predict", model, files / "new", "--threshold", 0)]
    assert {record["label"] for record in run.json("predict", model, files / "new", "--threshold", 1)} == {None}
    assert "from 0 to 1" in run.fails("predict", model, photo, "--threshold", 50)
    assert "1 or more" in run.fails("predict", model, photo, "--top", 0)


def test_a_long_video_is_answered_before_it_is_read_to_the_end(model, files, monkeypatch):
    decoded = []
    convert = Frame.pixels
    monkeypatch.setattr(Frame, "pixels", lambda frame, longest: decoded.append(0) or convert(frame, longest))
    options = dict.fromkeys(("top", "threshold", "annotate", "embeddings", "crop", "on_error"))
    answers = stream_predictions(model, files / "video.mp4", 12, 1.0, False, device="cpu", **options)
    assert max(len(decoded) - number for number, _ in enumerate(answers)) <= 72


def test_a_camera_is_answered_through_a_failed_read(model, run, camera):
    options = dict.fromkeys(("top", "threshold", "annotate", "embeddings", "crop", "on_error"))
    records = islice(stream_predictions(model, [], 1e6, 1.0, False, device="cpu", camera=0, **options), 8)
    assert [(record["path"], record["label"]) for record in records] == [("camera 0", "plain")] * 8
    assert "cannot be opened" in run.fails("predict", model, "--camera", 1)
    assert "--camera" in run.fails("predict", model)


def test_a_refused_change_leaves_the_model_as_it_was(own_model, files, names, run, snapshot):
    before = snapshot(own_model)
    assert "no class 'nut'" in run.fails("remove", own_model, "plain", "nut")
    assert "fewer than two" in run.fails("remove", own_model, *list(names.values())[:3])
    assert "none of the model's classes" in run.fails("calibrate", own_model, files / "new")
    assert "own files" in run.fails("export", own_model, "-o", own_model / "embedder.onnx")
    assert "not X,Y,W,H" in run.fails("predict", own_model, files / "photos", "--crop", "1,2,0,4")
    assert "reaches outside" in run.fails("predict", own_model, files / "photos/plain", "--crop", "50,0,50,50")
    assert snapshot(own_model) == before


@pytest.mark.parametrize("name", ["manifest.json", "embedder.onnx", "head.npz", "vectors.npz"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b'{"format_version": 1}'])
def test_a_damaged_model_is_one_line(own_model, files, run, name, content):
    (own_model / name).unlink() if content is None else (own_model / name).write_bytes(content)
    assert "is damaged" in run.fails("predict", own_model, files / "photos")


def test_a_newer_format_is_refused(own_model, files, run):
    (own_model / "manifest.json").write_text('{"format_version": 99}')
    assert "Upgrade tck" in run.fails("add", own_model, files / "new")


def test_cuda_never_falls_back_silently(model, files, run):
    if CUDA in open_session(model / "embedder.onnx").get_providers():
        pytest.skip("this machine has CUDA")
    assert "gpu extra" in run.fails("predict", model, files / "photos", "--device", "cuda")
