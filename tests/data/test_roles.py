"""Roles and marks through edits, and examples that follow them."""

import dataclasses

import numpy as np
import pytest
from PIL import Image

import tck
from tck.base.progress import silent
from tck.data.collection import Collection, of_pictures
from tck.data.examples import Examples, Made
from tck.data.gather import gather
from tck.data.inputs import Inputs, Item
from tck.data.keeping import RUN
from tck.data.marks import Mark, Role
from tck.data.pictures import Picture
from tck.data.runs import runs
from tck.formats.resolve import file_of
from tck.locate.finder import KEEPING
from tck.model.model import load_model
from tck.rendered.turntable import photograph

LEFT = (0.0, 0.0, 0.5, 1.0)
RIGHT = (0.5, 0.0, 1.0, 1.0)


def noise(seed):
    return Picture.of(np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8))


def given(*rows):
    """Each row is a key, a role, labels and marks."""
    keys, roles, names, marks = map(list, zip(*rows, strict=True))
    return of_pictures([*map(noise, keys)], keys, names, role=roles, marks=marks)


@pytest.fixture
def mixed():
    return given(
        (10, Role.THING, ("nut",), ()),
        (20, Role.SCENE, (), (Mark("nut", LEFT), Mark("bolt", RIGHT))),
        (30, Role.SCENE, (), (Mark("nut", LEFT),)),
        (40, Role.TEST, (), (Mark("nut"),)),
        (50, Role.TEST, (), (Mark("untaught"),)),
        (60, Role.OTHER, ("ignored",), ()),
        (70, Role.EMPTY, (), ()),
        (80, Role.UNLABELLED, (), ()),
    )


def test_only_things_and_scenes_make_classes_and_only_single_things_are_shown_whole(mixed):
    assert mixed.classes == ("nut", "bolt")
    assert Examples.whole(mixed).key.tolist() == [10, 60, 80]
    assert Examples.whole(mixed).is_other.tolist() == [False, True, False]


def test_a_rename_reaches_boxes_and_tests(mixed):
    renamed = mixed.renamed("nut", "hex")
    assert renamed.classes == ("hex", "bolt")
    assert [mark.label for marks in renamed.marks for mark in marks] == ["hex", "bolt", "hex", "hex", "untaught"]


def test_removing_a_class_takes_its_pictures_and_leaves_a_shared_scene(mixed):
    left = mixed.without(["nut"])
    assert left.key.tolist() == [20, 50, 60, 70, 80]
    assert left.marks[0] == (Mark(None, LEFT), Mark("bolt", RIGHT))


def test_a_photo_given_again_takes_its_new_mark_and_a_test_stays_apart(mixed):
    pointed = mixed.merged(given((10, Role.THING, ("nut",), (Mark(point=(0.2, 0.3)),))))
    boxed = pointed.merged(given((10, Role.THING, ("nut",), (Mark(box=LEFT),))))
    assert len(boxed) == len(mixed)
    assert boxed.merged(mixed).marks[0] == (Mark(box=LEFT),)
    assert not boxed.holds_the_same(pointed)
    assert mixed.with_changes(pointed, boxed).marks[0] == (Mark(box=LEFT),)
    labelled = mixed.merged(given((40, Role.THING, ("nut",), ()), (80, Role.THING, ("bolt",), ())))
    assert labelled.key[labelled.rows_of(Role.THING)].tolist() == [10, 80, 40]
    assert len(labelled.rows_of(Role.TEST)) == 2


def test_examples_follow_their_origins(mixed):
    tracks = [
        [Made(noise(1), 0), Made(noise(2), 0, is_copy=True)],
        [Made(noise(3), 1, mark=0)],
        [Made(noise(4), 1, mark=1)],
    ]
    examples = Examples.made(mixed, tracks)
    assert examples.names == [("nut",), ("nut",), ("nut",), ("bolt",)]
    assert [len(track) for track in runs(examples.track)] == [2, 1, 1]
    assert not examples.is_filmed.any()
    left = examples.carried_over(mixed, mixed.without(["nut"]))
    assert left.names == [("bolt",)]
    assert left.origin.tolist() == [0]
    remarked = mixed.with_marks(0, (Mark(box=LEFT),))
    assert examples.carried_over(mixed, remarked).origin.tolist() == [1, 1]


def test_a_point_is_kept_in_shares_of_a_photo_that_is_made_smaller(tmp_path):
    Image.new("RGB", (2000, 1000)).save(tmp_path / "a.png")
    collection = gather(Inputs([file_of(Item(tmp_path / "a.png", ("a",), point=(500, 750)))]), KEEPING, silent)
    shape = collection.picture[0].image().shape
    assert shape == (384, 768, 3)
    assert collection.marks[0][0].point_in(shape).tolist() == [192, 288]


def test_a_finders_long_footage_is_thinned_by_whole_runs():
    count = 10 * KEEPING.most_unlabelled
    frames = Collection.of([()] * count, picture=noise(0), key=np.arange(count), clip=0, shot=0)
    kept = KEEPING.bounded(frames).key
    assert [len(run) for run in runs(kept - np.arange(len(kept)))] == [RUN] * (KEEPING.most_unlabelled // RUN)
    assert kept[-1] > 0.95 * count
    labelled = dataclasses.replace(frames, role=np.full(count, Role.REGION))
    assert len(KEEPING.bounded(labelled)) == count


def test_loose_photos_and_clips_are_learned_from_without_labels(files, run, tmp_path):
    photograph(tmp_path / "loose", 2, [3, 6, 9])
    sources = ("--unlabelled", tmp_path / "loose", "--unlabelled", files / "video.mp4")
    (tmp_path / "tiny.toml").write_text("size = 32\nsteps = 20\nnetwork = {kind = 'convnet', width = 4}")
    run("train", files / "photos", *sources, "--config", tmp_path / "tiny.toml", "-o", tmp_path / "model")
    facts = tck.info(tmp_path / "model")
    assert [facts[key] for key in ("photos", "unlabelled_photos", "frames")] == [4, 3, 144]
    model = load_model(tmp_path / "model")
    assert model.examples.picture.tolist() == model.collection.picture.tolist()
    loose = model.collection.has_role(Role.UNLABELLED) & ~model.collection.is_frame
    assert len(set(model.collection.track[loose])) == 3
    assert "no such file" in run.fails("retrain", tmp_path / "model", "--unlabelled", tmp_path / "missing")
