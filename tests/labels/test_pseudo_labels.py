"""Domain shift, agreement among tracks, and questions, on made-up vectors."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Recipe, Whitened, standing_of, things_of
from tck.embedders.pretrained.pseudo_labels import pseudo_labelled
from tck.labels.agreement import LeftOut, agreed_chances
from tck.labels.domain_shift import shifted_domains

CLASSES = 12
WIDTH = 600


def directions(rng, count):
    return unit(rng.normal(size=(count, WIDTH)))


def home_and_away(seed, taught):
    """Three labelled tracks a class; then two of each of as many things, all shifted one way."""
    rng = np.random.default_rng(seed)
    centres = directions(rng, CLASSES)
    home = np.tile(centres, (3, 1)) + 0.5 * directions(rng, 3 * CLASSES)
    shown = centres if taught else directions(rng, CLASSES)
    away = 0.6 * np.tile(shown, (2, 1)) + directions(rng, 2 * CLASSES) + directions(rng, 1)
    truth = np.arange(5 * CLASSES) % CLASSES
    return np.vstack([home, away]), truth, np.arange(5 * CLASSES) >= 3 * CLASSES


@pytest.mark.parametrize("seed", range(3))
def test_a_shift_is_found_even_if_its_tracks_have_wrong_labels_and_unknown_things_make_none(seed):
    points, truth, is_away = home_and_away(seed, taught=True)
    for away_labels in (-1, 0):
        (domain,) = shifted_domains(points, np.where(is_away, away_labels, truth), is_away)
        assert domain.tolist() == is_away.tolist()
    points, truth, is_away = home_and_away(seed, taught=False)
    assert not shifted_domains(points, np.where(is_away, -1, truth), is_away)


@pytest.mark.parametrize("seed", range(3))
def test_a_shift_is_found_among_look_alikes_after_the_user_has_answered_for_some_of_its_tracks(seed):
    rng = np.random.default_rng(seed)
    classes = 24
    centres = directions(rng, classes) + 0.8 * directions(rng, 3)[np.arange(classes) % 3]
    truth = np.arange(5 * classes) % classes
    is_away = np.arange(len(truth)) >= 4 * classes
    points = centres[truth] + 0.5 * directions(rng, len(truth)) + directions(rng, 1) * is_away[:, None]
    is_answered = is_away & (truth < 9)
    guesses = np.where(is_away, truth % 9, truth)  # propagation gives each the label of an answered look-alike
    (domain,) = shifted_domains(points, guesses, (np.arange(len(truth)) >= classes) & ~is_answered)
    assert domain.tolist() == is_away.tolist()


def test_a_shift_that_misled_no_guess_is_left_alone():
    points, truth, is_away = home_and_away(0, taught=True)
    assert not shifted_domains(points, truth, is_away)


def test_classes_that_are_alike_make_no_shift():
    rng = np.random.default_rng(0)
    centres = directions(rng, CLASSES) + 1.2 * directions(rng, 1) * (np.arange(CLASSES) < 5)[:, None]
    truth = np.arange(5 * CLASSES) % CLASSES
    points = centres[truth] + 0.5 * directions(rng, len(truth))
    is_open = np.arange(len(truth)) >= CLASSES
    for guesses in (truth, -1):
        assert not shifted_domains(points, np.where(is_open, guesses, truth), is_open)


@pytest.mark.parametrize("shown", [CLASSES, 4])
def test_tracks_agree_on_their_classes_even_if_most_classes_are_absent(shown):
    points, truth, is_away = home_and_away(0, taught=True)
    points -= points[is_away].mean(axis=0) * is_away[:, None]
    used = ~is_away | (truth < shown)
    count = (is_away & used).sum()
    nothing = (np.zeros((count, CLASSES)), np.zeros(CLASSES))
    chances = agreed_chances(points[used], np.eye(CLASSES)[truth[~is_away]], *nothing)
    assert chances.argmax(axis=1).tolist() == truth[is_away & used].tolist()


@pytest.mark.parametrize(("most", "rest"), [(80, 2), (200, 10), (400, 10)])
def test_a_class_that_is_filmed_far_more_than_the_rest_keeps_its_tracks(most, rest):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(CLASSES), [most] + [rest] * (CLASSES - 1))
    points = directions(rng, CLASSES)[[*range(CLASSES), *truth]] + 0.5 * directions(rng, CLASSES + len(truth))
    nothing = (np.zeros((len(truth), CLASSES)), np.zeros(CLASSES))
    chances = agreed_chances(points, np.eye(CLASSES), *nothing)
    assert chances.argmax(axis=1).tolist() == truth.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_many_tracks_split_by_their_labels_and_not_by_the_light(seed):
    rng = np.random.default_rng(seed)
    states, lights = directions(rng, 2), directions(rng, 2)
    truth = np.concatenate([[0, 1] * 3, rng.random(400) < 0.2]).astype(int)
    is_night = np.concatenate([[0] * 6, rng.random(400) < 0.5]).astype(int)
    points = 0.6 * states[truth] + lights[is_night] + directions(rng, len(truth))
    chances = agreed_chances(points, np.eye(2)[truth[:6]], np.zeros((400, 2)), np.zeros(2))
    assert np.mean(chances.argmax(axis=1) == truth[6:]) > 0.95


def test_a_track_on_which_the_features_disagree_is_unsure():
    rng = np.random.default_rng(0)
    centres = directions(rng, CLASSES)
    tracks = np.vstack([centres[2:], centres[0] + centres[1]]) + 0.5 * directions(rng, CLASSES - 1)
    nothing = (np.zeros((CLASSES - 1, CLASSES)), np.zeros(CLASSES))
    *plain, torn = agreed_chances(np.vstack([centres, tracks]), np.eye(CLASSES), *nothing).max(axis=1)
    assert torn < 0.8 < 0.95 < min(plain)


def test_one_thing_in_many_lights_is_no_shift_of_two_classes():
    rng = np.random.default_rng(0)
    centres = directions(rng, 2)
    shades = rng.uniform(-1, 1, (40, 1)) * (centres[0] - centres[1])
    points = np.vstack([np.tile(centres, (3, 1)), shades + directions(rng, 1)]) + 0.3 * directions(rng, 46)
    assert not shifted_domains(points, np.array([0, 1] * 3 + [-1] * 40), np.arange(46) >= 6)


@pytest.mark.parametrize("width", [3, 20])
def test_left_out_predictions_are_those_of_a_ridge_fitted_without_the_point(width):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(9, width))
    targets = rng.normal(size=(9, 2))
    noise = rng.uniform(0.1, 1, 9)
    design = np.column_stack([points, np.ones(9)])
    predict = LeftOut(points, noise, targets[:2])
    for at, predicted in enumerate(predict(targets[2:]), 2):
        rest = np.arange(9) != at
        ridge = Ridge(1.0, fit_intercept=False).fit(design[rest], targets[rest], 1 / noise[rest])
        assert predicted == pytest.approx(ridge.predict(design[[at]])[0])


def test_an_unlabelled_track_is_not_parted_from_the_classes_unless_there_are_none(examples_of):
    examples = examples_of(["a", "b"], [3, 3])
    assert standing_of(examples)[things_of(examples)].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    assert standing_of(examples_of([], [3, 3])).tolist() == [1, 1]


def pseudo_labels_of(examples, vectors):
    """The vectors stand for the look; layout and colour say nothing."""
    rows = np.arange(len(examples))
    views = SimpleNamespace(row=rows, plain=slice(None))
    space = Whitened([], [vectors, vectors[:, :0], vectors[:, :0]], rows, examples.track)
    return pseudo_labelled(views, examples, Recipe((1, 1, 1), frozenset()), space).labels[:, 0]


def test_footage_and_loose_photos_both_take_labels(examples_of):
    examples = examples_of(["a", "b"], [3, 3] + [1] * 40, clips=[0, 1] + [-1] * 40)
    truth = np.array([0, 1, 0, 0, 0, 1, 1, 1] + [0, 1] * 20)
    rng = np.random.default_rng(0)
    vectors = directions(rng, 2)[truth] + 0.6 * directions(rng, 1) * examples.is_open[:, None]
    vectors += 0.3 * directions(rng, len(truth))
    assert pseudo_labels_of(examples, vectors).tolist() == truth.tolist()


@pytest.mark.parametrize(("seam", "looks_like", "label"), [(2.5, 0, 0), (2.5, 1, -1), (6.0, 0, -1)])
def test_beyond_a_weak_cut_a_piece_takes_its_clips_label_only_by_its_own_looks(collection_of, seam, looks_like, label):
    rng = np.random.default_rng(0)
    centres = directions(rng, CLASSES)
    clips = [0, *range(CLASSES)]
    examples = Examples.whole(collection_of(range(CLASSES), [2] * len(clips), clips, [(CLASSES + 2, seam)]))
    looks = centres[clips]
    looks[1] = unit(0.4 * centres[looks_like] - 0.1 * centres[1 - looks_like] + directions(rng, 1)[0])
    vectors = np.vstack([centres, np.repeat(looks, 2, axis=0)])
    labels = pseudo_labels_of(examples, vectors + 0.1 * directions(rng, len(vectors)))
    assert labels[CLASSES : CLASSES + 4].tolist() == [0, 0, label, label]


@pytest.mark.parametrize("taught", [True, False])
def test_shifted_footage_takes_labels_only_if_it_shows_the_classes(examples_of, taught):
    points, truth, is_away = home_and_away(0, taught)
    examples = examples_of(truth[~is_away], [1] * is_away.sum())
    expected = truth if taught else np.where(is_away, -1, truth)
    assert pseudo_labels_of(examples, points).tolist() == expected.tolist()
