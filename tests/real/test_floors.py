"""What the default network and finder reach on small parts of the real development sets.

A run repeats only on the same machine, so each floor lies a few pictures below what was measured.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

import tck

BOARDS = 6  # photos of each


def linked(folder, paths):
    folder.mkdir(parents=True)
    for path in paths:
        (folder / path.name).symlink_to(path)
    return folder


def test_one_photo_and_unlabelled_video_name_fruit(data, weights, tmp_path):
    root = data / "field/fruit"
    names = sorted(folder.name for folder in (root / "labelled").iterdir())[::4]
    with (root / "clips.csv").open() as table:
        clips = {Path(row["path"]).name: row["label"] for row in csv.DictReader(table)}
    photos = linked(tmp_path / "photos", [root / "labelled" / name for name in names])
    video = linked(tmp_path / "video", [root / "video" / clip for clip, name in clips.items() if name in names])
    facts = tck.train(photos, video=video, output=tmp_path / "model")
    assert facts["labelled_frames"] > 0.9 * facts["frames"]
    result = tck.evaluate(tck.export(tmp_path / "model")["path"], root / "dev")
    assert result["count"] == 120
    assert result["right"] >= 0.85
    assert result["wrong"] <= 0.04
    assert result["unknown_accepted"] <= 0.42 * result["unknown_count"]  # many are another kind of a taught fruit


@pytest.fixture(scope="module")
def boards(data, weights, teacher, once):
    """A finder of all the circuit boards but the last, trained for a quarter of the usual steps."""

    def train(folder):
        *first, last = sorted((data / "scenes/boards/labelled").iterdir())
        for place, classes in (("first", first), ("last", [last])):
            for source in classes:
                linked(folder / place / source.name, sorted(source.iterdir())[:BOARDS])
        tck.train(folder / "first", find=True, output=folder / "model", config=tck.Config.load(finder={"steps": 400}))

    return once("boards", train)


@pytest.fixture(scope="module")
def evaluations(boards, data, once):
    """Of the exported finder, and of the model once the last board is added."""

    def evaluate(folder):
        scenes = data / "scenes/boards/dev/boxes.csv"
        model = shutil.copytree(boards / "model", folder / "model")
        before = tck.evaluate(tck.export(model)["path"], scenes)
        tck.add(model, boards / "last")
        (folder / "both.json").write_text(json.dumps([before, tck.evaluate(model, scenes)]))

    return json.loads((once("boards-evaluated", evaluate) / "both.json").read_text())


def test_boards_are_found_by_the_exported_file_and_one_more_is_added_without_training(evaluations):
    before, after = evaluations
    assert before["map50"] >= 0.72
    assert before["right"] >= 0.6
    assert before["wrong"] <= 0.06
    assert len(after["per_class"]) == len(before["per_class"]) + 1
    assert after["map50"] >= 0.66


def test_most_boards_of_the_added_class_get_a_box_and_the_right_guess(evaluations):
    before, after = evaluations
    (added,) = after["per_class"].keys() - before["per_class"].keys()
    assert after["per_class"][added]["accuracy"] >= 0.7


def test_ten_labels_of_one_frame_tell_a_car_parks_spaces_by_day_and_night(data, weights, tmp_path):
    root = data / "states/lot"
    tck.train(root / "labelled.csv", zones=root / "watch.toml", unlabelled=root / "unlabelled", output=tmp_path / "lot")
    result = tck.evaluate(tmp_path / "lot", root / "dev.csv")
    assert result["right"] >= 0.9
    assert result["wrong"] <= 0.02
