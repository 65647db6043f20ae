"""Things that are not the user's: `--other`, and "not one of mine"."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tck
from tck.data.examples import Examples, Made
from tck.media.images import read_image
from tck.model.model import load_model
from tck.project.corrections import correct, label_track, refuse_track
from tck.project.project import Project

SCRIPTS = Path(__file__).parents[2] / "exports"


@pytest.fixture(scope="module")
def lookalikes(files, tmp_path_factory):
    """The first block with a label stuck on it: half to show, and half to try."""
    root = tmp_path_factory.mktemp("lookalikes")
    for at, path in enumerate(sorted((files / "test/plain").iterdir())):
        image = read_image(path).copy()
        side = len(image)
        image[side * 7 // 16 : side * 9 // 16, side * 7 // 16 : side * 9 // 16] = 255
        (root / ("shown", "tried")[at % 2]).mkdir(exist_ok=True)
        Image.fromarray(image).save(root / ("shown", "tried")[at % 2] / f"{at}.png")
    return root


def labels(model, folder):
    return [record["label"] for record in tck.predict(model, folder, threshold=0.3)]


def test_added_others_come_out_unknown_everywhere_and_undo_takes_them_back(run, own_model, files, lookalikes, tmp_path):
    shown = lookalikes / "shown"
    assert "plain" in labels(own_model, shown)
    assert "6 pictures of other things" in run("add", own_model, "--other", shown).stdout
    assert labels(own_model, shown) == [None] * 6
    assert labels(own_model, files / "photos/plain") == ["plain"]

    images = sorted(map(str, [*lookalikes.glob("*/*"), *(files / "test/plain").iterdir()]))
    expected = [record["confidence"] for record in tck.predict(own_model, images)]
    for script, only in (("classify_images.py", False), ("classify_kdtree.py", True)):
        file = tck.export(own_model, tmp_path / f"{only}.onnx", embedder_only=only)["path"]
        lines = subprocess.check_output([sys.executable, SCRIPTS / script, file, *images], text=True).splitlines()
        assert [json.loads(line)["confidence"] for line in lines] == pytest.approx(expected, abs=2e-3)

    run("rename", own_model, "plain", "first")
    assert labels(own_model, shown) == [None] * 6
    run("undo", own_model)
    run("undo", own_model)
    assert "plain" in labels(own_model, shown)


def test_training_keeps_others_unlabelled_and_retraining_keeps_them(run, weights, files, lookalikes, tmp_path):
    model = tmp_path / "model"
    sources = (files / "photos", "--video", files / "video.mp4", "--other", lookalikes / "shown")
    run("train", *sources, "--size", 64, "--steps", 10, "-o", model)
    run("retrain", model, "--other", files / "new", "--steps", 10)
    examples = load_model(model).examples
    assert examples.is_other.sum() == 12
    assert (examples.labels[examples.is_other] == -1).all()
    assert labels(model, lookalikes / "tried").count(None) >= 5
    assert tck.evaluate(model, files / "test")["accuracy"] > 0.9


def test_a_picture_cannot_be_both_but_a_later_label_wins(run, own_model, files, lookalikes, tmp_path):
    assert "is labelled 'plain' too" in run.fails("add", own_model, "--other", files / "photos/plain").splitlines()[0]
    assert "nothing to add" in run.fails("add", own_model)
    tck.add(own_model, other=lookalikes / "shown")
    shutil.copytree(lookalikes / "shown", tmp_path / "more/stickered")
    assert tck.add(own_model, tmp_path / "more")["other_pictures"] == 0


def test_one_answer_or_track_is_refused_and_can_be_labelled_again(own_model, files):
    photo = sorted((files / "test/plain").iterdir())[3]
    assert labels(own_model, photo) == ["plain"]
    changed(own_model, correct, read_image(photo), None, "camera")
    assert labels(own_model, photo) == [None]

    examples = load_model(own_model).examples
    track = int(examples.track[examples.is_filmed][-1])
    refused = changed(own_model, refuse_track, track)
    inside = refused.examples.track == track
    assert inside.any()
    assert refused.examples.is_other[inside].all()
    assert (refused.head.vote(refused.gallery.vectors[inside]).confidence < 0.5).all()
    assert changed(own_model, label_track, track, "plain").examples.is_other.sum() == 1


def test_a_finders_box_is_refused(finding, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    image = read_image(sorted((finding / "scenes").rglob("*.png"))[0])
    first = tck.load(model, threshold=0.3).find(image)[0]
    assert first.label
    changed(model, correct, image, None, "camera", first.box)
    assert tck.load(model, threshold=0.3).find(image)[0].label is None


def test_backdrop_from_a_labelled_photo_has_no_label_through_edits(collection_of):
    collection = collection_of(["a", "b"])
    thing, other_thing = (Made(collection.picture[row], row) for row in (0, 1))
    examples = Examples.made(collection, [[thing], [Made(collection.picture[1], 0, is_other=True)], [other_thing]])
    assert len(set(examples.track)) == 3
    renamed = examples.carried_over(collection, collection.renamed("a", "c")).with_reach(np.zeros(3, int))
    assert renamed.labels[:, 0].tolist() == [0, -1, 1]
    assert renamed.is_other.tolist() == [False, True, False]


def changed(model, correction, *arguments):
    return Project(model).change("correct", lambda old: correction(old, *arguments))
