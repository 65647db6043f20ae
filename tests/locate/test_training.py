"""Training a finder: the default one, with its downloads; and from drawn boxes, with a stop on the way."""

import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import tck
from tck.data.runs import positions
from tck.heads.head import STRANGENESS_UNIT
from tck.locate.boxes import overlaps
from tck.model.model import load_model
from tck.project.project import Project
from tck.rendered import tabletop


@pytest.fixture(scope="module")
def pretrained(weights, teacher, once, run):
    def train(root):
        for number in (1, 2):
            tabletop.photograph_alone(root / f"photos/block-{number}", number, 6)
        Image.fromarray(tabletop.scene([])[0]).save(root / "empty.png")
        tabletop.photograph_together(root / "unlabelled", [1, 2], scenes=4, each=2)
        (root / "short.toml").write_text("size = 64\nfinder = {steps = 160, rounds = 1}")
        sources = (root / "photos", "--empty", root / "empty.png", "--unlabelled", root / "unlabelled")
        run("train", *sources, "--find", "--config", root / "short.toml", "-o", root / "model")

    return once("pretrained-finder", train)


def in_another_room(number, length):
    """A block whose longer side is `length`, on a backdrop that training never saw; and its box."""
    image, ((left, top, right, bottom),) = tabletop.scene([(number, 60, 100, 80)])
    mask = (image != tabletop.scene([])[0]).any(axis=2).view(np.uint8)
    scale = length / max(right - left, bottom - top)
    thing = cv2.resize(np.dstack([image, 255 * mask])[top:bottom, left:right], None, fx=scale, fy=scale)
    colours = np.random.default_rng(0).integers(120, 220, (4, 6, 3), np.uint8)
    room = Image.fromarray(cv2.resize(colours, (640, 360)))
    room.paste(Image.fromarray(thing), (200, 30), Image.fromarray(thing))
    return room, np.array([[200, 30, 200 + thing.shape[1], 30 + thing.shape[0]]])


# The right bound is 0.5 at every size. This finder has a tenth of the usual steps, so that CI stays short, and then
# each edge is 2 or 3 pixels out, which alone takes a box of 24 pixels below that.
@pytest.mark.parametrize(("length", "overlap"), [(24, 0.33), (90, 0.5), (300, 0.5)])
def test_the_default_finder_finds_a_thing_at_any_size_in_another_room(pretrained, length, overlap):
    picture, box = in_another_room(2, length)
    best = max(tck.load(pretrained / "model", threshold=0).find(picture), key=lambda thing: thing.confidence)
    assert best.label == "block-2"
    assert overlaps(np.array([best.box]), box)[0, 0] > overlap


def test_the_unlabelled_scenes_get_pseudo_labels_of_the_right_classes(pretrained):
    model = load_model(pretrained / "model")
    labelled = np.flatnonzero(model.examples.reached >= 0)
    shown = [(model.examples.source[row], model.examples.reached[row]) for row in labelled]
    assert len(shown) == len(set(shown)) >= 5  # each of four scenes has one of each class
    assert (model.collection.given[model.examples.origin[labelled]] < 0).all()  # only the user gives labels there
    assert tck.evaluate(pretrained / "model", pretrained / "unlabelled/boxes.csv")["map50"] > 0.9


def test_what_is_shown_as_not_the_users_comes_out_unknown(pretrained, run, tmp_path):
    model = shutil.copytree(pretrained / "model", tmp_path / "model")
    tabletop.photograph_alone(tmp_path / "other", 5, 6)
    scene = tabletop.scene([(5, 20, 40, 30), (1, 70, 200, 120)])[0]

    def confidences():
        plainest = tck.load(model, threshold=0).find(scene)[:2]
        return [thing.confidence for thing in sorted(plainest, key=lambda thing: thing.box[0])]

    stranger_before, _ = confidences()
    run("add", model, "--other", tmp_path / "other")
    stranger, own = confidences()
    assert stranger < stranger_before / 4
    assert own > 0.5


def test_it_learns_from_drawn_boxes_and_carries_on_after_a_stop(tmp_path):
    tabletop.photograph_together(tmp_path / "drawn", [1, 2], scenes=6, each=4)
    config = tck.Config.load(
        find=True, size=32, steps=110, network={"kind": "convnet", "width": 8}, finder={"side": 384}
    )
    steps = []

    def stop_after_the_checkpoint(stage, done, total, note):
        if stage == "Learning to find":
            steps.append(done)
            if len(steps) == 2:
                raise KeyboardInterrupt

    def train(resume):
        options = {"output": tmp_path / "model", "config": config, "progress": stop_after_the_checkpoint}
        tck.train(tmp_path / "drawn/boxes.csv", resume=resume, **options)

    with pytest.raises(KeyboardInterrupt):
        train(resume=False)
    train(resume=True)
    assert steps == [10, 20, *range(20, 111, 10)]
    assert not list(tmp_path.glob("*checkpoint*"))
    scene, boxes = tabletop.scene([(1, 100, 30, 40), (2, 200, 220, 150)])
    found = sorted(tck.load(tmp_path / "model", threshold=0).find(scene)[:2], key=lambda thing: thing.label)
    assert overlaps(np.array([thing.box for thing in found]), np.array(boxes)).diagonal().min() > 0.5


def with_comb(scene, left, top, degrees):
    """A thing that is shaped like no block, and its box."""
    comb = np.zeros((44, 130, 4), np.uint8)
    comb[:14] = (30, 150, 160, 255)
    comb[:, np.arange(130) % 13 < 8] = (235, 235, 240, 255)
    thing = Image.fromarray(comb).rotate(degrees, expand=True)
    picture = Image.fromarray(scene)
    picture.paste(thing, (left, top), thing)
    return picture, np.array([[left, top, left + thing.width, top + thing.height]])


def test_a_new_shape_and_a_look_alike_are_added_without_tensorflow_after_a_removal(pretrained, run, tmp_path):
    model = shutil.copytree(pretrained / "model", tmp_path / "model")
    tck.remove(model, "block-2")
    before = load_model(model).gallery
    tabletop.photograph_alone(tmp_path / "new/block-3", 3, 6)
    (tmp_path / "new/comb").mkdir()
    for at in range(6):
        with_comb(tabletop.scene([])[0], 20 + 35 * at, 100 - 15 * at, 30 * at)[0].save(tmp_path / f"new/comb/{at}.png")
    script = "import sys, tck; tck.add(*sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    Project(model).set_threshold(0.7)
    said = subprocess.check_output([sys.executable, "-c", script, model, tmp_path / "new"], stderr=subprocess.STDOUT)
    assert b"The threshold that you set is kept" in said

    blocks, boxes = tabletop.scene([(1, 20, 10, 10), (3, 100, 290, 10)])
    scene, comb = with_comb(blocks, 120, 140, 10)
    for recogniser in (tck.load(model), tck.load(tck.export(model)["path"])):
        found = sorted((thing for thing in recogniser.find(scene) if thing.label), key=lambda thing: thing.label)
        assert [thing.label for thing in found] == ["block-1", "block-3", "comb"]
        assert overlaps(np.array([thing.box for thing in found]), np.vstack([boxes, comb])).diagonal().min() > 0.5
    changed = load_model(model)
    gallery = changed.gallery
    is_gone = gallery.examples.is_stand_in
    assert 0 < is_gone.sum() == before.examples.is_copy.sum()
    assert (
        gallery.vectors[is_gone] == before.vectors[positions(gallery.examples.key[is_gone], before.examples.key)]
    ).all()
    rows = np.flatnonzero(~is_gone)[::20]
    assert changed.embedder("cpu").embed(gallery.examples.images(rows)) == pytest.approx(
        gallery.vectors[rows], abs=1e-3
    )
    assert "no SavedModel" in run.fails("export", model, "--saved-model", "-o", tmp_path / "s")
    assert changed.head.blind == pytest.approx(changed.embedder("cpu").embed_blind(), abs=1e-3)


def test_the_network_finds_a_picture_as_strange_as_the_fit_did(pretrained):
    model = load_model(pretrained / "model")
    rows = model.gallery.entries[:20]
    strangeness = model.embedder("cpu").embed(model.examples.images(rows))[:, -1] / STRANGENESS_UNIT
    assert strangeness == pytest.approx(model.gallery.vectors[rows, -1] / STRANGENESS_UNIT, abs=0.03)
    assert strangeness.std() > 0.05


def test_no_threshold_finds_a_thing_in_a_blank_frame(pretrained):
    finder = tck.load(pretrained / "model", threshold=0)
    for grey in (0, 10, 180, 255):
        frame = np.random.default_rng(0).normal(grey, 3, (240, 320, 3)).clip(0, 255).astype(np.uint8)
        assert not any(thing.label for thing in finder.find(frame))
