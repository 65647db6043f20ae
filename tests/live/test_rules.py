"""Rules, given frames whose contents are known."""

from functools import partial

import numpy as np
import pytest

from tck.live.renaming import new_names, renamed_counts
from tck.live.rules import LabelRule, LineRule, ZoneRule
from tck.live.seeing import Seen, labels_within
from tck.live.settings import LineSettings, ZoneSettings
from tck.media.source import Sample
from tck.model.answers import Found
from tools.counting import followed, thing

RATE = 10
TRAY = [[10, 10], [90, 10], [90, 50], [10, 50]]
KIT = ["bolt", "bolt", "nut"]


def scene(at, labels, hand=None, shot=0):
    """The things lie in the tray, but for a bolt beside it. `hand` is the left edge of something bright."""
    picture = np.zeros((60, 120, 3), np.uint8)
    if hand is not None:
        picture[:, hand : hand + 20] = 200
    things = [*(Found(label, 0.9, (20, 20, 30, 30)) for label in labels), Found("bolt", 0.9, (88, 20, 110, 30))]
    return Seen(Sample(picture, (60, 120), at / RATE, shot), things, partial(labels_within, things))


def reports(frames, **settings):
    rule = ZoneRule(ZoneSettings(name="tray", points=TRAY, **settings))
    return [(at, each) for at, frame in enumerate(frames) for each in rule.update(scene(at, *frame))]


def test_a_zone_reports_each_change_once_it_has_settled():
    states = [[], KIT, ["bolt", "nut", "nut", None]]
    found = reports([(labels,) for labels in states for _ in range(40)], expect={"bolt": 2, "nut": 1}, settle=1)
    assert [(at, each.illustrated) for at, each in found] == [(10, True), (50, False), (90, True)]
    assert found[1][1].details["complete"]
    assert found[2][1].details == {
        "zone": "tray",
        "counts": {"bolt": 1, "nut": 2},
        "complete": False,
        "missing": {"bolt": 1},
        "extra": {"nut": 1},
        "unknown": 1,
    }


def test_a_stranger_spoils_a_kit_and_without_expect_nothing_is_judged():
    ((_, judged),) = reports([([*KIT, None],)] * 20, expect={"bolt": 2, "nut": 1})
    assert (judged.details["complete"], judged.details["missing"], judged.details["extra"]) == (False, {}, {})
    ((_, plain),) = reports([(KIT,)] * 20)
    assert plain.details == {"zone": "tray", "counts": {"bolt": 2, "nut": 1}, "unknown": 0}


def test_a_hand_raises_no_alarm_however_slowly_it_passes():
    for frames in (5, 20, 70):
        passing = [(["bolt", None], int(left)) for left in np.linspace(10, 80, frames)]
        assert len(reports([(KIT,)] * 20 + passing + [(KIT,)] * 30)) == 1


def test_movement_beside_the_zone_and_a_flickering_box_delay_nothing():
    frames = [(KIT[: 2 if at % 7 == 6 else 3], 95 + at % 2 * 20) for at in range(60)]
    assert [(at, each.details["counts"]) for at, each in reports(frames)] == [(15, {"bolt": 2, "nut": 1})]


def test_a_zone_that_never_rests_reports_in_the_end():
    assert [at for at, _ in reports([(KIT, 10 + at % 3 * 20) for at in range(100)], settle=1)] == [60]


def test_nothing_settles_across_a_gap():
    assert [at for at, _ in reports([(KIT, None, int(at >= 8)) for at in range(30)], settle=1)] == [18]


def test_a_label_is_told_when_it_has_changed_and_held():
    labels = ["a"] * 10 + ["b"] * 2 + ["a"] * 10 + [None] * 10 + ["b"] * 10
    rule = LabelRule()
    frames = (Seen(scene(at, []).sample, (), list, whole=Found(label, 0.7, ())) for at, label in enumerate(labels))
    assert [each.details["label"] for seen in frames for each in rule.update(seen)] == ["a", None, "b"]


def test_a_line_counts_on_by_class_and_direction():
    rule = LineRule(LineSettings(points=[[320, 0], [320, 360]]), {"forward": {"nut": 5}, "back": {"nut": 1}})
    frames = [[thing(380 - abs(x - 380)), thing(x - 100, 60, name=1)] for x in range(200, 560, 12)]
    seen = (Seen(scene(0, []).sample, (), list, sightings=sightings) for _, sightings in followed(frames))
    told = [each.details for frame in seen for each in rule.update(frame)]
    assert [(each["label"], each["direction"], each["counts"]) for each in told] == [
        ("bolt", "forward", {"bolt": 1, "nut": 4}),
        ("nut", "forward", {"bolt": 1, "nut": 5}),
        ("bolt", "back", {"bolt": 0, "nut": 5}),
    ]
    assert (told[-1]["forward"], told[-1]["back"]) == ({"bolt": 1, "nut": 6}, {"bolt": 1, "nut": 1})


@pytest.mark.parametrize(
    ("after", "counts"),
    [
        ({"screw": [1, 2, 3], "nut": [4, 5]}, {"screw": 7, "nut": 2}),
        ({"nut": [1, 2, 3], "bolt": [4, 5]}, {"nut": 7, "bolt": 2}),
        ({"nut": [1, 2, 3, 4, 5]}, {"nut": 9}),
        ({"screw": [1, 2], "bolt": [3], "nut": [4, 5]}, {"bolt": 7, "nut": 2}),
        ({"washer": [8], "nut": [4, 5]}, {"bolt": 7, "nut": 2}),
    ],
    ids=["renamed", "swapped", "merged", "split", "replaced"],
)
def test_a_total_follows_the_pictures_that_taught_its_class(after, counts):
    assert renamed_counts({"bolt": 7, "nut": 2}, new_names({"bolt": [1, 2, 3], "nut": [4, 5]}, after)) == counts
