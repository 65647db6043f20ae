import os

import cv2
import numpy as np
import pytest

from tck.data.cache import Cache
from tck.data.gather import frames_of
from tck.data.inputs import File
from tck.data.keeping import Keeping
from tck.data.marks import Role
from tck.data.store import FrameStore
from tck.media.encode import writing_video
from tck.media.shots import Differences, find_cuts, numbered_shots, seam_strength, small
from tck.rendered.turntable import Block, film


def turn(number, count=36, step=10):
    return [Block(number).view(step * at) for at in range(count)]


def scene(seed, side=96):
    return cv2.resize(
        np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8), (side, side), interpolation=cv2.INTER_CUBIC
    )


def clip_of(frames, tmp_path, every_frame=False, rate=12, times=None):
    with writing_video(tmp_path / "clip.mp4", rate) as writer:
        for at, frame in enumerate(frames):
            writer.write(frame.astype(np.uint8), None if times is None else times[at])
    return Cache().clip(tmp_path / "clip.mp4", "clip", Keeping(64, 64, 64, every_frame=every_frame))


def test_cuts_are_found_to_the_frame_at_any_rate(tmp_path):
    clip = clip_of(turn(1, 73, 2) + turn(2, 61, 2) + turn(3, 66, 2), tmp_path, rate=60)
    assert (clip.frames, clip.cuts) == (200, [73, 134])
    assert len(clip.kept) == pytest.approx(40, abs=2)


def test_still_shots_and_a_dark_clip_keep_a_frame_each(tmp_path):
    colours = np.repeat([(200, 30, 30), (30, 200, 30), (128, 128, 128)], 20, axis=0)
    clip = clip_of([np.full((32, 32, 3), colour) for colour in colours], tmp_path, rate=25)
    assert (clip.cuts, len(clip.kept)) == ([20, 40], 3)
    assert len(clip_of(np.zeros((9, 32, 32, 3)), tmp_path).kept) == 1


def test_a_flash_is_no_cut_but_a_gap_is(tmp_path):
    frames = turn(1)
    frames[9] = np.minimum(frames[9] * 1.3, 255)
    assert clip_of(frames, tmp_path, times=[at / 12 + 5 * (at >= 20) for at in range(36)]).cuts == [20]


@pytest.mark.parametrize("through_black", [False, True])
def test_no_pair_crosses_a_fade(tmp_path, through_black):
    first, second = ([np.where(view == view[0, 0], scene(n), view) for view in turn(n, 30, 3)] for n in (1, 2))
    shares = np.linspace(0, 1, 12)
    weights = (
        np.column_stack([1 - 2 * shares, 2 * shares - 1]).clip(0)
        if through_black
        else np.column_stack([1 - shares, shares])
    )
    fade = [a * first[18 + at] + b * second[at] for at, (a, b) in enumerate(weights)]
    clip = clip_of(first[:18] + fade + second[12:], tmp_path)
    assert len(clip.cuts) == 1
    assert 22 <= clip.cuts[0] <= 31
    assert clip.dropped["fade"] >= 4


def test_idle_stretches_are_thinned_unless_every_frame_is_asked_for(tmp_path):
    frames = turn(1)
    rng = np.random.default_rng(0)
    frames[10:10] = [(frames[9] + rng.normal(0, 2, frames[9].shape)).clip(0, 255) for _ in range(100)]
    clip = clip_of(frames, tmp_path)
    assert clip.cuts == []
    assert set(range(10)) | set(range(110, 136)) <= set(clip.kept["index"])
    assert clip.dropped["idle"] > 90
    assert len(clip_of(frames, tmp_path, every_frame=True).kept) == 136


def test_a_pan_is_no_cut_but_parts_the_things_at_its_ends(tmp_path):
    pair = np.hstack([Block(1).view(350), Block(2).view(0)])
    clip = clip_of(turn(1) + [pair[:, left : left + 96] for left in range(3, 96, 3)] + turn(2), tmp_path)
    assert clip.cuts == []
    assert len(set(clip.kept["track"][:36])) == 1
    assert not set(clip.kept["track"][:40]) & set(clip.kept["track"][-40:])


@pytest.mark.parametrize("shake", [0, 3])
def test_the_mask_keeps_the_subject_and_drops_the_backdrop(tmp_path, shake):
    frames = []
    truth = []
    rng = np.random.default_rng(0)
    for view in turn(3):
        subject = np.pad((view != view[0, 0]).any(axis=2), 24)
        whole = np.where(subject[..., None], np.pad(view, ((24, 24), (24, 24), (0, 0))), scene(0, 144))
        top, left = 8 + rng.integers(-shake, shake + 1, 2)
        frames.append(whole[top : top + 128, left : left + 128])
        truth.append(subject[top : top + 128 : 2, left : left + 128 : 2])
    store = FrameStore(frames_of([(clip_of(frames, tmp_path), File("", Role.UNLABELLED))]), 64)
    mask = store.read(np.arange(36))[..., 3] > 0
    truth = np.array(truth)
    assert mask[truth].mean() > 0.85
    assert mask[~truth].mean() < 0.25


def test_nothing_is_masked_when_everything_moves():
    clip = Cache().clip(np.stack([scene(0) // 2 + scene(at) // 2 for at in range(1, 12)]), "noise", Keeping(64, 64, 64))
    assert (FrameStore(frames_of([(clip, File("", Role.UNLABELLED))]), 64).read(np.arange(11))[..., 3] == 255).all()


def test_the_cache_is_reused_notices_changes_and_keeps_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("TCK_CACHE", str(tmp_path))
    video = tmp_path / "a.mp4"
    film(video, [1])
    first = Cache().clip(video, "a", Keeping(32, 32, 32))
    with monkeypatch.context() as patch:
        patch.setattr("tck.data.cache.ingest", None)
        assert (Cache().clip(video, "a", Keeping(32, 32, 32)).kept == first.kept).all()
    first.file.write_bytes(b"half written")
    assert Cache().clip(video, "a", Keeping(32, 32, 32)).file.stat().st_size == first.ends[-1]

    date = video.stat().st_mtime_ns
    film(video, [1, 2])
    os.utime(video, ns=(date, date))
    second = Cache().clip(video, "a", Keeping(32, 32, 32))
    assert second.frames == 72
    monkeypatch.setenv("TCK_CACHE_GB", str((second.ends[-1] + first.ends[-1] / 2) / 1e9))
    Cache().trim()
    assert (first.file.exists(), second.file.exists()) == (False, True)
    Cache().clear()
    assert list(tmp_path.iterdir()) == [video]


def test_shots_are_numbered_as_frames_come_just_as_over_the_whole_clip():
    frames = [small(view) for n in range(1, 9) for view in turn(n, 17 + 5 * n)]
    whole = Differences()
    fed = []
    for frame in frames:
        whole.add(frame)
    expected = np.cumsum(find_cuts(whole.table(), seam_strength(whole.table())))
    found = [(len(fed) - at, shot) for at, shot in numbered_shots((fed.append(0) or len(fed), f) for f in frames)]
    assert [shot for _, shot in found] == expected.tolist()
    # Of the seven cuts, that from block 3 to block 4 changes the picture no more than their own turning does.
    assert (expected[-1], expected[17 * 3 + 5 * 6]) == (6, 2)
    assert max(delay for delay, _ in found) < 48
