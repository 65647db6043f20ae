from dataclasses import replace

import numpy as np
import pytest

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.data.pictures import Picture
from tck.labels import walk
from tck.labels.doubts import find_doubts
from tck.labels.spread import spread
from tck.training.teach import SURE_ENOUGH

AXES = np.eye(12, dtype=np.float32)


def arc(start, end, count=20):
    """A thing whose look drifts from one axis to another as it turns."""
    return unit(np.linspace(AXES[start], AXES[end], count))


@pytest.fixture
def samples_of(collection_of):
    def make(photos, labels, tracks, clips=None, seams=()):
        collection = collection_of(labels, [len(track) for track in tracks], clips, seams)
        return Examples.whole(collection.ordered(sorted(collection.classes))), np.vstack([*photos, *tracks])

    return make


def spread_labels(samples, **options):
    return spread(*samples, **options).labels[:, 0]


def test_one_photo_enrols_its_track_and_a_look_alike_but_no_unknown_thing(samples_of):
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [arc(0, 1), arc(2, 3), arc(4, 5), arc(1, 0)])
    assert spread_labels(samples).tolist() == [0, 1] + [0] * 20 + [1] * 20 + [-1] * 20 + [0] * 20


def test_a_photo_of_something_never_filmed_claims_nothing(samples_of):
    assert (spread_labels(samples_of([AXES[8], AXES[9]], [0, 1], [arc(0, 1), arc(2, 3)]))[2:] == -1).all()


def test_two_labels_in_one_track_part_at_the_seam(samples_of):
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [np.vstack([arc(0, 1), arc(2, 3)])], seams=[(22, 1.8)])
    assert spread_labels(samples)[2:].tolist() == [0] * 20 + [1] * 20


def test_a_second_take_is_labelled_as_surely_as_the_first(samples_of):
    photos = [unit(AXES[0] + 0.2 * AXES[5]), AXES[2]]
    takes = [arc(0, 1), arc(2, 3)]
    once = spread(*samples_of(photos, [0, 1], takes))
    twice = spread(*samples_of(photos, [0, 1], [*takes, unit(arc(0, 1) + 0.1 * AXES[6])]))
    assert twice.labels[2:, 0].tolist() == [0] * 20 + [1] * 20 + [0] * 20
    assert twice.sureness[2:].min() > once.sureness[2:].min() - 0.02 > 0.9


def test_footage_that_resembles_two_classes_is_unsure_and_not_trained_on(samples_of):
    photos = [unit(AXES[0] + 0.2 * AXES[5]), unit(AXES[0] + 0.21 * AXES[6])]
    samples = samples_of(photos, [0, 1], [arc(0, 1), arc(2, 3)])
    assert (spread_labels(samples, likely=SURE_ENOUGH)[2:] == -1).all()
    assert 0.4 < spread(*samples).sureness[2] < 0.65


@pytest.mark.parametrize("seed", range(5))
def test_the_walk_ends_where_a_plain_step_by_step_one_does(seed):
    rng = np.random.default_rng(seed)
    points = unit(rng.normal(size=(4 + 18, 3)) + 1)
    sources = [*np.arange(4)[:, None]]
    tracks = np.split(np.arange(4, 22), 6)
    labels = np.array([0, 1, 1, 2])
    graph = walk.Graph(points, sources, labels, 3, tracks)
    reach = graph.reach()
    centres = [unit(points[rows].mean(axis=0)) for rows in tracks]
    weights = np.zeros((10, 10))  # the tracks, then the sources
    for at, rows in enumerate(tracks):
        likeness = [*(centres[at] @ other for other in centres), *(max(points[rows] @ p) for p in points[:4])]
        weights[at] = weights[:, at] = ((1 + walk.NEAR - np.array(likeness)) / reach) ** -walk.SHARPNESS
        weights[at, at] = 0
    pull = np.ones(10)
    for _ in range(walk.BALANCING_ROUNDS):
        pull = np.sqrt(pull / (weights @ pull + 1))
    steps = np.eye(10)
    steps[:6] = (weights * pull / (weights @ pull + 1)[:, None])[:6]
    expected = np.linalg.matrix_power(steps, 2**24)[:6, 6:] @ np.eye(3)[labels]
    first_steps, ends = graph.walk()
    assert np.allclose(first_steps.toarray(), steps[:6, 6:], atol=1e-4)
    assert np.allclose(ends, expected, atol=1e-4)


@pytest.mark.parametrize("seam", [2.5, 6.0])
def test_a_label_crosses_no_cut_however_weak(samples_of, seam):
    top_view = unit(arc(5, 6) + 0.5 * AXES[1])
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [arc(0, 1), top_view, arc(2, 3)], [0, 0, 1], [(22, seam)])
    assert (spread_labels(samples)[22:42] == -1).all()


def test_a_photo_that_is_a_frame_labels_its_whole_track_for_certain_and_no_other(samples_of):
    examples, vectors = samples_of([unit(AXES[0] + 0.3 * AXES[7]), AXES[0]], [0, 1], [arc(0, 1), arc(4, 5)])
    pictures = examples.picture.copy()
    pictures[1:] = Picture.of(np.zeros((8, 8, 3), np.uint8))
    pictures[[0, 2]] = Picture.of(np.full((8, 8, 3), 200, np.uint8))
    guessed = replace(examples, picture=pictures).with_reach(np.repeat([-1, 1, -1], [2, 20, 20]), 0.5)
    answered = spread(guessed, vectors, keep=True)
    assert answered.reached[2:].tolist() == [0] * 20 + [-1] * 20
    assert (answered.sureness[2:22] == 1).all()


def test_a_swapped_label_is_doubted_and_no_other(samples_of):
    points = unit(np.repeat(AXES[:4], 5, axis=0) + np.random.default_rng(0).normal(0, 0.05, (20, 12))).astype("f4")
    labels = np.repeat(np.arange(4), 5)
    labels[7] = 3
    (doubt,) = find_doubts(*samples_of(points, labels, []))
    assert (doubt.row, labels[doubt.rival]) == (7, 1)


@pytest.mark.parametrize(
    ("given", "doubted"),
    [
        ([0, 0, 0, 1, 1, 1], [(3, 0)]),
        ([0, 0, 1, 1, 1, 1], []),  # two things either side of a missed cut
        ([0, 1, 2, 3, 4, 4], []),  # a slow pan over things with a photo each
    ],
)
def test_frames_that_a_wrong_label_spread_to_do_not_vouch_for_it(samples_of, given, doubted):
    first = arc(0, 1, 40)
    second = arc(2, 3, 40)
    samples = samples_of([*first[[0, 10, 20, 35]], *second[[0, 30]]], given, [first, second])
    labels = spread_labels(samples)
    assert [(doubt.row, labels[doubt.rival]) for doubt in find_doubts(spread(*samples), samples[1])] == doubted


def test_footage_of_other_things_casts_no_doubt(samples_of):
    photos = unit(AXES[[0, 0, 1, 1]] + 0.2 * AXES[[4, 4, 4, 6]])
    samples = samples_of(photos, [0, 0, 1, 1], [arc(4, 5), arc(6, 7)])
    assert not find_doubts(spread(*samples), samples[1])
