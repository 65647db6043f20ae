import shutil
from pathlib import Path

import numpy as np
import pytest

import tck
from tck.heads.calibrator import Calibrator, Trials
from tck.model.model import load_model
from tck.rendered import tabletop

RELEASED = Path(__file__).parents[1] / "released"


def evidence(distances, scores=1.0, chances=1.0):
    return np.column_stack(np.broadcast_arrays(distances, scores, chances))


@pytest.mark.parametrize("reject", [0, 0.05, 0.3])
def test_it_is_fitted_on_the_number_that_is_thresholded_and_rejects_the_share_asked_for(reject):
    rng = np.random.default_rng(0)
    taught = evidence(rng.normal(-3, 1, 4000), chances=rng.uniform(0.5, 1, 4000))
    chance = taught[:, 2] / (1 + np.exp(1.5 * taught[:, 0] + 3))
    trials = Trials(taught, rng.random(4000) < chance, np.ones(4000), taught[:0])
    fitted = Calibrator().rejecting(reject).fitted(trials)
    assert 1 - fitted.accepts(fitted.confidence(taught)).mean() == pytest.approx(reject, abs=1e-3)
    assert np.abs(fitted.confidence(taught) - chance).max() < 0.05


@pytest.mark.parametrize("accuracy", [0.55, 0.98])
def test_confidence_follows_held_out_trials(accuracy):
    rng = np.random.default_rng(0)
    taught, untaught = (evidence(rng.normal(far, 0.3, 400), rng.uniform(0.5, 1, 400)) for far in (-1, 0.5))
    fitted = Calibrator(-1.8, 4.5, -3.6).fitted(
        Trials(taught, rng.random(400) < accuracy, np.ones(400), untaught).discounted()
    )
    assert fitted.confidence(taught).mean() == pytest.approx(accuracy, abs=0.1)
    assert fitted.accepts(fitted.confidence(untaught)).mean() < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_refuses_as_many_as_asked_and_moves_no_more_than_it_must(seed):
    rng = np.random.default_rng(seed)
    confidence = rng.random(30)
    for count in (0, 1, 7, 30):
        assert (~Calibrator(threshold=rng.random()).refusing(confidence, count).accepts(confidence)).sum() == count
    assert Calibrator(threshold=0.6).refusing(np.array([0.2, 0.9]), 1).threshold == 0.6


@pytest.mark.parametrize(("errors", "threshold"), [(5, 0.1), (6, 0.8)])
def test_a_lax_threshold_stands_only_if_95_in_100_names_are_right(errors, threshold):
    trials = Trials(evidence(np.full(100, -1.0)), np.arange(100) >= errors, np.ones(100), np.zeros((0, 3)))
    assert Calibrator(threshold=0.1).cautious(trials, 0.8).threshold == threshold


@pytest.mark.parametrize(("errors", "named"), [(1, 20), (3, 10)])
def test_further_names_stand_only_if_four_in_five_of_them_are_right(errors, named):
    trials = Trials(evidence(np.linspace(-2, 0, 20)), np.arange(20) < 20 - errors, np.ones(20), np.zeros((0, 3)))
    confidence = Calibrator().confidence(trials.taught)
    old = Calibrator().refusing(confidence, 10)
    assert Calibrator(threshold=0).no_rasher_than(old, trials).accepts(confidence).sum() == named


def test_adding_fits_it_again_and_removing_what_was_added_leaves_no_trace(trained, files, tmp_path):
    model = shutil.copytree(trained("pretrained"), tmp_path / "model")
    before = load_model(model).head.calibrator
    tck.add(model, files / "new")
    assert load_model(model).head.calibrator != before
    tck.remove(model, ["new-5", "new-6"])
    assert load_model(model).head.calibrator == before


def test_things_that_are_missed_altogether_do_not_take_the_threshold_to_nothing():
    assert Calibrator(threshold=0.6).refusing(np.array([0, 0, 0, 0.9, 0.95]), 2).threshold == 0.6


def test_a_rename_changes_no_answer_of_a_stored_model(tmp_path):
    model = shutil.copytree(RELEASED / "format-2/naming", tmp_path / "model")
    before = load_model(model)
    tck.rename(model, before.classes[0], "another")
    assert load_model(model).head.calibrator == before.head.calibrator


def test_calibrating_a_finder_on_scenes_is_not_swayed_by_what_it_hardly_finds(tmp_path):
    model = shutil.copytree(RELEASED / "format-3/finding", tmp_path / "model")
    tabletop.photograph_together(tmp_path / "scenes", [1, 2, 3], 10, 4)
    assert tck.calibrate(model, tmp_path / "scenes", reject=0.25)["threshold"] > 0.1


def test_things_that_lie_near_in_the_place_of_use_make_it_stricter_and_far_ones_no_laxer():
    prior = Calibrator(-5, 3, -4.35, 0.75)
    evidence = np.array([[-1.8, 1, 1], [-1.2, 1, 1], [-0.6, 1, 1]])
    assert prior.accepts(prior.confidence(evidence)).all()
    for usual in (-1.8, -9):
        strict = prior.tightened_to(usual)
        assert strict.accepts(strict.confidence(evidence)).tolist() == [True, True, False]
    assert prior.tightened_to(0) == prior
