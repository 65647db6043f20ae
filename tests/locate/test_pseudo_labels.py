"""Pseudo-labels for unlabelled scenes, with a finder and looks that are made up."""

import dataclasses

import numpy as np
import pytest

from tck.base.progress import silent
from tck.embedders.pretrained.second_opinion import second_opinion
from tck.heads.head import HeadSettings
from tck.locate.boxes import with_room
from tck.locate.locator import Regions
from tck.locate.pseudo_labels.judge import DISMISSED, SURE, Verdicts, judged
from tck.locate.pseudo_labels.labeller import by_track
from tck.locate.pseudo_labels.looks import COLOURS
from tck.locate.pseudo_labels.proposals import NOTHING, UNSURE, Proposals, looked_at, proposals_in
from tck.locate.pseudo_labels.uses import scenes_of


def proposals_of(boxes, objectness, tracks=None, labels=None):
    count = len(boxes)
    return Proposals(
        np.zeros(count, int),
        np.array(boxes, np.float32),
        np.full(count, 8.0),
        np.array(objectness, np.float32),
        np.array(tracks or range(count)),
        np.array(labels or [UNSURE] * count),
        np.ones(count),
    )


def test_only_what_the_teacher_and_the_finder_both_believe_is_sure():
    rng = np.random.default_rng(0)
    labels = np.repeat([-1, 0, 2], 30)
    kinds = np.eye(4, COLOURS.stop)
    known = kinds[labels] + rng.normal(0, 0.005, (90, COLOURS.stop))
    cases = {  # the look, the box and the objectness
        "plain": (2, [0, 0, 10, 10], 0.99),
        "a part of it": (2, [1, 1, 6, 6], 0.9),
        "faint": (0, [20, 0, 30, 10], 0.2),
        "backdrop": (-1, [40, 0, 50, 10], 0.99),
    }
    looks, boxes, objectness = zip(*cases.values(), strict=True)
    verdicts = judged(known, labels, kinds[list(looks)], proposals_of(boxes, objectness))
    assert verdicts.best[:3].tolist() == [2, 2, 0]
    assert (verdicts.score > SURE).tolist() == [True, False, False, False]
    assert (verdicts.any_score < DISMISSED).tolist() == [False, False, False, True]


def test_one_sure_frame_labels_its_track_unless_another_contradicts_it():
    proposals = proposals_of([[0, 0, 1, 1]] * 7, [1] * 7, tracks=[0, 0, 0, 1, 1, 2, 3])
    scores = np.array([0.2, 0.9, 0.9, 0.9, 0.01])
    labelled = by_track(proposals, np.array([0, 2, 3, 4, 5]), Verdicts(np.array([0, 1, 0, 1, 0]), scores, scores))
    assert labelled.label.tolist() == [1, 1, 1, UNSURE, UNSURE, NOTHING, UNSURE]


def test_a_frame_in_which_a_thing_was_missed_gets_its_box(collection_of):
    places = iter([0, 2, 4, None, None, 10])

    def finder(image, least):
        boxes = np.array([[left, 0, left + 20, 20] for left in [next(places)] if left is not None], np.float32)
        return Regions(with_room(boxes.reshape(-1, 4)), np.ones(len(boxes)), None)

    proposals = proposals_in(collection_of([], [6]), finder, silent)
    assert proposals.track.tolist() == [0] * 6
    assert proposals.box[:, 0] == pytest.approx([0, 2, 4, 6, 8, 10], abs=1e-3)
    assert proposals.objectness.tolist() == [1, 1, 1, 0, 0, 1]


def test_no_thing_is_followed_over_a_gap_in_the_kept_frames(collection_of):
    collection = dataclasses.replace(collection_of([], [4]), time=np.array([0, 0.1, 60, 60.1]))
    assert [run.tolist() for run in looked_at(collection)] == [[0, 1], [2, 3]]


def test_what_either_suspects_is_not_backdrop(collection_of):
    boxes = [[0, 0, 4, 4], [1, 1, 3, 3], [4, 4, 6, 6], [6, 6, 8, 8], [0, 6, 2, 8]]
    proposals = proposals_of(boxes, [1, 1, 0.1, 0.95, 0.3], labels=[0, UNSURE, UNSURE, NOTHING, NOTHING])
    scene = scenes_of(proposals, collection_of([], [1]))[0]
    assert (8 * scene.boxes).tolist() == boxes[:1]
    assert (8 * scene.unsure).tolist() == boxes[2:4]


def test_a_tracks_faint_ends_take_no_label_but_its_faint_middle_does():
    proposals = proposals_of([[0, 0, 1, 1]] * 6, [0.1, 0.9, 0.1, 0.8, 0.1, 0.1], tracks=[0] * 6)
    scores = np.array([0.9])
    labelled = by_track(proposals, np.array([1]), Verdicts(np.array([1]), scores, scores))
    assert labelled.label.tolist() == [UNSURE, 1, 1, 1, UNSURE, UNSURE]


def test_a_guess_is_dropped_if_the_labelled_pictures_alone_contradict_it(examples_of):
    guesses = [0] * 10 + [1]
    examples = examples_of([0, 1], [1] * 11).with_reach(np.array([-1, -1, *guesses]))
    vectors = np.array([[1, 0], [0, 1], *[[0.9, 0.1]] * 11], np.float32)
    opinion = second_opinion(examples, vectors, HeadSettings())
    assert opinion.examples.reached[2:].tolist() == [0] * 10 + [-1]
    assert opinion.usual_distance == pytest.approx(np.log(0.02 + 0.01 * 0.5), abs=1e-3)
