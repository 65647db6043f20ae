"""What a finder is trained on, against what was rendered."""

import numpy as np
import pytest

from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.pictures import Picture
from tck.formats.boxes import read_boxes
from tck.formats.resolve import resolve_inputs
from tck.locate.boxes import overlaps
from tck.locate.cropping import Cropping
from tck.locate.finder import KEEPING
from tck.locate.material import material_of
from tck.locate.paste import backdrops, stage
from tck.locate.paste.backdrops import Scene
from tck.locate.paste.sprite import Sprite
from tck.rendered import tabletop


@pytest.fixture
def on_black(monkeypatch):
    """Only the pasted things have any light."""
    monkeypatch.setattr(backdrops, "stock_scenes", list)
    monkeypatch.setattr(backdrops.Backdrops, "litter", lambda *_: None)
    monkeypatch.setattr(backdrops, "recoloured", lambda pixels, _: pixels)
    monkeypatch.setattr(stage, "filmed", lambda pixels, _: pixels)


def white_square(behind=0):
    mask = np.pad(np.full((60, 60), 255, np.uint8), 9)
    return Picture.of(np.dstack([np.maximum(mask, behind)] * 3), mask)


def test_a_pasted_scenes_boxes_cover_its_things_and_no_more(on_black):
    setting = stage.Stage([[white_square()]], [Scene(Picture.of(np.zeros((500, 768, 3), np.uint8)))], 512)
    rng = np.random.default_rng(0)
    shares = []
    lengths = []
    for scene in (setting.scene(128, rng) for _ in range(60)):
        bright = scene.pixels.max(axis=2) > 60
        outside = bright.copy()
        for left, top, right, bottom in scene.boxes.astype(int):
            outside[top:bottom, left:right] = False
            assert bright[top:bottom, left:right].mean() > 0.4
            lengths.append(max(right - left, bottom - top))
        shares.append(outside.sum() / max(bright.sum(), 1))
    assert np.quantile(shares, 0.7) < 0.05  # the rest hold a thing that is barely seen, or far too large
    assert min(lengths) < 16 < 80 < max(lengths)


def test_a_scenes_own_box_stays_on_its_thing_at_any_zoom(on_black):
    image = np.zeros((300, 400, 3), np.uint8)
    image[100:160, 250:290] = 255
    scene = Scene(Picture.of(image), 0, np.array([[250, 100, 290, 160]]) / 400)
    rooms = backdrops.Backdrops([scene, Scene(Picture.of(0 * image))])
    for side in (64, 120, 128):
        canvas = rooms.own(0, 128, side, np.random.default_rng(side))
        rows, columns = np.nonzero(canvas.pixels[..., 0] > 127)
        assert canvas.boxes[0] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.5)


def test_pseudo_labelled_scenes_never_displace_the_users_own():
    def scene(number, left):
        image = np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8)
        return Scene(Picture.of(image), number, np.array([[left, 0, 1, 1]]))

    drawn = [scene(number, 0.5) for number in range(5)]
    setting = stage.Stage([[white_square()]], drawn, 512).with_more([scene(number, 0) for number in range(1500)])
    assert [each.boxes[0, 0] for each in setting.scenes if each.origin < 5] == [0.5] * 5


def test_only_what_has_its_backdrops_colour_is_seen_through():
    mask = np.pad(np.full((60, 60), 255, np.uint8), 9)
    image = np.full((78, 78, 3), (150, 100, 60), np.uint8)
    image[9:39, 9:69] = (20, 60, 200)
    opacity = Sprite.of(Picture.of(image, mask)).seen_through.pixels[..., 3]
    assert opacity[10, 30] > 250
    assert opacity[50, 30] < 100


def test_drawn_boxes_become_regions_and_scenes_to_learn_on(tmp_path):
    tabletop.photograph_together(tmp_path, [1, 2], scenes=2, each=2)
    collection = gather(resolve_inputs(tmp_path / "boxes.csv", scenes=True), KEEPING, silent)
    material = material_of(collection, np.arange(2), Cropping(32, True), None, silent)
    assert (collection.classes, len(collection), len(material.tracks)) == (("block-1", "block-2"), 2, 4)
    for scene, drawn in zip(material.scenes, read_boxes(tmp_path, "train"), strict=True):
        assert overlaps(scene.boxes, drawn.boxes / tabletop.WIDTH).diagonal().min() > 0.8
