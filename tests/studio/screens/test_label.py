"""Label, in a browser."""

import pytest

from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.keeping import Keeping
from tck.formats.resolve import resolve_inputs
from tck.model import history
from tck.model.revise import extended
from tck.rendered.turntable import film

QUESTION = "[aria-label=Question]"


@pytest.fixture
def with_ten_clips(workspace_with, tmp_path):
    folder = workspace_with("naming")
    for number in range(10, 17):
        film(tmp_path / f"{number}.mp4", [number], range(0, 80, 10))
    footage = gather(resolve_inputs(None, sorted(tmp_path.glob("*.mp4"))), Keeping(64, 32, 96), silent)
    history.edit(folder / "model", "add footage", lambda old: extended(old, old.collection.followed_by(footage)))
    return folder


def test_every_clip_is_asked_about_before_the_rest_are_called_skipped(page, host, with_ten_clips):
    page.open(host(with_ten_clips).link("label")).look("label")
    asked = []
    for _ in range(10):
        page.until(lambda: page.text(f"{QUESTION} .soft") not in ("", *asked))
        asked.append(page.text(f"{QUESTION} .soft"))
        page.keys("s")
    page.shows("You have skipped the rest")
    page.press("Ask again")
    page.shows("What is this?")


def test_a_mistyped_name_can_be_typed_again_and_a_clip_can_be_none_of_mine(page, host, workspace_with):
    studio = host(workspace_with("naming"))
    page.open(studio.link("label")).keys("n")
    page.answer("vsae")
    page.shows("vsae\nYour label")
    page.press("Change", ".small .card:last-child")
    page.answer("vase")
    page.press("Yes, call it “vase”")
    page.shows("vase\nYour label")
    assert "vsae" not in studio.classes()
    page.keys("x")
    page.shows("Not one of mine\nYour label")
    page.undo()
    page.undo()
    page.shows("vsae\nYour label")
