"""What is said of a model that finds."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import tck
from tck.api.correct import set_threshold
from tck.data.inputs import Boxed
from tck.review.finder_findings import Tally, finder_steps, finder_verdict
from tck.review.matching import Tried
from tck.review.tallies import tally_scenes

BOXES = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]], np.float32)


def tally(right=50, named=50, map50=0.97, pictures=20, own=0, shown=50):
    return Tally(pictures, own, Counter(a=shown), Counter(a=right), Counter(), named, map50)


def said(result, classes="a"):
    return finder_verdict(result, classes)[0], [step.command for step in finder_steps(result, classes)]


def test_a_high_map_does_not_excuse_what_happens_at_the_threshold():
    assert said(tally()) == ("good", [])
    assert said(tally(right=10, named=10)) == ("poor", ["retrain --unlabelled", "suggest", "retrain"])
    assert said(tally(named=100)) == ("poor", ["retrain --empty"])
    assert "finds and names 0 of 50" in finder_verdict(tally(right=0, named=0), "a")[1]


def test_a_test_that_cannot_show_it_earns_no_praise():
    for result in (None, tally(own=1), tally(map50=None), tally(pictures=1), tally(3, 3, shown=3)):
        assert said(result) == ("open", ["report"])
    assert said(tally(), "ab") == ("open", ["report"])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(right=st.integers(0, 40), misnamed=st.integers(0, 40), invented=st.integers(0, 20), map50=st.floats(0, 1))
def test_only_a_good_model_has_nothing_to_mend(right, misnamed, invented, map50):
    misnamed = min(misnamed, 40 - right)
    result = Tally(9, 0, Counter(a=40), Counter(a=right), Counter(a=misnamed), right + misnamed + invented, map50)
    tone, steps = said(result)
    assert steps or tone == "good"
    assert tone != "good" or right >= 34


def test_scenes_are_tallied_at_the_threshold_and_a_better_one_is_found():
    finds = [tck.Found("a", 0.9, tuple(BOXES[0])), tck.Found("a", 0.8, tuple(BOXES[1]))]
    finds += [tck.Found("b", 0.42, tuple(BOXES[2])), tck.Found("b", 0.1, (60, 0, 70, 10))]
    tried = [Tried(Boxed(Path(), ("a", "b", "b"), BOXES), finds, is_own=True)]
    result = tally_scenes(tried, "ab", 0.5, 1.0)
    assert (result.right, result.misnamed, result.named, result.own) == ({"a": 1}, {"b": 1}, 2, 1)
    assert result.better_threshold == 0.4
    assert tally_scenes(tried, "ab", 0.3, 1.0).better_threshold is None


def test_a_model_that_finds_nothing_in_photos_is_not_ready_however_well_it_names(finding, run, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    report = tmp_path / "report.html"
    assert "cannot show" in tck.report(model, finding / "photos", output=report)["verdict"]
    set_threshold(model, 1.0)
    assert "not ready" in tck.report(model, finding / "photos", output=report)["verdict"]
    assert "needs mending" not in report.read_text()
    (result,) = run.json("evaluate", model, finding / "photos")
    assert result["recall"] < 0.5 < result["accuracy"]
    assert "not known" in tck.report(model, output=report)["verdict"]
