"""An answer about a frame comes back as a photo, and must be known for that frame."""

import numpy as np
import pytest
from PIL import Image

import tck
from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.keeping import Keeping
from tck.formats.resolve import resolve_inputs
from tck.labels.sameness import is_photo_of
from tck.media.encode import writing_video
from tck.media.video import Reader
from tck.rendered.turntable import Block

ANGLES = range(0, 60, 20)


def widened(view, across=0, down=0):
    return np.pad(view, ((down, down), (across, across), (0, 0)), mode="reflect")


@pytest.mark.parametrize("framing", ["middle", "whole"])
@pytest.mark.parametrize(("across", "down"), [(0, 0), (38, 0), (0, 16), (64, 0)])
@pytest.mark.parametrize("size", [32, 72, 128])
def test_a_photo_is_known_for_its_own_frame_and_no_other_at_any_size_and_shape(tmp_path, size, framing, across, down):
    (tmp_path / "photos/block").mkdir(parents=True)
    with writing_video(video := tmp_path / "turn.mp4") as writer:
        for angle in ANGLES:
            writer.write(widened(Block(1).view(angle), across, down))
    for frame in Reader(video):
        Image.fromarray(frame.pixels()).save(tmp_path / f"photos/block/{frame.index}.png")
    keeping = Keeping(2 * size, size, size, framing, every_frame=True)
    kept = gather(resolve_inputs(tmp_path / "photos", [video]), keeping, silent)
    photos, frames = (list(kept.images(np.flatnonzero(rows))) for rows in (~kept.is_frame, kept.is_frame))
    assert np.array_equal([[is_photo_of(photo, frame) for frame in frames] for photo in photos], np.eye(3))


def test_two_small_things_before_one_backdrop_are_not_one_picture():
    red, blue = np.full((2, 128, 128, 3), 120, np.uint8)
    red[60:70, 60:70, 0] = blue[60:70, 60:70, 2] = 180
    assert (is_photo_of(red, blue), is_photo_of(red, red)) == (False, True)


def test_a_frame_of_a_wide_video_is_not_asked_about_once_it_is_answered(own_model, tmp_path):
    with writing_video(video := tmp_path / "wide.mp4") as writer:
        for angle in ANGLES:
            writer.write(widened(Block(7).view(angle), across=38))
    asked = tck.suggest(own_model, video=video, n=3, output=tmp_path / "answers/new")
    (tmp_path / "answers/new/labels.csv").unlink()
    tck.add(own_model, tmp_path / "answers")
    assert (len(asked), tck.suggest(own_model, video=video, n=3, output=tmp_path / "again")) == (3, [])
