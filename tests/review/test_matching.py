"""The figures of finding, against pycocotools."""

from pathlib import Path

import numpy as np
import pytest

import tck
from tck.data.inputs import Boxed
from tck.review.matching import Tried, summarise_finding

CLASSES = ["0", "1", "2"]


def random_boxes(rng, count, smallest, largest):
    corners = rng.uniform(0, 100, (count, 2))
    return np.hstack([corners, corners + rng.uniform(smallest, largest, (count, 2))])


def random_trial(rng, crowds):
    labels = tuple(rng.choice(CLASSES, 6))
    boxes = random_boxes(rng, 6, 20, 50)
    guesses = [
        tck.Found(
            labels[at] if rng.random() < 0.8 else rng.choice(CLASSES),
            rng.random(),
            tuple(boxes[at] + rng.normal(0, 4, 4)),
        )
        for at in rng.integers(6, size=9)
    ]
    scene = Boxed(Path(), labels, boxes, random_boxes(rng, crowds, 40, 90), tuple(rng.choice(CLASSES, crowds)))
    return Tried(scene, sorted(guesses, key=lambda thing: -thing.confidence))


def map50_of_pycocotools(tried):
    coco = pytest.importorskip("pycocotools.coco")
    evaluation = pytest.importorskip("pycocotools.cocoeval")

    def add(rows, image, label, box, **more):
        sides = [*box[:2], *np.subtract(box[2:], box[:2])]
        rows.append(
            {"id": len(rows) + 1, "image_id": image, "category_id": int(label), "bbox": sides, "area": 1} | more
        )

    drawn = []
    found = []
    for image, each in enumerate(tried):
        for label, box in zip(each.scene.labels, each.scene.boxes, strict=True):
            add(drawn, image, label, box, iscrowd=0)
        for label, box in zip(each.scene.crowd_labels, each.scene.crowds, strict=True):
            add(drawn, image, label, box, iscrowd=1)
        for thing in each.candidates:
            add(found, image, thing.label, thing.box, score=thing.confidence)
    truth = coco.COCO()
    truth.dataset = {
        "info": {},
        "annotations": drawn,
        "images": [{"id": at} for at in range(len(tried))],
        "categories": [{"id": int(name)} for name in CLASSES],
    }
    truth.createIndex()
    judge = evaluation.COCOeval(truth, truth.loadRes(found), "bbox")
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    return judge.stats[1]


@pytest.mark.parametrize("crowds", [0, 3])
def test_the_map_is_that_of_pycocotools(crowds):
    rng = np.random.default_rng(0)
    tried = [random_trial(rng, crowds) for _ in range(20)]
    expected = map50_of_pycocotools(tried)
    assert 0.1 < expected < 0.9
    assert summarise_finding(tried, CLASSES, 0.5)["map50"] == pytest.approx(expected)


@pytest.mark.parametrize(("crowd_of", "score"), [("0", 1), ("", 1), ("1", 1 / 3)])
def test_finds_in_a_crowd_of_their_class_are_neither_right_nor_wrong(crowd_of, score):
    scene = Boxed(Path(), ("0",), np.array([[0, 0, 10, 10]]), np.array([[20, 0, 90, 50]]), (crowd_of,))
    boxes = [(30, 5, 40, 15), (50, 5, 60, 15), (0, 0, 10, 10)]
    tried = Tried(scene, [tck.Found("0", 0.9 - at / 10, box) for at, box in enumerate(boxes)])
    result = summarise_finding([tried], CLASSES, 0.5)
    assert (result["map50"], result["precision"]) == pytest.approx((score, score))
    assert len(tried.named(0.5)) == round(1 / score)
