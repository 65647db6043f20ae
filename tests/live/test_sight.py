"""A camera that sends pictures but cannot see, and healthy ones that look a little like it."""

import threading
import tomllib
from itertools import groupby

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import tck
from tck.live.settings import CameraSettings
from tck.live.sight import Sight
from tck.media.encode import writing_video
from tck.media.freezing import Freezing
from tck.media.inputs import source_of
from tck.media.source import Sample
from tck.media.stillness import Attention, thumbnail_of
from tck.media.video import Frame
from tck.rendered import tabletop
from tck.rendered.turntable import Block
from tools.blind import blind_frames
from tools.door import Moment, frame_at

RATE = 4
DOOR = {"points": [[150, 60], [330, 60], [330, 210], [150, 210]]}
LINE = {"points": [[200, 0], [200, 256]]}
RANDOM = np.random.default_rng(0)


def at(hour, opened=0):
    return frame_at(Moment(hour, opened), np.random.default_rng(0))


def noisy(picture):
    return (picture + RANDOM.normal(0, 2, (*picture.shape[:2], 1))).clip(0, 255).astype(np.uint8)


def shifted(picture, across, down=0):
    return cv2.warpAffine(picture, np.float32([[1, 0, across], [0, 1, down]]), picture.shape[1::-1], borderMode=1)


def stamped(picture, second=0):
    ImageDraw.Draw(image := Image.fromarray(picture)).text((8, 4), f"2024-05-06 12:00:{second:02}", font_size=16)
    return np.asarray(image)


def sight_of(*shots, **drawn):
    """Each problem in turn, and the Sight at the end. A shot is a picture and its seconds."""
    sight = Sight(CameraSettings(source=0, **(drawn or {"zone": [DOOR]})))
    problems = []
    for number, picture in enumerate(picture for picture, seconds in shots for _ in range(round(RATE * seconds))):
        sight.look(sample := Sample(noisy(picture), picture.shape[:2], number / RATE), ())
        sight.judge(sample, is_named=False)
        problems.append(sight.problem)
    return [problem for problem, _ in groupby(problems)], sight


def test_each_kind_of_blindness_is_blank_even_under_a_clock_until_it_is_over():
    for blind in blind_frames([Image.fromarray(at(12))]):
        assert sight_of((at(12), 2), (stamped(blind), 11), (at(12), 1))[0] == [None, "blank", None]
    assert sight_of((np.zeros_like(at(12)), 11))[0] == [None, "blank"]


@pytest.mark.parametrize("turn", ["swung", "rolled", "elsewhere"])
def test_a_camera_that_points_elsewhere_is_moved_until_it_is_turned_back(turn):
    rolled = cv2.warpAffine(at(12), cv2.getRotationMatrix2D((240, 135), 12, 1), (480, 270), borderMode=1)
    other = {"swung": shifted(at(12), -50, 10), "rolled": rolled, "elsewhere": at(12)[::-1, ::-1]}[turn]
    assert sight_of((at(12), 2), (other, 12), (at(12), 2))[0] == [None, "moved", None]


@pytest.mark.parametrize(("across", "down"), [(4, 0), (-14, 7), (0, -10)])
def test_a_small_shift_is_followed(across, down):
    problems, sight = sight_of((at(12), 2), (moved := shifted(at(12, 1), across, down), 12))
    assert problems == [None]
    assert sight.shift * (480, 270) == pytest.approx((across, down), abs=1)
    assert (
        np.abs(sight.steadied(Sample(moved, (270, 480), 0)).picture - at(12, 1).astype(int))[20:-20, 20:-20].mean() < 2
    )


def test_a_camera_that_creeps_is_moved_in_the_end():
    assert sight_of(*((shifted(at(12), step), 2) for step in range(36)))[0] == [None, "moved"]


def test_no_change_of_light_and_nothing_that_passes_is_a_problem():
    van = at(12)
    van[30:, 40:440] = 200
    day = [(at(hour, int(hour) % 2), 3) for hour in np.arange(12, 32, 0.5)]
    lamp = [(at(22) // 8, 12), (at(12), 12), (at(12) // 16, 12), (at(22), 12)]
    problems, sight = sight_of(*day, *lamp, (at(12), 2), (van, 8), (at(12), 1), (np.zeros_like(van), 3), (at(12), 1))
    assert (problems, sight.shift.any()) == ([None], False)


def test_a_real_car_park_by_day_and_night_is_no_problem_and_a_knock_there_is(data):
    root = data / "states/lot"
    zones = tomllib.loads((root / "watch.toml").read_text())["camera"][0]["zone"]
    frames = [
        np.asarray(Image.open(file)) for part in ("unlabelled", "dev") for file in sorted((root / part).iterdir())
    ]
    assert sight_of(*((frame, 11) for frame in frames), (shifted(frames[-1], 90), 12), zone=zones)[0] == [None, "moved"]


def test_a_belt_that_fills_the_picture_may_start_and_stop():
    belt = cv2.resize(RANDOM.integers(0, 256, (27, 480, 3), np.uint8), (4800, 270))
    running = [(belt[:, left : left + 480], 1 / RATE) for left in range(0, 1500, 30)]
    assert sight_of((running[0][0], 3), *running, (running[-1][0], 15), line=[LINE])[0] == [None]


def frozen_from(pictures):
    freezing = Freezing()
    return next(
        (at / RATE for at, each in enumerate(pictures) if freezing.is_frozen(thumbnail_of(each), at / RATE)), None
    )


def test_only_a_camera_that_had_noise_and_has_lost_it_is_frozen():
    scene = at(12)
    live = [noisy(scene) for _ in range(60 * RATE)]
    assert frozen_from(live) is None
    assert frozen_from([scene] * 60 * RATE) is None
    assert frozen_from(live[: 10 * RATE] + [stamped(live[0], at // RATE) for at in range(50 * RATE)]) == pytest.approx(
        45, abs=5
    )


def written(path, shots, rate=12):
    with writing_video(path, rate=rate) as writer:
        frames = (picture for picture, seconds in shots for _ in range(round(rate * seconds)))
        for number, frame in enumerate(frames):
            writer.write(frame() if callable(frame) else frame, number / rate)
    return path


def test_a_clock_wakes_nothing_and_a_change_in_a_zone_does(tmp_path):
    def taken(attention):
        samples = source_of(video).watched(None, Frame.pixels, threading.Event(), attention)
        return [sample.time for sample in samples if sample.time > 2.5]

    video = written(tmp_path / "a.mp4", [(stamped(at(12, second >= 7), second), 1) for second in range(8)])
    for attention in (Attention(), Attention([DOOR["points"]], everywhere=False)):
        assert sum(time < 7 for time in taken(attention)) == 4
        assert sum(time >= 7 for time in taken(attention)) == 12
    assert len(taken(Attention([[(0, 0), (200, 0), (200, 30), (0, 30)]], everywhere=False))) > 50


def zones_told(model, video, corners, size):
    points = [[corners[x], corners[y]] for x, y in ((0, 1), (2, 1), (2, 3), (0, 3))]
    settings = video.with_suffix(".toml")
    settings.write_text(f"[[camera]]\nsize = {list(size)}\n[[camera.zone]]\npoints = {points}")
    return [
        [*each["counts"]] for each in tck.watch(model, video, config=settings, threshold=0) if each["type"] == "zone"
    ]


def test_a_thing_that_is_too_small_for_the_shortcut_is_noticed_all_the_same(model, names, tmp_path, monkeypatch):
    monkeypatch.setattr("tck.media.stillness.CHANGE", 255)
    video = written(tmp_path / "a.mp4", [(Block(1).view(0), 5), (Block(2).view(0), 5)])
    assert zones_told(model, video, (0, 0, 96, 96), (96, 96)) == [[names[1]], [names[2]]]


def test_a_squeezed_stream_is_stretched_back(model, tmp_path, monkeypatch):
    shapes = set()
    inputs = tck.embedders.embedder.Embedder.inputs

    def noting(self, images):
        images = list(images)
        shapes.update(image.shape[:2] for image in images)
        return inputs(self, images)

    monkeypatch.setattr("tck.embedders.embedder.Embedder.inputs", noting)
    video = written(tmp_path / "a.mp4", [(cv2.resize(np.hstack([Block(1).view(0)] * 2), (144, 96)), 2)])
    assert zones_told(model, video, (0, 0, 90, 90), (192, 96))
    assert (90, 90) in shapes


def test_a_grey_picture_gives_no_name_that_rests_on_colour(own_model, tmp_path):
    colours = {"red": (200, 60, 60), "green": (40, 140, 70)}
    discs = {
        name: cv2.circle(np.full((96, 96, 3), 230, np.uint8), (48, 48), 30, each, -1) for name, each in colours.items()
    }
    for name, disc in discs.items():
        (tmp_path / "discs" / name).mkdir(parents=True)
        Image.fromarray(disc).save(tmp_path / "discs" / name / "0.png")
    tck.add(own_model, tmp_path / "discs")
    grey = np.asarray(Image.fromarray(discs["red"]).convert("L").convert("RGB"))
    video = written(tmp_path / "a.mp4", [(discs["red"], 2), (grey, 2), (discs["green"], 2)])
    assert tck.load(own_model, threshold=0.1)(grey).label
    for model in (own_model, tck.export(own_model)["path"]):
        told = [each["label"] for each in tck.watch(model, video, threshold=0.1) if each["type"] == "label"]
        assert told == ["red", None, "green"]


def framed(blocks):
    """The table, between a wall and a floor that stay where they are."""
    scene = tabletop.scene(blocks)[0]
    scene[:36] = scene[-36:] = np.random.default_rng(1).integers(0, 256, (4, 32, 3)).repeat(9, 0).repeat(12, 1)
    return scene


@pytest.mark.parametrize("problem", ["moved", "frozen"])
def test_a_line_counts_nothing_while_its_camera_cannot_see_and_counts_on_after(finding, tmp_path, problem):
    waiting = framed([(1, 0, 110, 80)])
    fault = {"moved": [(shifted(waiting, 60), 12)], "frozen": [(lambda: noisy(waiting), 8), (waiting, 48)]}[problem]
    passing = [(framed([(1, 0, left, 80)]), 1 / 6) for left in range(110, 290, 14)]
    video = written(tmp_path / "a.mp4", [(waiting, 3), *fault, (framed([(1, 0, 104, 80)]), 2), *passing], rate=6)
    events = list(tck.watch(finding / "model", video, line="200,0,200,256"))
    assert [each.get("problem", each["type"]) for each in events] == ["camera", problem, None, "crossed", "camera"]
    assert events[-2]["counts"] == {"block-1": 1}


@pytest.mark.parametrize("light", [0.5, 1.6])
def test_a_camera_that_is_turned_to_a_darker_or_brighter_place_is_moved(light):
    elsewhere = cv2.convertScaleAbs(at(12)[::-1, ::-1], alpha=light)
    assert sight_of((at(12), 2), (elsewhere, 12), (at(12), 2))[0] == [None, "moved", None]


@pytest.mark.parametrize(("step", "rest"), [(2, 0), (8, 4)])
def test_a_slow_or_stepping_belt_is_not_followed_and_a_knock_beside_it_is_still_seen(step, rest):
    belt = cv2.resize(RANDOM.integers(0, 256, (20, 200, 3), np.uint8), (1600, 160))

    def scene(left):
        return np.vstack([at(12)[:55], belt[:, left : left + 480], at(12)[215:]])

    running = [(scene(at * step), 1 / RATE + rest * (at % 8 == 0)) for at in range(48)]
    problems, sight = sight_of((scene(0), 3), *running, line=[LINE])
    assert (problems, sight.shift.any()) == ([None], False)
    assert sight_of((scene(0), 3), *running, (scene(0)[::-1], 12), line=[LINE])[0] == [None, "moved"]
