"""Every kind of source gives timed frames, and says where there is a cut or a gap."""

import gc
import threading
import time
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from tck.data.cache import Cache
from tck.data.keeping import Keeping
from tck.errors import TckError
from tck.media.encode import writing_video
from tck.media.inputs import source_of
from tck.media.video import Frame
from tck.rendered.turntable import Block


def scene(seed):
    cells = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
    return cv2.resize(cells, (96, 96), interpolation=cv2.INTER_CUBIC)


def turn(number):
    return [Block(number).view(5 * at) for at in range(30)]


def written(path, frames, times=None):
    with writing_video(path) as writer:
        for at, frame in enumerate(frames):
            writer.write(frame.astype(np.uint8), times and times[at])
    return path


def shot_starts(source, fps=None):
    return (np.flatnonzero(np.diff([sample.shot for sample in source_of(source).samples(fps)])) + 1).tolist()


def test_a_file_says_where_its_cuts_and_gaps_are(tmp_path):
    video = written(tmp_path / "a.mp4", turn(1) + turn(2), [at / 12 + 600 * (at >= 45) for at in range(60)])
    assert shot_starts(video) == [30, 45]
    assert shot_starts(video, fps=6) == [15, 23]


def test_a_frame_is_freed_without_the_garbage_collector(tmp_path):
    video = written(tmp_path / "a.mp4", turn(1))
    gc.collect()
    gc.disable()
    try:
        assert len(list(source_of(video).samples())) == 30
        assert not [each for each in gc.get_objects() if type(each) is av.VideoFrame]
    finally:
        gc.enable()


def test_a_watched_scene_that_is_still_gives_a_frame_a_second_until_it_changes(tmp_path):
    still, *moving = (cv2.resize(view, (320, 320)) for view in turn(1))
    noise = np.random.default_rng(0).integers(-4, 5, (66, 320, 320, 3), np.int16)
    video = written(tmp_path / "a.mp4", [*(still + noise).clip(0, 255), *moving])
    taken = [round(12 * sample.time) for sample in source_of(video).watched(None, Frame.pixels, threading.Event())]
    assert taken == [*range(25), 36, 48, 60, *range(66, 95)]


def test_so_does_a_folder_of_frames(tmp_path):
    for at, frame in enumerate(turn(1) + turn(2)):
        Image.fromarray(frame).save(tmp_path / f"{at}.png")
    (tmp_path / "45.png").write_bytes(b"damaged")
    assert shot_starts(tmp_path) == [30, 45]


def test_frames_that_are_always_far_apart_have_no_gap(tmp_path):
    assert shot_starts(written(tmp_path / "a.mp4", turn(1), [2.0 * at for at in range(30)])) == []


@pytest.mark.parametrize("dark", [0, 60])
@pytest.mark.parametrize("ramp", [12, 36, 120])
def test_a_slow_fade_between_still_scenes_is_one_cut(tmp_path, ramp, dark):
    shares = np.linspace(0, 1, ramp)
    fade = [scene(1) * share for share in shares[::-1]] + [scene(1) * 0] * dark + [scene(2) * share for share in shares]
    video = written(tmp_path / "a.mp4", [scene(1)] * 36 + fade + [scene(2)] * 36)
    for cuts in (shot_starts(video), Cache().clip(video, "a", Keeping(64, 64, 64)).cuts):
        assert len(cuts) == 1
        assert 36 < cuts[0] <= 36 + len(fade)


@pytest.mark.parametrize("length", [12, 36, 120])
def test_a_slow_dissolve_between_still_scenes_is_one_cut(tmp_path, length):
    blends = [scene(1) * (1 - share) + scene(2) * share for share in np.linspace(0, 1, length)]
    video = written(tmp_path / "a.mp4", [scene(1)] * 36 + blends + [scene(2)] * 36)
    for cuts in (shot_starts(video), Cache().clip(video, "a", Keeping(64, 64, 64)).cuts):
        assert len(cuts) == 1
        assert 36 < cuts[0] <= 36 + length


def test_a_real_fade_under_a_caption_is_found_in_time(data):
    for cuts in (
        shot_starts(data / "awkward/fade.mp4"),
        Cache().clip(data / "awkward/fade.mp4", "a", Keeping(96, 96, 96)).cuts,
    ):
        assert len(cuts) == 1
        assert 120 <= cuts[0] <= 190


def test_a_camera_that_fails_is_opened_again_and_says_so(camera, caplog):
    shots = [sample.shot for sample in islice(source_of(0).samples(), 12)]
    assert shots[0] == 0 < shots[-1]
    assert "camera 0: stopped sending pictures" in caplog.text
    with pytest.raises(TckError, match="camera 1: cannot be opened"):
        next(source_of(1).frames())


def test_a_slow_reader_of_a_camera_gets_the_newest_frame(camera):
    frames = source_of(0).frames()
    assert next(frames).index < 4
    time.sleep(0.5)
    assert next(frames).time > 0.2
