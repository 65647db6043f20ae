"""`suggest` for a model that finds."""

import csv
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import tck
from tck.labels.suggest_scenes import Glimpse, scenes_to_label
from tck.locate.boxes import overlaps
from tck.rendered import tabletop


def glimpse(grey, doubts, kinds):
    return Glimpse(np.full(12, grey, np.int16), np.array(doubts), np.eye(3)[kinds])


def test_doubt_comes_first_but_not_the_same_doubt_twice_nor_a_picture_that_has_its_answer():
    glimpses = [
        glimpse(0, [0.01], [0]),
        glimpse(50, [0.9], [1]),
        glimpse(70, [0.8], [1]),  # the thing of the one before
        glimpse(150, [0.5], [2]),
        glimpse(52, [0.85], [0]),  # a near copy
        glimpse(250, [1.0], [0]),
    ]
    assert list(scenes_to_label(glimpses, [glimpses[5].look])) == [1, 3, 0, 2]


def test_the_picture_with_a_stranger_is_asked_about_and_its_answer_is_taken(finding, run, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    photos = tmp_path / "place"
    tabletop.photograph_together(photos, [1, 2, 3], scenes=3, each=1)
    image, boxes = tabletop.scene([(7, 45, 40, 30), (7, 135, 200, 120)])
    Image.fromarray(image).save(photos / "stranger.png")
    (photos / "broken.jpg").write_bytes(b"no picture")
    (record,) = run.json("suggest", model, "--unlabelled", photos, "-n", 1, "-o", tmp_path / "todo")
    assert (Path(record["path"]).name, record["time"]) == ("stranger.png", None)
    assert (tmp_path / "todo/marked" / Path(record["image"]).name).exists()
    assert "has a box but no label" in run.fails("add", model, tmp_path / "todo")

    table = tmp_path / "todo/boxes.csv"
    header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    guessed = np.array([row[4:8] for row in rows], float)
    answers = [[rows[at][0], "seven", *rows[at][2:]] for at in overlaps(np.array(boxes), guessed).argmax(axis=1)]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([header, *answers])
    run("add", model, tmp_path / "todo")
    assert [thing["label"] for thing in tck.find(model, image, threshold=0.3)[0]["objects"]].count("seven") == 2
    again = tck.suggest(model, unlabelled=photos, n=9, output=tmp_path / "again")
    assert sorted(Path(record["path"]).name for record in again) == ["0.png", "1.png", "2.png"]


def test_frames_come_from_video_and_one_with_no_find_is_not_taken_for_empty_unread(finding, run, tmp_path):
    records = tck.suggest(finding / "model", video=finding / "belt.mp4", n=3, output=tmp_path / "frames")
    assert len({record["time"] for record in records}) == 3
    assert all(Image.open(record["image"]).size == (tabletop.WIDTH, tabletop.HEIGHT) for record in records)

    Image.new("RGB", (200, 100), "grey").save(tmp_path / "wall.png")
    run("suggest", finding / "model", "--unlabelled", tmp_path / "wall.png", "-o", tmp_path / "todo")
    assert "line 2" in run.fails("inspect", tmp_path / "todo", "--find")
    assert "--video" in run.fails("suggest", finding / "model", "-o", tmp_path / "none")
