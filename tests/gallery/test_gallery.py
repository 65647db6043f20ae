import dataclasses

import numpy as np
import pytest

from tck.config import GalleryConfig
from tck.gallery.calibration import fit_calibration, neighbours_in_time
from tck.gallery.doubts import find_doubts
from tck.gallery.gallery import Gallery
from tck.gallery.samples import Samples, bounded_sample
from tck.gallery.spread import spread_labels
from tck.gallery.suggest import choose_frames
from tck.gallery.timeline import smooth
from tck.gallery.vote import Calibration, Voter
from tck.neighbours import unit

AXES = np.eye(12, dtype=np.float32)


def arc(start, end, count=20):
    """A thing whose look drifts from one axis to another as it turns."""
    return unit(np.linspace(AXES[start], AXES[end], count))


def samples_of(photos, labels, spans, clips=None, seams=()):
    lengths = [1] * len(photos) + [len(span) for span in spans]
    span = np.repeat(np.arange(len(lengths)), lengths)
    clip = np.repeat([-1] * len(photos) + list(clips or [0] * len(spans)), lengths)
    seam = np.where(np.diff(span, prepend=0), 6.0, 0.5)
    for row, strength in seams:
        seam[row] = strength
    given = np.array([*labels, *[-1] * (len(span) - len(labels))])[:, None]
    time, blank = np.where(clip < 0, np.nan, np.arange(len(span)) / 12), np.zeros(len(span))
    return Samples(
        np.vstack([*photos, *spans]), given, blank.astype(str), clip, span, span, time, seam, blank.astype(bytes), blank
    )


def test_one_photo_enrols_its_span_and_a_look_alike_but_no_stranger():
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [arc(0, 1), arc(2, 3), arc(4, 5), arc(1, 0)])
    assert spread_labels(samples).tolist() == [0, 1] + [0] * 20 + [1] * 20 + [-1] * 20 + [0] * 20


def test_a_photo_of_something_never_filmed_claims_nothing():
    assert (spread_labels(samples_of([AXES[8], AXES[9]], [0, 1], [arc(0, 1), arc(2, 3)]))[2:] == -1).all()


def test_two_labels_in_one_span_part_at_the_seam():
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [np.vstack([arc(0, 1), arc(2, 3)])], seams=[(22, 1.8)])
    assert spread_labels(samples)[2:].tolist() == [0] * 20 + [1] * 20


def test_training_does_not_act_on_a_toss_up():
    samples = samples_of([unit(AXES[0] + 0.2 * AXES[5]), AXES[9]], [0, 1], [arc(0, 1), arc(0, 2)])
    assert (spread_labels(samples, cautious=True)[2:] == -1).all()
    assert (spread_labels(samples)[2:22] == 0).all()


def test_training_leaves_footage_that_resembles_two_classes():
    photos = [unit(AXES[0] + 0.2 * AXES[5]), unit(AXES[0] + 0.25 * AXES[6])]
    samples = samples_of(photos, [0, 1], [arc(0, 1), arc(2, 3)])
    assert (spread_labels(samples, cautious=True)[2:] == -1).all()
    assert (spread_labels(samples)[2:22] == 0).all()


@pytest.mark.parametrize(("seam", "label"), [(2.5, 0), (6.0, -1)])
def test_a_label_crosses_only_a_doubtful_cut_in_its_own_clip(seam, label):
    top_view = unit(arc(5, 6) + 0.5 * AXES[1])
    samples = samples_of([AXES[0], AXES[2]], [0, 1], [arc(0, 1), top_view, arc(2, 3)], [0, 0, 1], [(22, seam)])
    assert (spread_labels(samples)[22:42] == label).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("search", ["brute", "kd-tree"])
def test_the_vote_matches_plain_loops(seed, search):
    rng = np.random.default_rng(seed)
    points, queries, labels = rng.normal(size=(40, 4)), rng.normal(size=(6, 4)), rng.integers(3, size=(40, 1))
    discounts = np.array([1, 0.8, 0.4])[labels[:, 0]]
    votes = Voter(points, discounts, labels, 3, 5, 0.7, 0.01, Calibration(-2, 1, 0.5, 0.6), search=search).vote(queries)
    for at, query in enumerate(queries):
        near = sorted(
            (w * sum((query - p) ** 2), label) for p, w, (label,) in zip(points, discounts, labels, strict=True)
        )[:5]
        scores = np.array([sum(np.exp(-d / 0.7) for d, label in near if label == c) for c in range(3)])
        scores /= np.clip(np.bincount(labels[:, 0]) / 4, 1, 5)
        scores /= scores.sum()
        confidence = 1 / (1 + np.exp(2 * np.log(near[0][0] + 0.01) - scores.max() - 0.5))
        assert np.allclose([*votes.scores[at], votes.confidence[at]], [*scores, confidence], atol=1e-5)
        assert votes.label[at] == (scores.argmax() if confidence >= 0.6 else -1)


def test_the_gallery_stays_small_and_a_class_of_one_is_not_swamped():
    samples, config = samples_of([AXES[0], AXES[2]], [0, 1], [arc(0, 1, 500)]), GalleryConfig(per_class=16)
    gallery = Gallery(["filmed", "new"], samples, spread_labels(samples)[:, None], AXES[:0], np.zeros(0, int)).enrolled(
        config
    )
    assert np.bincount(gallery.labels[gallery.entries, 0]).tolist() == [16, 1]
    assert gallery.voter(config).vote(unit(AXES[1] + AXES[2])[None]).best == [1]


def test_a_photo_is_not_outvoted_by_a_crowd_beside_it():
    points, labels = unit(np.vstack([*[AXES[0] + 0.1 * AXES[1:9]] * 4, AXES[0]])), np.array([0] * 32 + [1])[:, None]
    assert Voter(points, np.ones(33), labels, 2, 8, 0.05, 0.01, Calibration()).vote(AXES[:1]).best == [1]


@pytest.mark.parametrize("reject", [0, 0.05, 0.3])
def test_the_threshold_rejects_the_share_asked_for_and_confidence_is_calibrated(reject):
    rng = np.random.default_rng(0)
    known = np.column_stack([rng.normal(-3, 1, 4000), np.ones(4000)])
    chance = 1 / (1 + np.exp(1.5 * known[:, 0] + 3))
    calibration = fit_calibration(known, rng.random(4000) < chance, known[:0], reject)
    assert (calibration.confidence(known) < calibration.threshold).mean() == pytest.approx(reject, abs=1e-3)
    assert np.abs(calibration.confidence(known) - chance).max() < 0.05


def test_calibration_hides_a_frames_neighbours_in_time():
    samples = samples_of([AXES[0]], [0], [arc(0, 1, 60), arc(2, 3, 60)])
    hidden = neighbours_in_time(samples, np.array([0, 58]), np.arange(121))
    assert np.flatnonzero(hidden[0]).tolist() == [0]
    assert set(range(53, 61)) <= set(np.flatnonzero(hidden[1])) <= set(range(52, 61))


def test_a_bounded_sample_keeps_photos_and_short_spans():
    span = np.repeat([0, 1, 2, 3], [1, 5000, 4, 300])
    assert np.bincount(span[bounded_sample(span, span > 0, 104)]).tolist() == [1, 50, 4, 50]


def test_a_swapped_label_is_doubted_and_no_other():
    points = unit(np.repeat(AXES[:4], 5, axis=0) + np.random.default_rng(0).normal(0, 0.05, (20, 12))).astype("f4")
    labels = np.repeat(np.arange(4), 5)
    labels[7] = 3
    (doubt,) = find_doubts(samples_of(points, labels, []), labels)
    assert (doubt.row, labels[doubt.rival]) == (7, 1)


@pytest.mark.parametrize(
    ("given", "doubted"),
    [
        ([0, 0, 0, 1, 1, 1], [(3, 0)]),
        ([0, 0, 1, 1, 1, 1], []),  # two things either side of a missed cut
        ([0, 1, 2, 3, 4, 4], []),  # a slow pan over things with a photo each
    ],
)
def test_frames_that_a_wrong_label_spread_to_do_not_vouch_for_it(given, doubted):
    first, second = arc(0, 1, 40), arc(2, 3, 40)
    samples = samples_of([*first[[0, 10, 20, 35]], *second[[0, 30]]], given, [first, second])
    labels = spread_labels(samples)
    assert [(doubt.row, labels[doubt.rival]) for doubt in find_doubts(samples, labels)] == doubted


def test_footage_of_other_things_casts_no_doubt():
    photos = unit(AXES[[0, 0, 1, 1]] + 0.2 * AXES[[4, 4, 4, 6]])
    samples = samples_of(photos, [0, 0, 1, 1], [arc(4, 5), arc(6, 7)])
    assert not find_doubts(samples, spread_labels(samples))


def test_suggestions_cover_unreached_spans_first_with_sharp_distinct_frames():
    samples = samples_of([], [], [arc(0, 1), arc(2, 3, 200), arc(4, 5, 6)])
    sharpness = np.where(np.arange(226) % 3, 0.2, 1.0)
    rows = list(choose_frames(samples, samples.span == 0, np.zeros(226), sharpness, 100 * samples.embedding))
    assert samples.span[rows[:2]].tolist() == [1, 2]
    assert (sharpness[rows[:6]] == 1).all()
    assert len(set(rows)) == len(rows) < 60


def test_a_thing_behind_a_missed_cut_is_suggested_before_more_of_a_known_one():
    hiding = np.concatenate([arc(0, 1, 30), arc(2, 3, 30)])
    samples = samples_of([], [], [hiding, arc(4, 5, 30), arc(4, 5, 30), arc(4, 5, 30)])
    looks = np.random.default_rng(0).uniform(0, 255, (150, 8))
    rows = list(choose_frames(samples, np.zeros(150, bool), np.zeros(150), np.ones(150), looks))
    assert {min(row // 30, 2) for row in rows[:3]} == {0, 1, 2}
    assert sorted(rows) == list(range(150))


def test_smoothing_mends_a_flicker_but_never_crosses_a_cut():
    truth = np.array([0] * 10 + [1] * 2)
    voter = Voter(AXES[:2], np.ones(2), np.arange(2)[:, None], 2, 1, 1, 0.01, Calibration())
    votes = voter.vote(AXES[np.where(np.arange(12) == 4, 1, truth)])
    votes = dataclasses.replace(votes, confidence=np.full(12, 0.9, np.float32))
    best, confidence = smooth(votes, np.arange(12) / 12, truth, 1.0)
    assert (best == truth).all()
    assert np.allclose(confidence, 0.9)
