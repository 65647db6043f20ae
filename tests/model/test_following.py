"""The vote on a track's name."""

from itertools import count

import numpy as np

from tck.heads.calibrator import Calibrator
from tck.heads.vote import Vote
from tck.model.following import Life

HEAD = Vote(("a", "b"), np.eye(2), np.arange(2)[:, None], calibrator=Calibrator(threshold=0.75))
BOX = np.array([10, 10, 50, 50.0])


def names_along(views, speed=20, whole=True):
    """After each view, at ten a second. A view is a class and a confidence."""
    life = Life(HEAD, count(1), 0)
    names = []
    for at, (best, confidence) in enumerate(views):
        life.vote(at / 10, BOX + speed * at, best, confidence, whole)
        names.append(life.found(at / 10, BOX).label)
    return names


def test_clear_views_name_a_track_however_poor_the_rest():
    assert names_along([(0, 0.2)] * 5 + [(0, 0.95)] * 3 + [(1, 0.1)] * 20)[-1] == "a"


def test_a_glimpse_at_the_pictures_edge_does_not():
    assert names_along([(0, 0.2)] * 5 + [(0, 0.95)] * 3, whole=False)[-1] is None


def test_clear_views_that_disagree_leave_it_unknown():
    assert names_along([(0, 0.95), (1, 0.95)] * 5)[-1] is None


def test_a_thing_that_lies_still_near_the_threshold_does_not_flicker():
    assert set(names_along([(0, 0.8)] * 3 + ([(0, 0.6)] * 15 + [(0, 0.8)]) * 4, speed=0)[2:]) == {"a"}


def test_but_one_that_is_swapped_for_a_stranger_loses_its_name():
    assert names_along([(0, 0.95)] * 15 + [(0, 0.1)] * 15, speed=0)[-1] is None


def test_one_lucky_view_does_not_name_a_thing_for_good():
    assert names_along([(0, 0.05)] * 5 + [(0, 0.8)] + [(0, 0.05)] * 100)[-1] is None
