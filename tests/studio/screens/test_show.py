"""Teaching by showing, in a browser."""

import numpy as np
import pytest
from PIL import Image

from tck.base.progress import silent
from tck.data.gather import gather
from tck.locate.finder import KEEPING
from tck.media.encode import writing_video
from tck.rendered import tabletop
from tck.studio.originals import waiting_files
from tests.studio.driving import region

OUTLINING = 120  # seconds
# The middle of what is drawn in the outline's green, in shares of the picture.
OUTLINE = """
const image = document.querySelector(".outlines img");
if (!image?.naturalWidth) return null;
const pen = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
pen.drawImage(image, 0, 0);
const { data, width, height } = pen.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
const xs = [...Array(width * height).keys()].filter((at) => data[4 * at] < 50 && data[4 * at + 1] > 200);
return xs.length ? xs.reduce((sum, at) => sum + (at % width), 0) / xs.length / width : null;
"""


@pytest.fixture
def folder(tmp_path):
    """Its outlines come from colour alone, which needs no download."""
    (tmp_path / "work").mkdir()
    (tmp_path / "work/settings.toml").write_text("finder.teacher = false")
    return tmp_path / "work"


def test_a_thing_is_outlined_and_a_drag_or_a_click_corrects_it(slow_page, host, folder, tmp_path):
    page = slow_page
    image, boxes = tabletop.scene([(1, 0, 40, 90), (2, 0, 270, 90)])
    Image.fromarray(image).save(tmp_path / "both.png")
    shares = np.array(boxes) / [384, 256, 384, 256]
    studio = host(folder)
    page.open(studio.link("show")).press("Name a thing")
    page.answer("tower")
    page.drop(region("Show a thing"), tmp_path / "both.png")
    page.until(lambda: page.all(".outlines img") and not page.all(".running"), OUTLINING)

    def is_outlined(box):
        return not page.all(".running") and box[0] < (page.run(OUTLINE) or -1) < box[2]

    page.point(".outlines .frame", shares[1, :2] - 0.02, shares[1, 2:] + 0.02)
    page.until(lambda: is_outlined(shares[1]), OUTLINING)
    page.point(".outlines .frame", shares[0].reshape(2, 2).mean(axis=0))
    page.until(lambda: is_outlined(shares[0]), OUTLINING)
    page.look("show")
    page.undo()
    page.find(".outlines .box")
    page.shows("The outlines are not up to date")


def test_filming_starts_the_outlining(page, host, folder):
    studio = host(folder)
    studio.post("new_class", name="cup")
    page.open(studio.link("show")).press("Film it")
    page.press("Take a photo")
    page.until(lambda: studio.get("pulse")["job"].get("kind") == "outline")
    assert studio.classes() == {"cup": 1}


def test_a_point_in_a_clip_reaches_training_on_that_frame(host, folder):
    (folder / "things/tower").mkdir(parents=True)
    with writing_video(folder / "things/tower/clip.mp4") as writer:
        for frame in range(12):
            writer.write(tabletop.scene([(1, 10 * frame, 40 + 10 * frame, 90)])[0])
    studio = host(folder)
    assert studio.classes() == {"tower": 1}
    for x in (0.1, 0.3):
        studio.post("point_at", f'{{"at": [{x}, 0.5]}}'.encode(), source="things/tower/clip.mp4", time=0.5)
    assert studio.classes() == {"tower": 1}
    workspace = studio.studio.workspace
    collection = gather(workspace.inputs(waiting_files(workspace)), KEEPING, silent)
    (marked,) = [row for row in range(len(collection)) if collection.marks[row]]
    assert (len(collection), collection.time[marked]) == (12, 0.5)
    assert np.allclose(collection.marks[marked][0].point, (0.3, 0.5))
