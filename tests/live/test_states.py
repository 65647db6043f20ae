"""Watching with a model that has zones."""

import json

import numpy as np
import pytest

import tck
from tck.live.seeing import Seen
from tck.live.settings import ZoneSettings
from tck.live.states import StateRule
from tck.media.encode import writing_video
from tck.media.source import Sample
from tck.model.answers import Found
from tools import rig
from tools.door import Moment, frame_at

RATE = 10


def told(*stretches, **settings):
    """Each stretch has its seconds, and the labels that its frames take in turn."""
    rule = StateRule([ZoneSettings(points=[[0, 0], [9, 0], [9, 9]], **settings)])
    labels = [labels[at % len(labels)] for seconds, *labels in stretches for at in range(round(RATE * seconds))]
    return [
        (at / RATE, happening.details["label"])
        for at, label in enumerate(labels)
        for happening in rule.update(
            Seen(Sample(np.zeros((9, 9, 3)), (9, 9), at / RATE), (), list, states={"zone": Found(label, 0.9, ())})
        )
    ]


def test_a_state_outlasts_a_short_blocking_even_one_that_looks_like_the_other_state_now_and_then():
    assert told((3, "shut"), (8, None, None, "open"), (3, "shut")) == [(1.5, "shut")]


def test_a_blocking_that_lasts_is_unknown():
    assert told((3, "shut"), (15, None), (3, "shut")) == [(1.5, "shut"), (12.9, None), (19.5, "shut")]
    assert told((3, "shut"), (15, None), hold=60) == [(1.5, "shut")]
    assert told((3, None)) == [(1.5, None)]


@pytest.mark.parametrize("moving", [4, 9.5])
def test_a_change_is_told_once_and_not_by_way_of_unknown(moving):
    found = told((3, "shut"), (moving, None, "open", None), (5, "open"))
    assert [label for _, label in found] == ["shut", "open"]


def test_a_video_gives_each_zones_state_and_the_totals(door, tmp_path):
    rng = np.random.default_rng(0)
    closed, opened = (frame_at(Moment(13, state), rng) for state in (0, 1))
    hidden = closed.copy()
    hidden[50:220, 140:236] = 30
    with writing_video(video := tmp_path / "door.mp4") as writer:
        for frame, seconds in ((closed, 3), (hidden, 3), (closed, 2), (opened, 3), (hidden, 13)):
            for _ in range(12 * seconds):
                writer.write(frame)
    events = [each for each in tck.watch(door / "model", video) if each["type"] == "label"]
    assert [each["label"] for each in events if each["zone"] == "left"] == ["closed", "open", None]
    assert [each["label"] for each in events if each["zone"] == "右"] == ["closed", "open", "closed"]
    assert (events[-1]["counts"], events[-1]["unknown"]) == ({"closed": 1, "open": 0}, 1)


def test_each_of_a_folders_stills_is_answered_for_the_zones_that_the_settings_give(door, tmp_path):
    zone = "[[camera]]\n[[camera.zone]]\nname = 'half'\npoints = [[150, 60], [240, 60], [240, 210], [150, 210]]"
    (tmp_path / "watch.toml").write_text(zone)
    for number, state in enumerate(("closed/0000", "open/0001", "closed/0002")):
        (tmp_path / "stills").mkdir(exist_ok=True)
        (tmp_path / f"stills/{number}.jpg").write_bytes((door / f"labelled/{state}.jpg").read_bytes())
    events = tck.watch(door / "model", tmp_path / "stills", config=tmp_path / "watch.toml")
    assert [(each["zone"], each["label"], each["path"][-5]) for each in events if each["type"] == "label"] == [
        ("half", "closed", "0"),
        ("half", "open", "1"),
        ("half", "closed", "2"),
    ]


def test_a_naming_model_says_why_separate_photos_gave_no_answer(model, files, run):
    assert "use tck predict" in run("watch", model, files / "new/new-5").stderr


def test_home_assistant_gets_an_enum_for_each_zone_and_a_total_for_each_state(door, broker):
    with rig.Subscriber(broker) as subscriber:
        list(tck.watch(door / "model", door / "labelled/open", mqtt=broker.address))
        rig.wait_for(lambda: subscriber.said("tck/camera/availability")[-1:] == [b"offline"])
    configs = [json.loads(text) for _, topic, text in subscriber.messages if topic.endswith("/config")]
    entities = {each["name"]: each for each in configs}
    values = {name: subscriber.said(each["state_topic"])[-1] for name, each in entities.items()}
    expected = {"left": b"open", "右": b"open", "Total open": b"2", "Total closed": b"0", "Total unknown": b"0"}
    assert expected.items() <= values.items()
    assert (entities["left"]["device_class"], entities["left"]["options"]) == ("enum", ["closed", "open"])
    assert json.loads(subscriber.said(entities["left"]["json_attributes_topic"])[-1])["confidence"] > 0.8
