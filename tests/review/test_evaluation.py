"""The figures, against pycocotools, SciPy and plain counting."""

import numpy as np
import pytest
from scipy.stats import binomtest

from tck.data.detections import Detections
from tck.data.marks import Mark
from tck.review.evaluation import evaluate
from tck.review.measures import VOC_LEVELS, average_precision, interval
from tools.stand_ins import detections

CLASSES = ["0", "1", "2"]


def random_boxes(rng, count, smallest, largest):
    corners = rng.uniform(0, 100, (count, 2))
    return np.hstack([corners, corners + rng.uniform(smallest, largest, (count, 2))])


def truth(things, crowds=()):
    """Each is a label and a box."""
    marks = [Mark(label, tuple(box)) for label, box in things]
    return Detections.true((*marks, *(Mark(None, tuple(box), crowd_of=label) for label, box in crowds)), (1, 1))


def random_trial(rng, crowds):
    labels = rng.integers(3, size=6)
    boxes = random_boxes(rng, 6, 20, 50)
    of = rng.integers(6, size=9)
    best = np.where(rng.random(9) < 0.8, labels[of], rng.integers(3, size=9))
    found = detections(CLASSES, best, rng.random(9), boxes[of] + rng.normal(0, 4, (9, 4)))
    crowded = zip(rng.choice(CLASSES, crowds), random_boxes(rng, crowds, 40, 90), strict=True)
    return found, truth(zip(map(str, labels), boxes, strict=True), list(crowded))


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
    for image, (said, true) in enumerate(tried):
        for label, box, is_thing in zip(true.guesses, true.boxes.tolist(), true.accepted, strict=True):
            add(drawn, image, label, box, iscrowd=int(not is_thing))
        for label, box, confidence in zip(said.guesses, said.boxes, said.confidence.tolist(), strict=True):
            add(found, image, label, box, score=confidence)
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
    assert evaluate(*zip(*tried, strict=True)).summary()["map50"] == pytest.approx(expected)


@pytest.mark.parametrize(("crowd_of", "score"), [("0", 1), ("", 1), ("1", 1 / 3)])
def test_finds_in_a_crowd_of_their_class_are_neither_right_nor_wrong(crowd_of, score):
    true = truth([("0", (0, 0, 10, 10))], [(crowd_of, (20, 0, 90, 50))])
    found = detections(CLASSES, [0] * 3, [0.9, 0.8, 0.7], [(30, 5, 40, 15), (50, 5, 60, 15), (0, 0, 10, 10)])
    result = evaluate([found], [true]).summary()
    assert (result["map50"], result["precision"]) == pytest.approx((score, score))
    assert (result["right"], result["false_finds"]) == (1, round(1 / score) - 1)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("box", [None, (0, 0, 9, 9)])
def test_each_taught_thing_is_right_wrong_or_unknown_with_a_box_or_without(seed, box):
    rng = np.random.default_rng(seed)
    rows = list(zip(rng.integers(4, size=60).tolist(), rng.integers(3, size=60).tolist(), rng.random(60), strict=True))
    predicted = [detections(CLASSES, [best], [sure], [(0, 0, 9, 9)]) for _, best, sure in rows]
    result = evaluate(predicted, [Detections.true((Mark(str(label), box),), (1, 1)) for label, _, _ in rows]).summary()
    taught = [
        "unknown" if sure < 0.5 else "right" if best == label else "wrong" for label, best, sure in rows if label < 3
    ]
    for outcome in ("right", "wrong", "unknown"):
        assert result[outcome] == pytest.approx(taught.count(outcome) / len(taught))
    assert result["unknown_accepted"] == sum(label == 3 and sure >= 0.5 for label, _, sure in rows)
    assert result["precision"] == pytest.approx(taught.count("right") / sum(sure >= 0.5 for _, _, sure in rows))


def test_a_thing_that_nothing_is_found_on_is_unknown_and_spoils_its_scene():
    true = truth([("0", (0, 0, 10, 10)), ("1", (20, 0, 30, 10))])
    whole = detections(CLASSES, [0, 1], [0.9, 0.9], true.boxes)
    result = evaluate([whole, whole[:1], whole[:0]], [true] * 3).summary()
    assert (result["right"], result["unknown"], result["scenes_right"]) == pytest.approx((0.5, 0.5, 1 / 3))


@pytest.mark.parametrize(("count", "total"), [(0, 5), (3, 20), (45, 45), (300, 516)])
def test_the_interval_is_that_of_scipy(count, total):
    assert interval(count, total) == pytest.approx(
        list(binomtest(count, total).proportion_ci(method="wilson")), abs=1e-6
    )


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    scores, true = rng.integers(0, 12, 50) / 12, rng.random(50) < 0.4
    points = [(true[scores >= t].sum() / true.sum(), true[scores >= t].mean()) for t in set(scores)]
    plain = np.mean([max(p for recall, p in points if recall >= level / 10 - 1e-12) for level in range(11)])
    assert average_precision(scores, true, true.sum(), VOC_LEVELS) == pytest.approx(plain)
