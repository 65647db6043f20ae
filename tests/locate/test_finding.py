"""Finding, as a user runs it, on rendered scenes."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import tck
from tck.formats.boxes import read_boxes
from tck.locate.boxes import overlaps
from tck.media.encode import writing_video
from tck.media.images import read_image
from tck.media.video import Reader
from tck.model.model import load_model
from tck.rendered import tabletop


def labels(record):
    return sorted(str(thing["label"]) for thing in record["objects"])


def weights_of(file):
    return {tensor.raw_data for tensor in onnx.load(file).graph.initializer}


def test_it_finds_and_names_things_that_it_was_only_shown_alone(finding, run):
    (result,) = run.json("evaluate", finding / "model", finding / "scenes/boxes.csv")
    assert min(result["map50"], result["precision"], result["recall"]) > 0.85
    assert 0.5 <= result["scenes_right"] <= 1
    assert "mAP50" in run("evaluate", finding / "model", finding / "scenes").stdout
    assert run.json("find", finding / "model", finding / "empty.png")[0]["objects"] == []
    assert run.json("predict", finding / "model", finding / "photos/block-2/0.png")[0]["label"] == "block-2"
    assert "None" not in labels(run.json("find", finding / "model", finding / "scenes/0.png", "--threshold", 0)[0])
    examples = load_model(finding / "model").examples
    assert set(examples.reached[examples.given[:, 0] < 0]) >= {0, 1, 2}  # the unlabelled video took the labels


def test_boxes_follow_the_picture_as_displayed_at_any_size(finding, tmp_path):
    image, exif = Image.open(finding / "scenes/0.png"), Image.Exif()
    exif[0x0112] = 6
    image.resize((1152, 768)).rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    model = tck.load(finding / "model")
    plain, turned = (np.array([thing.box for thing in model.find(each)]) for each in (image, tmp_path / "turned.jpg"))
    assert overlaps(3 * plain, turned).max(axis=1).min() > 0.8


def test_video_is_tracked_counted_and_annotated(finding, run, tmp_path):
    find = ("find", finding / "model", finding / "belt.mp4")
    records = run.json(*find, "--annotate", tmp_path / "marked.mp4")
    tracks = {(thing["track"], thing["label"]) for record in records for thing in record["objects"]}
    assert len(tracks) == len(dict(tracks))
    assert len(records) == len(list(Reader(tmp_path / "marked.mp4"))) == 56
    assert run.json(*find, "--count")[0]["counts"] == {"block-1": 2, "block-2": 1, "block-3": 1}
    assert run.json(*find, "--line", "200,0,200,170")[0]["counts"] == {"block-1": 2, "block-2": 1}
    assert "X1,Y1,X2,Y2" in run.fails(*find, "--line", "1,2")


def test_a_track_ends_at_a_cut_and_at_a_gap(finding, tmp_path):
    views = [tabletop.scene([(1, 3 * at, 100 + at, 80)])[0] for at in range(45)]
    with writing_video(tmp_path / "broken.mp4") as writer:
        for at, view in enumerate(views):
            if 15 <= at < 30:
                view[:, 250:] = 255 - view[:, 250:]
            writer.write(view, at / 12 + 0.75 * (at >= 38))
    records = tck.find(finding / "model", tmp_path / "broken.mp4")
    tracks = [min(record["objects"], key=lambda thing: thing["box"][0])["track"] for record in records]
    assert np.flatnonzero(np.diff(tracks)).tolist() == [14, 29, 37]


def test_a_camera_is_tracked_frame_by_frame(finding, camera):
    first, second = islice(tck.load(finding / "model").track(0), 2)
    assert first.time < second.time


def test_edits_work_and_a_class_is_added_without_training(finding, run, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    tabletop.photograph_alone(tmp_path / "new/block-8", 8)
    scene = tabletop.scene([(8, 45, 40, 30), (2, 70, 200, 120)])[0]
    run("add", model, tmp_path / "new")
    assert weights_of(model / "finder.onnx") >= weights_of(finding / "model/finder.onnx")
    run("rename", model, "block-2", "two")
    assert labels(tck.find(model, scene, threshold=0.3)[0]) == ["block-8", "two"]
    shutil.rmtree(tmp_path / "new")
    run("remove", model, "block-1")
    run("retrain", model, "--steps", 3)
    assert (tck.info(model)["finds"], set(tck.info(model)["classes"])) == (True, {"two", "block-3", "block-8"})
    for _ in range(4):
        run("undo", model)
    assert tck.find(model, scene) == tck.find(finding / "model", scene)


def test_the_exported_file_and_its_script_find_the_same(finding, run, tmp_path):
    session = onnxruntime.InferenceSession(file := tck.export(finding / "model", tmp_path / "m.onnx")["path"])
    assert [output.name for output in session.get_outputs()] == ["boxes", "labels", "confidences"]
    assert session.run(None, {"image": read_image(finding / "empty.png")[None]})[0].shape == (0, 4)
    script = [os.environ.get("TCK_BARE_PYTHON", sys.executable), Path(__file__).parents[2] / "exports/find_objects.py"]
    found = json.loads(subprocess.check_output([*script, file, finding / "scenes/1.png"]))["objects"]
    for ours, theirs in zip(tck.find(finding / "model", finding / "scenes/1.png")[0]["objects"], found, strict=True):
        assert (ours["label"], ours["box"]) == (theirs["label"], pytest.approx(theirs["box"], abs=0.1))
    assert "no SavedModel" in run.fails("export", finding / "model", "--saved-model", "-o", tmp_path / "s")


def test_what_it_writes_as_csv_coco_and_yolo_reads_back(finding, run, tmp_path):
    scenes = shutil.copytree(finding / "scenes", tmp_path / "scenes")
    outputs = ("--coco", tmp_path / "c.json", "--yolo", tmp_path / "yolo", "--annotate", tmp_path / "marked")
    table = run("find", finding / "model", scenes, "--csv", *outputs).stdout
    named = [row for row in csv.reader(io.StringIO(table)) if row[1]]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows(named)
    first, *others = (read_boxes(tmp_path / name, "test") for name in ("t.csv", "c.json", "yolo"))
    for other in others:
        assert [scene.labels for scene in other] == [scene.labels for scene in first]
        assert np.allclose(np.vstack([s.boxes for s in other]), np.vstack([s.boxes for s in first]), atol=0.11)
    assert len(list((tmp_path / "marked").iterdir())) == 6
    assert "not empty" in run.fails("find", finding / "model", finding / "empty.png", "--yolo", tmp_path / "yolo")


def test_the_report_and_the_sheet_show_mistakes_and_cut_outs(finding, run, tmp_path):
    scenes = shutil.copytree(finding / "scenes", tmp_path / "scenes")
    with (scenes / "boxes.csv").open("a") as table:
        table.write("0.png,block-1,340,230,380,250\n")
    assert (
        "of 19 things rightly"
        in run("report", finding / "model", scenes / "boxes.csv", "-o", tmp_path / "r.html").stdout
    )
    assert all(
        text in (tmp_path / "r.html").read_text() for text in ("mAP50", "Mistakes in", "Cut-outs", "falsely found")
    )
    photos = shutil.copytree(finding / "photos", tmp_path / "photos")
    shutil.copy(finding / "empty.png", photos / "block-1/bare.png")
    records = run.json("inspect", photos, "--find", "--config", finding / "small.toml")
    assert [Path(record["path"]).name for record in records if record["uncut"]] == ["bare.png"]


def test_what_cannot_find_or_be_cut_says_what_to_do(finding, model, run, tmp_path):
    assert "tck train --find" in run.fails("find", model, finding / "scenes/0.png")
    assert "--find" in run.fails("evaluate", model, finding / "scenes/boxes.csv")
    photos = shutil.copytree(finding / "photos", tmp_path / "photos")
    (photos / "ghost").mkdir()
    shutil.copy(finding / "empty.png", photos / "ghost")
    message = run.fails("train", photos, "--find", "--config", finding / "small.toml", "-o", tmp_path / "m")
    assert "No picture of 'ghost' could be cut out" in message
