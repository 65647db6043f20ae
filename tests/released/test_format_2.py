"""Models and a studio workspace saved by e1e0c91 open whole, give their old answers, and can be changed."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

import tck
from tck.data.marks import Role
from tck.model.folder import FORMAT_VERSION
from tck.model.model import load_model
from tck.studio.actions import labels, undoing
from tck.studio.app import Studio
from tck.studio.screens import label, review

FORMAT_2 = Path(__file__).parent / "format-2"
ASK = {"naming": tck.predict, "finding": tck.find}


def recorded(name):
    return json.loads((FORMAT_2 / f"{name}.json").read_text())


def copy_of(name, tmp_path):
    return shutil.copytree(FORMAT_2 / name, tmp_path / name)


def assert_answers(ask, model, expected):
    found = ask(model, [FORMAT_2 / record["path"] for record in expected])
    for ours, theirs in zip(found, expected, strict=True):
        for new, old in zip(ours.get("objects", [ours]), theirs.get("objects", [theirs]), strict=True):
            assert new["label"] == old["label"]
            assert new["confidence"] == pytest.approx(old["confidence"], abs=5e-3)
            assert new.get("box", []) == pytest.approx(old.get("box", []), abs=0.2)


def best_classes(ask, model):
    """With no threshold, which an edit may move."""
    records = ask(model, [FORMAT_2 / "scenes", FORMAT_2 / "pictures"], threshold=0)
    return [[thing["label"] for thing in record.get("objects", [record])] for record in records]


@pytest.mark.parametrize("kind", ASK)
def test_each_state_of_its_history_gives_its_old_answers(kind, tmp_path):
    model = copy_of(kind, tmp_path)
    # A finder's pasted copies were counted as frames, and each box of a scene as a photo.
    same = ["classes", "gallery", "threshold", *(["photos", "frames", "labelled_frames"] if kind == "naming" else [])]
    for state in recorded(kind):
        facts = tck.info(model)
        assert facts["format_version"] == 2
        assert [facts[key] for key in same] == [state[key] for key in same]
        assert [entry["action"] for entry in facts["history"]] == state["history"]
        assert_answers(ASK[kind], model, state["answers"])
        if state["history"]:
            tck.undo(model)


@pytest.mark.parametrize("kind", ASK)
def test_reading_changes_nothing_and_a_change_can_be_undone(kind, snapshot, tmp_path):
    model = copy_of(kind, tmp_path)
    assert Path(tck.export(model, tmp_path / "m.onnx")["path"]).is_file()
    tck.report(model, output=tmp_path / "report.html")
    assert ('id="cuts"' in (tmp_path / "report.html").read_text()) == (kind == "finding")
    assert snapshot(model) == snapshot(FORMAT_2 / kind)
    before = [picture.packed() for picture in load_model(model).examples.picture]
    best = best_classes(ASK[kind], model)

    tck.rename(model, "two", "2")
    assert tck.rename(model, "2", "two")["format_version"] == FORMAT_VERSION
    assert [picture.packed() for picture in load_model(model).examples.picture] == before
    assert not (model / "scenery.npz").exists()
    assert best_classes(ASK[kind], model) == best
    tck.undo(model)
    tck.undo(model)
    now, then = (snapshot(folder) for folder in (model, FORMAT_2 / kind))
    assert json.loads(now.pop("manifest.json")) == json.loads(then.pop("manifest.json")) | {"undone": ANY}
    assert now == then


def test_a_finders_pictures_get_their_roles():
    model = load_model(FORMAT_2 / "finding")
    collection = model.collection
    (scene,) = collection.rows_of(Role.SCENE)
    assert [mark.label for mark in collection.marks[scene]] == ["block-1", "block-3", "two"]
    assert len(collection.rows_of(Role.EMPTY)) == 2
    cut_outs = [collection.names[row] for row in collection.rows_of(Role.REGION) if collection.picture[row].mask_length]
    assert cut_outs == [("block-1",)] * 3 + [("two",)] * 3
    assert tck.info(FORMAT_2 / "finding")["other_pictures"] == 0  # what it followed has no label, but was not refused
    examples = model.examples
    assert examples.is_copy.sum() == 2 * 39 + 3 * 43  # a box also had three shifted copies
    assert np.isnan(examples.time[examples.is_copy]).all()
    assert not set(examples.key[examples.is_copy]) & set(collection.key)
    assert examples.carried_over(collection, collection).names == examples.names


@pytest.mark.parametrize("kind", ASK)
def test_it_retrains_on_what_it_holds_and_a_finder_says_what_that_is(kind, run, tmp_path):
    model = copy_of(kind, tmp_path)
    before = load_model(model).collection
    result = run("retrain", model, "--steps", 3)
    assert ("learns from the cut-outs" in result.stderr) == (kind == "finding")
    assert load_model(model).collection.holds_the_same(before)
    assert load_model(model).config["framing"] != "box"  # the finder's regions are squares, with no box to crop to
    tck.undo(model)
    assert_answers(ASK[kind], model, recorded(kind)[0]["answers"])


@pytest.mark.parametrize("keeps_dates", [True, False])
def test_a_workspace_shows_what_it_showed_and_undoes_what_it_did(keeps_dates, tmp_path):
    root = copy_of("workspace", tmp_path)
    # That studio knew a file by its name, size and date, and a checkout does not keep dates.
    for _, tokens in json.loads((root / ".studio/taken.json").read_text()) if keeps_dates else ():
        for name, size, date in map(str.split, tokens):
            for file in root.rglob(name):
                if file.stat().st_size == int(size):
                    os.utime(file, ns=(int(date), int(date)))
    studio = Studio(root)
    workspace = studio.workspace
    shown = recorded("workspace")
    state = studio.state()
    assert [{key: each[key] for key in shown["classes"][0]} for each in state["classes"]] == shown["classes"]
    assert (state["undo"]["action"], state["footage"]["clips"], state["footage"]["new"]) == (shown["undo"], 1, 0)
    tracks = label.tracks(workspace)["tracks"]
    for track, old in zip(tracks, shown["tracks"]["tracks"], strict=True):
        assert track == pytest.approx(old)
    assert shown["verdict"].endswith("it names 100.0% of 2 test images rightly.")
    assert review.review(workspace)["verdict"].endswith("2 of 2 things rightly (95% interval: 34% to 100% right).")
    assert_answers(tck.predict, root / "model", shown["answers"])

    labels.label(workspace, tracks[0]["track"], "three")
    for _ in range(3):
        undoing.undo(workspace)
    assert tck.info(root / "model")["classes"] == ["block-1", "block-2", "block-3"]
    assert [(each["photos"], each["new"]) for each in studio.state()["classes"]] == [(2, 0), (2, 0), (2, 0), (1, 1)]
    assert [each["name"] for each in review.review(workspace)["tests"]] == ["block-1", "block-2"]
    assert studio.state()["undo"] is None
