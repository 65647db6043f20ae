"""From a frame to a picture of each zone."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tck.data.hours import in_order_of_time
from tck.data.pictures import Picture
from tck.data.zones import ZoneMap
from tck.errors import TckError
from tck.locate.zones.locator import Zones
from tck.media.blind import DARK
from tools import door
from tools.blind import blind_frames

SLANTED = ((150, 60), (215, 66), (200, 140), (130, 128))
SIZE = (door.WIDTH, door.HEIGHT)


def zones(*outlines):
    return Zones(ZoneMap(tuple(map(str, range(len(outlines)))), outlines, SIZE), 64)


def frame(hour=12.0):
    return door.frame_at(door.Moment(hour), np.random.default_rng(0))


def test_a_zone_is_straightened_as_pillow_straightens_it():
    rows = []
    for (u, v), (x, y) in zip([(0, 0), (64, 0), (64, 64), (0, 64)], SLANTED, strict=True):
        rows += [[u, v, 1, 0, 0, 0, -u * x, -v * x], [0, 0, 0, u, v, 1, -u * y, -v * y]]
    numbers = np.linalg.solve(rows, np.ravel(SLANTED)).tolist()
    expected = Image.fromarray(frame()).transform((64, 64), Image.PERSPECTIVE, numbers, Image.BILINEAR)
    assert np.abs(zones(SLANTED).straightened(frame())[0] - np.asarray(expected, int)).max() <= 2


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(SLANTED))
def test_the_order_of_the_corners_does_not_matter(corners):
    assert np.allclose(zones(tuple(corners)).map.corners, zones(SLANTED).map.corners)


def test_an_outline_of_more_corners_is_taken_by_the_rectangle_round_it():
    house = ((100, 100), (130, 90), (160, 100), (160, 200), (100, 200))
    assert np.allclose(zones(house).map.corners[0] * SIZE, [(100, 90), (160, 90), (160, 200), (100, 200)], atol=0.01)


def test_zones_keep_their_places_in_a_frame_of_another_size_but_not_of_another_shape():
    whole = zones(SLANTED).straightened(frame()).astype(int)
    for size in ((960, 540), (704, 576)):
        resized = np.asarray(Image.fromarray(frame()).resize(size))
        assert np.abs(zones(SLANTED).locate(resized, "", None).pictures - whole).mean() < 2
    with pytest.raises(TckError, match="cut: is 100×200, but the zones are of a 480×270 frame"):
        zones(SLANTED).locate(frame()[:200, :100], "cut", None)


def test_a_zone_is_dark_only_in_a_dark_frame_that_shows_something():
    patched = frame()
    patched[50:150, 120:225] = 20
    assert zones(SLANTED).straightened(patched).mean() == pytest.approx(DARK, abs=1)
    assert zones(SLANTED).straightened(patched // 3).mean() == pytest.approx(6, abs=1)
    black, white, lens_cap, _, fog, finger = blind_frames([Image.fromarray(frame())])
    for blind in (black, white, lens_cap, fog, finger):
        (picture,) = zones(SLANTED).straightened(blind)
        assert np.ptp(picture) == 0
        assert picture.mean() >= DARK


@pytest.mark.parametrize("true_order", ["name", "date"])
def test_stills_are_ordered_by_name_or_date_whichever_is_smoother(tmp_path, true_order):
    shuffled = np.random.default_rng(0).permutation(12)
    paths = [tmp_path / f"{number}.jpg" for number in range(12)]
    for path, date in zip(paths, shuffled.tolist(), strict=True):
        path.touch()
        os.utime(path, (date, date))
    moments = np.arange(12) if true_order == "name" else shuffled
    pictures = [Picture.of(np.full((8, 8, 3), 20 * moment, np.uint8)) for moment in moments]
    assert moments[in_order_of_time(paths, pictures)].tolist() == list(range(12))
