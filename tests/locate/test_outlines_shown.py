"""What the user is shown and told of the outlines, with no download."""

import numpy as np
import pytest
from PIL import Image

from tck.data.inputs import Item
from tck.locate.boxes import box_of, overlaps
from tck.locate.cut import warn_of
from tck.locate.cut.files import DOUBTED, SOUND
from tck.media.encode import writing_video
from tck.media.sheet import CAPTION, LARGE_CELL
from tck.rendered import tabletop


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("no route to host")

    monkeypatch.setattr("tck.base.downloads._fetched", refuse)


@pytest.fixture
def photos(tmp_path):
    """The fourth shows another block, and the last shows none."""
    folder = tmp_path / "photos/block"
    folder.mkdir(parents=True)
    for at, numbers in enumerate([[1], [1], [1], [4], [1], [1], []]):
        Image.fromarray(tabletop.scene([(each, 20, 30 + 50 * at, 60) for each in numbers])[0]).save(
            folder / f"{at}.png"
        )
    return folder


def test_the_sheet_has_each_outline_on_its_photo_and_those_that_need_a_look_first(photos, run, tmp_path):
    assert "finder.teacher = false" in run.fails("inspect", photos.parent, "--find")
    (settings := tmp_path / "settings.toml").write_text("finder.teacher = false")
    records = run.json("inspect", photos.parent, "--find", "--config", settings, "--sheet", tmp_path / "sheet.png")
    assert [at for at, record in enumerate(records) if record["uncut"]] == [6]
    assert [at for at, record in enumerate(records) if record["doubt"]] == [3]
    sheet = np.asarray(Image.open(tmp_path / "sheet.png")).astype(int)
    rows = np.split(sheet, len(sheet) // (CAPTION + LARGE_CELL))
    drawn = [[(np.abs(row - colour).max(axis=2) < 12).sum() > 30 for colour in (DOUBTED, SOUND)] for row in rows]
    assert drawn == [[False, False], [True, False], [False, True], [False, True]]


def test_training_is_warned_of_each_kind_once_by_name(photos, caplog, outcomes_for):
    warn_of(outcomes_for([Item(file, ("block",)) for file in sorted(photos.iterdir())]))
    unlike, left_out = caplog.messages
    assert "unlike the others" in unlike
    assert f": {photos / '3.png'}. Check with tck inspect" in unlike
    assert left_out == f"Left out, since there is nothing but the empty scene: {photos / '6.png'}."


def test_a_point_in_pixels_is_obeyed_on_a_photo_that_is_kept_smaller(tmp_path, outcomes_for):
    image, boxes = tabletop.scene([(1, 20, 20, 30), (2, 50, 200, 120)])
    Image.fromarray(image).resize((4 * tabletop.WIDTH, 4 * tabletop.HEIGHT)).save(tmp_path / "two.jpg")
    for box in np.array(boxes):
        item = Item(tmp_path / "two.jpg", ("block",), point=tuple(2 * (box[:2] + box[2:])))
        mask = outcomes_for([item])[0].cut.mask
        assert overlaps(box_of(mask)[None] * tabletop.WIDTH / mask.shape[1], box[None]) > 0.7


def test_a_clip_is_shown_by_a_frame_that_has_its_thing(tmp_path, outcomes_for):
    with writing_video(tmp_path / "clip.mp4") as writer:
        for frame in range(24):
            writer.write(tabletop.scene([(1, 9 * frame, 40 * frame - 60, 80)])[0])
    (outcome,) = outcomes_for([Item(tmp_path / "clip.mp4", ("block",))])
    assert 0.01 < outcome.cut.mask.mean() < 0.05
