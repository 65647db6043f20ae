"""Check, in a browser."""

import re

from PIL import Image

import tck
from tck.rendered.turntable import Block


def test_marks_narrow_the_interval_can_be_undone_and_fit_the_threshold(page, host, workspace_with, tmp_path):
    def width():
        low, high = re.search(r"is (\d+)% to (\d+)%", page.text("#figure")).groups()
        return int(high) - int(low)

    def mark(key, left):
        page.shows(f"{left} left")
        page.keys(key)
        page.lacks(f"{left} left")

    model = workspace_with("naming") / "model"
    studio = host(model.parent)
    studio.post("set_threshold", threshold=0)
    for angle in range(6):
        Image.fromarray(Block(1).view(11 + 50 * angle)).save(tmp_path / f"{angle}.png")
    (unsure := tmp_path / "work/kept/bench").mkdir(parents=True)
    (unsure / "1-unsure.mp4").touch()
    page.open(studio.link("check")).shows("It needs pictures from the place of use")
    page.choose("main", *tmp_path.glob("*.png"))
    page.press("Draw a sample")
    mark("y", 6)
    first = width()
    for left in (5, 4, 3):
        mark("y", left)
    assert width() < first
    mark("n", 2)
    page.shows("4 of 5", "#figure")
    page.look("check")
    page.undo()
    page.reload()
    page.shows("4 of 4", "#figure")
    assert tck.info(model)["estimate"]["count"] == 4
    page.press("Redo")
    page.shows("4 of 5", "#figure")
    page.press("Fit the threshold to these marks")
    page.shows("Undo: set the threshold")
    assert tck.info(model)["estimate"]["accuracy"] == 0.8
