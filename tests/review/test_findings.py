"""What is said of a model in words."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tck
from tck.data.detections import Detections
from tck.data.examples import Examples
from tck.data.inputs import File
from tck.data.marks import Mark, Role
from tck.heads.calibrator import Calibrator
from tck.locate.finder import Finder
from tck.locate.fixed import WholeFrame
from tck.project.project import Project
from tck.review.diagnosis import Diagnosis
from tck.review.evaluation import evaluate
from tck.review.exam import Exam
from tck.review.findings import next_steps, verdict
from tools.stand_ins import detections

HERE = (0, 0, 1, 1)
ELSEWHERE = (5, 5, 6, 6)


def said(right=40, wrong=0, unknown=0, invented=0, untaught=0, own=0, classes="ab", boxes=True, locator=Finder):
    """Of a test with one thing a picture, of the classes a and b in turn."""
    predicted = []
    true = []
    for outcome, count in {"right": right, "wrong": wrong, "unknown": unknown, "untaught": untaught}.items():
        for number in range(count):
            label = "other" if outcome == "untaught" else "ab"[number % 2]
            true.append(Detections.true((Mark(label, HERE if boxes else None),), (1, 1)))
            best = (number + (outcome == "wrong")) % 2
            predicted.append(detections(classes, [best], [0.3 if outcome == "unknown" else 0.9], [HERE]))
    predicted[0] = Detections.joined(
        [predicted[0], detections(classes, [0] * invented, [0.8] * invented, [ELSEWHERE] * invented)]
    )
    model = SimpleNamespace(
        classes=tuple(classes),
        config={"multi_label": False},
        locator_kind=locator,
        examples=Examples.of([]),
        head=SimpleNamespace(calibrator=Calibrator(threshold=0.5)),
    )
    exam = Exam(model, [File(str(at), Role.TEST) for at in range(len(true))], [], own, evaluate(predicted, true))
    return verdict(model, exam)[0], [step.command for step in next_steps(model, exam, Diagnosis(), model.examples)]


def test_a_model_is_judged_at_its_own_threshold():
    assert said() == ("good", ["export"])
    assert said(right=10, unknown=30) == (
        "poor",
        ["find --threshold 0.30", "retrain --unlabelled", "suggest", "retrain"],
    )
    assert said(right=10, unknown=30, boxes=False, locator=WholeFrame) == ("poor", ["calibrate", "retrain"])
    assert said(invented=40)[0] == "poor"
    assert "retrain --empty" in said(invented=40)[1]


def test_an_untaught_thing_that_gets_a_name_is_a_mistake():
    assert said(untaught=30, boxes=False, locator=WholeFrame) == ("poor", ["add --other"])
    assert said(right=200, untaught=5, boxes=False, locator=WholeFrame) == ("poor", ["add --other"])


@pytest.mark.parametrize("flaw", [{"own": 1}, {"boxes": False}, {"right": 6}, {"classes": "abc"}])
def test_a_test_that_cannot_show_it_earns_no_praise(flaw):
    assert said(**flaw) == ("open", ["report"])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(right=st.integers(1, 40), wrong=st.integers(0, 10), unknown=st.integers(0, 10), invented=st.integers(0, 10))
def test_only_a_good_model_has_nothing_to_mend(right, wrong, unknown, invented):
    tone, steps = said(right, wrong, unknown, invented)
    assert steps != ["export"] or tone == "good"
    assert tone != "good" or right >= 9 * max(wrong + unknown, wrong + invented) - np.finfo(float).eps


def test_a_model_that_finds_nothing_in_photos_is_not_ready_however_well_it_names(finding, run, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    report = tmp_path / "report.html"
    assert "cannot show" in tck.report(model, finding / "photos", output=report)["verdict"]
    Project(model).set_threshold(1.0)
    assert "not ready" in tck.report(model, finding / "photos", output=report)["verdict"]
    assert "needs mending" not in report.read_text()
    (result,) = run.json("evaluate", model, finding / "photos")
    assert result["recall"] < 0.5 < result["accuracy"]
    assert "not known" in tck.report(model, output=report)["verdict"]
