"""A model with zones, through each command as a user runs it."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import tck
from tck.media.encode import writing_video
from tck.media.images import read_image
from tools import covers
from tools.blind import blind_frames
from tools.door import CROP, Moment, frame_at

ZONES = ["left", "右"]
CROP_FLAG = ("--crop", ",".join(map(str, CROP)))


def half_open():
    """The left zone is open, and the right one closed."""
    opened, closed = (frame_at(Moment(13, state), np.random.default_rng(0)) for state in (1, 0))
    middle = CROP[0] + CROP[2] // 2
    return np.hstack([opened[:, :middle], closed[:, middle:]])


@pytest.fixture
def own(door, tmp_path):
    return shutil.copytree(door / "model", tmp_path / "model")


def test_labels_given_at_noon_hold_at_every_hour(door, run):
    (result,) = run.json("evaluate", door / "model", door / "test.csv")
    assert (result["count"], result["wrong"]) == (96, 0)
    assert min(entry["right"] for entry in result["per_class"].values()) >= 0.9


def test_a_covered_zone_and_a_blind_frame_are_unknown(door):
    recogniser = tck.load(door / "model")
    left, top, width, height = CROP
    corners = np.array(
        [[left, top], [left + width / 2 - 3, top], [left + width / 2 - 3, top + height], [left, top + height]]
    )
    for seed, kind in enumerate(("black", "dark", "plain", "cloth")):
        states = recogniser.states(covers.covered(Image.fromarray(half_open()), corners, kind, [], seed))
        assert [answer.label for answer in states.values()] == [None, "closed"], kind
    rash = tck.load(door / "model", threshold=0)
    assert not any(
        answer.label for frame in blind_frames([Image.fromarray(half_open())]) for answer in rash.states(frame).values()
    )


def test_predict_and_the_exported_file_answer_for_each_zone(door, run, tmp_path):
    Image.fromarray(half_open()).save(photo := tmp_path / "frame.png")
    file = tck.export(door / "model", tmp_path / "door.onnx")["path"]
    for model in (door / "model", file):
        records = run.json("predict", model, photo)
        assert [(each["zone"], each["label"]) for each in records] == [("left", "open"), ("右", "closed")]
    assert run("predict", file, photo, "--csv").stdout.startswith("path,time,zone,label,confidence")
    assert tck.embed(file, photo).shape[0] == 2
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    facts = session.get_modelmeta().custom_metadata_map
    labels, confidence = session.run(["label", "confidence"], {"image": np.stack([read_image(photo)] * 2)})
    assert json.loads(facts["zones"]) == ZONES
    assert [json.loads(facts["classes"])[label] for label in labels] == ["open", "closed"] * 2
    assert confidence[:2] == pytest.approx([each["confidence"] for each in records], abs=1e-3)
    with pytest.raises(tck.TckError, match="states"):
        tck.load(file)(photo)
    assert "zones of its own" in run.fails("predict", file, photo, "--crop", "0,0,9,9")


@pytest.mark.parametrize("options", [{"int8": True}, {"input_size": "480x270"}])
def test_other_exports_answer_alike(door, tmp_path, options):
    file = tck.export(door / "model", tmp_path / "door.onnx", **options)["path"]
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    assert session.run(["label"], {"image": half_open()[None]})[0].tolist() == [1, 0]


def test_a_video_has_segments_for_each_zone(door, tmp_path):
    with writing_video(video := tmp_path / "door.mp4") as writer:
        for frame in [frame_at(Moment(13), np.random.default_rng(0))] * 18 + [half_open()] * 18:
            writer.write(frame)
    found = tck.predict(door / "model", video, segments=True, annotate=tmp_path / "drawn.mp4")
    assert sorted((each["zone"], each["start"], each["label"]) for each in found) == [
        ("left", 0, "closed"),
        ("left", 1.5, "open"),
        ("右", 0, "closed"),
    ]
    assert [answer.zone for answer in tck.load(door / "model").stream(video, fps=1)] == ZONES * 3


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        (
            "path,zone,label\n{0},left,open\n{0},middle,closed",
            "zones",
            "line 3: there is no zone 'middle', only 'left'",
        ),
        ("path,label\n{0},open\n{1},closed", "zones", "does not say which of the 2 zones"),
        ("path,zone,label\n{0},left,open\n{0},left,closed", "zones", "line 3: labels left of 0001.jpg 'closed'"),
        ("path,zone,label\n{0},left,open\n{0},右,closed", "none", "labels the zones of whole frames. Give --zones"),
        ("path,zone,label\n{0},left,open\n{0},右,closed", "crop", "there is no zone"),
        ("path,label\n{0},open\n{1},closed", "far", "'zone' lies outside the frame, which is 480×270"),
        ("path,label\n{0},open\n{1},closed", "both", "Choose one"),
    ],
)
def test_labels_that_do_not_fit_the_zones_get_one_line(door, run, tmp_path, table, flags, cause):
    frames = (door / "labelled/open/0001.jpg", door / "labelled/closed/0000.jpg")
    (tmp_path / "labels.csv").write_text(table.format(*frames), "utf-8")
    zones = ("--zones", door / "watch.toml")
    flags = {"zones": zones, "none": (), "crop": CROP_FLAG, "far": ("--crop", "900,0,9,9"), "both": zones + CROP_FLAG}[
        flags
    ]
    assert cause in run.fails("train", tmp_path / "labels.csv", *flags, "-o", tmp_path / "model")


def test_a_table_may_be_saved_by_a_spreadsheet(door, tmp_path):
    text = (door / "test.csv").read_text("utf-8-sig").replace("test/", f"{door}/test/").replace(",", ";")
    text = text.replace("path;zone;label", "File;Zone name;State").replace(";left;", "; Left ;")
    (tmp_path / "saved.csv").write_text(text, "utf-8-sig", newline="\r\n")
    assert tck.evaluate(door / "model", tmp_path / "saved.csv") == tck.evaluate(door / "model", door / "test.csv")


def test_inspect_shows_the_zones_and_no_conflict(door, run, tmp_path):
    said = run(
        "inspect", door / "labelled.csv", "--zones", door / "watch.toml", "--sheet", tmp_path / "sheet.png"
    ).stdout
    assert "4  open" in said
    assert "Conflict" not in said
    assert Image.open(tmp_path / "sheet.png").height == 2 * 92
    assert "Give --zones" in run.raw("inspect", door / "labelled.csv").stderr


def test_suggest_offers_the_rare_look_first_and_says_when_labels_are_enough(own, door, run, tmp_path):
    footage = shutil.copytree(door / "unlabelled", tmp_path / "footage")
    painted = frame_at(Moment(13), np.random.default_rng(0))
    painted[80:190, 160:230] = np.random.default_rng(0).integers(0, 256, (11, 7, 3)).repeat(10, 0).repeat(10, 1)
    Image.fromarray(painted).save(footage / "0050-painted.jpg")
    result = run("suggest", own, "--unlabelled", footage, "-n", 3, "-o", tmp_path / "asked")
    assert "ask again" in result.stderr
    rows = list(csv.DictReader((table := tmp_path / "asked/labels.csv").read_text("utf-8-sig").splitlines()))
    assert (Path(rows[0]["source"]).name, rows[0]["zone"]) == ("0050-painted.jpg", "left")
    assert (tmp_path / "asked/marked" / rows[0]["path"]).exists()
    table.write_text(f"path,zone,label\n{rows[0]['path']},left,closed")
    run("add", own, table)
    assert tck.load(own).states(painted)["left"].label == "closed"
    again = run("suggest", own, "--unlabelled", footage, "-n", 3, "-o", tmp_path / "again")
    assert "More labels have stopped changing them" in again.stderr
    assert "painted" not in (tmp_path / "again/labels.csv").read_text("utf-8-sig").splitlines()[1]


def test_a_label_for_another_zone_of_a_frame_keeps_those_that_it_has(own, tmp_path):
    Image.fromarray(half_open()).save(tmp_path / "frame.png")
    for zone, label in zip(ZONES, ("ajar", "shut"), strict=True):
        (tmp_path / "labels.csv").write_text(f"path,zone,label\nframe.png,{zone},{label}", "utf-8")
        classes = tck.add(own, tmp_path / "labels.csv")["classes"]
    assert classes == ["closed", "open", "ajar", "shut"]
    tck.remove(own, "ajar")
    tck.rename(own, "shut", "closed")
    assert [answer.label for answer in tck.load(own).states(half_open()).values()] == ["open", "closed"]


def test_the_report_shows_each_zone_over_time(door, tmp_path):
    assert "works well" in tck.report(door / "model", door / "test.csv", output=tmp_path / "report.html")["verdict"]
    hours = (tmp_path / "report.html").read_text("utf-8").partition('id="hours"')[2].partition("</section>")[0]
    assert "96 frames, from 0000.jpg to 0095.jpg" in hours
    assert (hours.count("<svg"), hours.count("<title>open:")) == (2, 6)
    tck.report(door / "model", video=door / "test/open", output=tmp_path / "new.html")
    page = (tmp_path / "new.html").read_text("utf-8")
    assert ("from picture 1 of open to picture 24 of open" in page, "No label reaches" in page) == (True, False)


def test_a_crop_learns_from_folders_and_a_clip_and_keeps_its_zone_through_retraining(door, run, tmp_path):
    with writing_video(video := tmp_path / "day.mp4") as writer:
        for file in sorted((door / "unlabelled").iterdir()):
            writer.write(read_image(file))
    run("train", door / "labelled", *CROP_FLAG, "-o", model := tmp_path / "model")
    facts = tck.retrain(model, video=video)
    assert (facts["zones"], facts["frames"]) == (["zone"], 96)
    assert (facts["labelled_frames"] > 90, facts["moved"]["worse"]) == (True, [])
    assert tck.evaluate(model, door / "test")["right"] > 0.9
    assert tck.load(model)(door / "labelled/open/0001.jpg").label == "open"
