"""Cutting, pasting and tracking, against what was rendered."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from tck.base.progress import silent
from tck.data.inputs import Item
from tck.data.pictures import Picture
from tck.formats.boxes import read_boxes
from tck.formats.resolve import resolve_inputs
from tck.locate.boxes import box_of, overlaps
from tck.locate.cutting import CUT_OFF, SIDE, View, cut_out
from tck.locate.material import material_of
from tck.locate.originals import gather_originals
from tck.locate.scenery import Scene
from tck.locate.stage import Stage
from tck.media.images import read_image
from tck.rendered import tabletop


def sides(box):
    return np.subtract(box[2:], box[:2])


@pytest.mark.parametrize("evidence", ["similar photos", "an empty scene", "motion", "contrast"])
def test_a_cut_out_has_the_things_own_size(evidence):
    rng, views, drawn = np.random.default_rng(0), [], []
    for at in range(1 if evidence == "an empty scene" else 6):
        image, (box,) = tabletop.scene([(1 if evidence == "motion" else at + 1, 40 * at, 30 + 50 * at, 60 + 15 * at)])
        if evidence == "contrast":  # each on a surface of its own
            bare = (image == tabletop.scene([])[0]).all(axis=2)
            image[bare] = rng.normal(rng.permutation([10, 25 + 9 * at, 60]) + 8 * at, 2, (bare.sum(), 3))
        views.append(
            View.of(Item(Path("clip" if evidence == "motion" else str(at)), (str(evidence != "motion" and at),)), image)
        )
        drawn.append(sides(box) * SIDE / tabletop.WIDTH)
    empties = [View.of(views[0].item, tabletop.scene([])[0]).picture] if evidence == "an empty scene" else []
    for cut, expected in zip(cut_out(views, empties, silent), drawn, strict=True):
        assert sides(box_of(cut.thing.with_mask()[..., 3])) == pytest.approx(expected, rel=0.12)


def test_a_flat_face_that_is_near_the_surfaces_colour_leaves_no_hole(tmp_path):
    tabletop.photograph_alone(tmp_path, 6, 12)
    views = [View.of(Item(file, ("6",)), read_image(file)) for file in tmp_path.iterdir()]
    for cut in cut_out(views, [View.of(views[0].item, tabletop.scene([])[0]).picture], silent):
        mask = cut.thing.with_mask()[..., 3]
        assert (mask > 0).sum() > 0.93 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask)))


def test_a_thing_that_runs_off_the_edge_is_refused():
    whole, bare = (View.of(Item(Path("a"), ("a",)), tabletop.scene(blocks)[0]) for blocks in ([(1, 0, -36, 50)], []))
    assert cut_out([whole], [bare.picture], silent)[0].fault == CUT_OFF


def test_a_pasted_scenes_boxes_cover_its_things_and_no_more():
    square = np.pad(np.full((60, 60), 255, np.uint8), 9)
    stage = Stage(
        [Picture.of(np.full((78, 78, 3), 255, np.uint8), square)], [Scene(Picture.of(np.zeros((500, SIDE, 3), "u1")))]
    )
    rng, covered = np.random.default_rng(0), []
    for image, boxes in (stage.scene(160, 400, rng) for _ in range(30)):
        bright, inside = image.max(axis=2) > 70, np.zeros((160, 160), bool)
        for left, top, right, bottom in boxes.astype(int):
            inside[top:bottom, left:right] = True
            assert bright[top:bottom, left:right].mean() > 0.5
        covered.append(((bright & inside).sum(), bright.sum()))
    assert np.divide(*np.sum(covered, axis=0)) > 0.9


def test_drawn_boxes_become_regions_and_scenes_to_learn_on(tmp_path):
    tabletop.photograph_together(tmp_path, [1, 2], scenes=2, each=2)
    collection = gather_originals(resolve_inputs(tmp_path / "boxes.csv", boxed=True), silent)
    material = material_of(collection, np.arange(2), 32, np.random.default_rng(0), silent)
    assert (collection.classes, len(collection), len(material.tracks)) == (("block-1", "block-2"), 2, 4)
    for scene, drawn in zip(material.scenes, read_boxes(tmp_path, "train"), strict=True):
        assert overlaps(scene.boxes, drawn.boxes * SIDE / tabletop.WIDTH).diagonal().min() > 0.8
