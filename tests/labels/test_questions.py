"""Which pictures `suggest`, `improve` and the studio ask about."""

import csv
import dataclasses
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import tck
from tck.base.neighbours import unit
from tck.data.pictures import Picture
from tck.labels.questions import most_telling
from tck.locate.boxes import overlaps
from tck.rendered import tabletop

AXES = np.eye(12)


def arc(start, end, count):
    """A thing whose look drifts from one axis to another as it turns."""
    return unit(np.linspace(AXES[start], AXES[end], count))


def asked(table, vectors, doubt, answered=()):
    return list(most_telling(table, np.arange(len(table)), vectors, np.broadcast_to(doubt, len(table)), answered))


def with_images(table, images):
    return dataclasses.replace(table, picture=np.array([*map(Picture.of, images)], object))


def test_doubt_comes_first_but_not_the_same_doubt_twice_nor_a_picture_that_has_its_answer(collection_of):
    greys = [np.full((8, 8, 3), grey, np.uint8) for grey in (0, 50, 70, 150, 52, 250)]  # the fifth is a near copy
    photos = with_images(collection_of("abcdef"), greys)
    assert asked(photos, AXES[[0, 1, 1, 2, 0, 3]], [0.01, 0.9, 0.8, 0.5, 0.85, 1], [greys[5]]) == [1, 3, 0, 2]


def test_each_doubtful_track_is_asked_about_once_before_any_twice_and_by_a_sharp_frame(collection_of):
    footage = collection_of([], [20, 200, 6], clips=[0, 1, 2])
    images = [cv2.blur(image, (3, 3)) if row % 3 else image for row, image in enumerate(footage.images())]
    vectors = np.vstack([arc(0, 1, 20), arc(2, 3, 200), arc(4, 5, 6)])
    rows = asked(with_images(footage, images), vectors, np.where(footage.shot == 0, 0.02, 1))
    assert footage.shot[rows[:2]].tolist() == [1, 2]
    assert all(row % 3 == 0 for row in rows[:6])


def test_a_thing_behind_a_missed_cut_is_asked_about_before_more_of_a_known_one(collection_of):
    vectors = np.vstack([arc(0, 1, 30), arc(2, 3, 30), *[arc(4, 5, 30)] * 3])
    rows = asked(collection_of([], [60, 30, 30, 30]), vectors, 1.0)
    assert {min(row // 30, 2) for row in rows[:3]} == {0, 1, 2}
    assert sorted(rows) == list(range(150))


@pytest.mark.parametrize(
    ("clips", "kinds", "doubts", "order"),
    [
        ([0, 1, 2, 3], [0, 1, 1, 2], [0.05, 0.85, 0.8, 0.6], [1, 3, 0]),  # two tracks of one thing
        ([0, 0, 1], [0, 1, 2], [0.9, 0.8, 0.4], [0, 2, 1]),  # two pieces of a short clip
    ],
)
def test_one_thing_is_not_asked_about_twice_first(collection_of, clips, kinds, doubts, order):
    rows = asked(collection_of([], [4] * len(clips), clips=clips), AXES[np.repeat(kinds, 4)], np.repeat(doubts, 4))
    assert [row // 4 for row in rows[:3]] == order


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
