"""Tracking and counting, on boxes whose truth is known."""

import numpy as np
import pytest

from tck.live.census import LineCensus, TrackCensus
from tck.live.crossing import Gate
from tck.locate.tracking import ACCELERATION, JITTER, Tracker
from tck.model.following import in_hindsight
from tools.counting import CASES, LINE, RECORDED, Case, crossings, crowd, followed, outcome, recorded, thing


def directions(case):
    return [crossing.direction for crossing in crossings(case)]


def boxes_of(*rows):
    return np.array(rows, float).reshape(-1, 6)[:, :4]


@pytest.mark.parametrize("make", [make for make in CASES.values() if make is not crowd])
def test_each_hard_case_counts_right(make):
    for seed in range(6):
        case = make(np.random.default_rng(seed))
        assert directions(case) == ["forward"] * case.forward + ["back"] * case.back, seed
        assert case.things in (None, outcome(case)[2]), seed


@pytest.mark.parametrize("name", RECORDED)
def test_the_recorded_cases_count_right(data, name):
    assert directions(recorded(data / "counting", name)) == ["forward"] * RECORDED[name]


def test_a_crowd_is_counted_through_a_finders_faults():
    found = directions(crowd(np.random.default_rng(0)))
    assert found.count("forward") - found.count("back") == pytest.approx(40, abs=1)


@pytest.mark.parametrize("seed", range(8))
def test_forward_turns_with_the_line_and_its_ends_matter(seed):
    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    def turned(x, y):
        return turn @ [x, y] + [320, 180]

    def passing(y, step):
        gate = Gate((*turned(0, -50), *turned(0, 50)))
        frames = [[thing(*turned(x, y))] for x in range(-97, 100, 10)[::step]]
        return [(time, each.direction) for time, seen in followed(frames, 1) for each in gate.crossings(seen)]

    assert passing(20, 1) == [(10, "forward")]  # the first frame beyond the line
    assert passing(-45, -1) == [(10, "back")]
    assert passing(60, 1) == []


def test_a_line_counts_either_way_but_not_what_returns():
    frames = [[thing(x), thing(640 - x, 60, name=1), thing(340 - abs(x - 400) / 2, 300)] for x in range(200, 600, 10)]
    census = LineCensus(LINE)
    assert len(list(census.counting(followed(frames), 0))) == len(frames)
    assert census.counts() == {"bolt": 1, "nut": 1}


@pytest.mark.parametrize("hidden", [0, 6])
def test_a_part_that_is_swapped_in_place_is_two_things(hidden):
    frames = [[thing(100)]] * 36 + [[]] * hidden + [[thing(100, name=1)]] * 36
    census = TrackCensus()
    named = [(found.track, found.label) for each in census.counting(followed(frames), 10) for found in each.things]
    assert named == [(1, "bolt")] * 36 + [(2, "nut")] * 36
    assert census.counts() == {"bolt": 1, "nut": 1}


def test_a_stranger_in_a_known_things_place_loses_its_name():
    frames = [[thing(100)]] * 240 + [[thing(100, score=0.4)]] * 14
    assert [seen[0].found.label for _, seen in followed(frames)][-16::15] == ["bolt", None]


def test_a_few_misnamed_frames_are_outvoted():
    frames = [[thing(100, name=20 <= at < 26)] for at in range(60)]
    assert {each.things[0].label for each in in_hindsight(followed(frames), 10)} == {"bolt"}
    assert {seen[0].found.track for _, seen in followed(frames)} == {1}


@pytest.mark.parametrize("name", [0, 1])
def test_a_thing_inside_anothers_box_is_tracked_if_it_stays(name):
    whole = thing(200, size=120)
    inner = thing(210, name=name)
    staying = [[whole]] * 12 + [[whole, inner]] * 12
    assert [sighting.found.track for sighting in list(followed(staying))[-1][1]] == [1, 2]
    flickering = [[whole], [whole, inner], [whole, inner]] * 12
    assert {sighting.found.track for _, seen in followed(flickering) for sighting in seen} == {1}


def test_a_faint_shadow_is_not_counted_and_a_sure_neighbour_is():
    for score, things in ((0.7, 1), (0.9, 2)):
        frames = [[thing(x, score=0.95), thing(x - 6, 158, score=score)] for x in range(100, 500, 8)]
        assert directions(Case(frames, things)) == ["forward"] * things


def test_a_track_whose_last_boxes_slip_back_does_not_take_a_newcomer():
    leaving = [[thing(x, size=80)] for x in [*range(200, 460, 10), 420, 385, 380]]
    coming = [[thing(x, size=80)] for x in range(120, 400, 10)]
    assert directions(Case([*leaving, *[[]] * 16, *coming], 2)) == ["forward"] * 2


def test_a_parked_thing_that_a_hand_half_hides_has_not_crossed():
    whole = [[255, 130, 355, 230, 0.9, 0]]
    half = [[315, 130, 355, 230, 0.9, 0]]
    assert directions(Case([whole] * 12 + [half] * 12 + [whole] * 12, 0)) == []


def test_a_weak_box_continues_a_track_for_a_while_but_starts_none():
    tracker = Tracker()
    numbers = [
        tracker.update(at / 12, boxes_of(thing(100 + 5 * at), thing(300)), [0.9 if at < 3 else 0.3, 0.3])
        for at in range(48)
    ]
    assert numbers[:36] == [[1, 0]] * 36
    assert numbers[-1] == [0, 0]


def test_tracks_keep_their_things_through_a_meeting_and_then_end():
    tracker = Tracker()
    numbers = set()
    for at in range(30):
        things = {"right": thing(10 * at, 20), "left": thing(300 - 10 * at, 28), "fast": thing(28 * at, 120)}
        seen = [name for name in things if not (name == "left" and 13 <= at < 19)]
        numbers |= set(zip(seen, tracker.update(at / 12, boxes_of(*map(things.get, seen))), strict=True))
    assert numbers == {("right", 1), ("left", 2), ("fast", 3)}
    for at in range(30, 60):
        tracker.update(at / 12, boxes_of())
    assert not tracker.live


def test_the_filter_is_the_least_squares_estimate():
    """For a linear model with Gaussian noise, the Kalman filter's last state solves one batch problem."""
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.05, 0.15, 12))
    places = 100 + 30 * times + rng.normal(0, 1, 12)
    tracker = Tracker()
    for time, x in zip(times, places, strict=True):
        tracker.update(time, boxes_of(thing(x)))
    # The unknowns are the place and speed at the second sighting, and the acceleration of each later step.
    place, speed, *pushes = unknowns = np.eye(12)
    rows = [place - speed * (times[1] - times[0]), place]
    for push, seconds in zip(pushes, np.diff(times)[1:], strict=True):
        place = place + speed * seconds + push * seconds**2 / 2
        speed = speed + push * seconds
        rows.append(place)
    system = np.vstack([np.array(rows) / JITTER, unknowns[2:] / ACCELERATION])
    solution = np.linalg.lstsq(system, np.append(places / JITTER, np.zeros(10)), rcond=None)[0]
    assert (tracker.live[1].centre[0], tracker.live[1].speed[0]) == pytest.approx((place @ solution, speed @ solution))


def test_a_flicker_over_the_line_is_no_crossing():
    assert directions(Case([[], [thing(305)], [thing(335)], [], []], 0)) == []
