"""Try, in a browser."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tck
from tck.rendered import tabletop
from tck.rendered.turntable import Block, film, photograph
from tests.studio.driving import region

RELEASED = Path(__file__).parents[2] / "released/format-2"
PICTURE = region("Picture")
SIZE = "const { width, height } = document.querySelector('main canvas'); return [width, height]"
# Each reply about a clip comes late, as from a busy server.
LATE = """
const quick = fetch;
window.fetch = async (url, options) => {
  const reply = await quick(url, options);
  if (url.includes("timeline")) await new Promise((resolve) => setTimeout(resolve, 700));
  return reply;
};
"""


@pytest.fixture
def naming(page, host, workspace_with):
    studio = host(workspace_with("naming"))
    page.open(studio.link("try"))
    return studio


@pytest.fixture
def finding(page, host, workspace_with):
    studio = host(workspace_with("finding"))
    page.open(studio.link("try"))
    return studio


def answers(page, text):
    page.until(lambda: page.text("#answer h2") == text)


def test_a_photo_dropped_while_a_clip_plays_stays(page, finding, tmp_path):
    film(tmp_path / "clip.mp4", [1, 2])
    page.run(LATE)
    page.drop(PICTURE, tmp_path / "clip.mp4")
    page.find(".lane")
    page.drop(PICTURE, RELEASED / "scenes/0.jpg")
    answers(page, "2 found")
    page.driver.execute_async_script("setTimeout(arguments[0], 1500)")
    assert (page.run(SIZE), page.text("#answer h2"), page.all(".lane")) == ([384, 256], "2 found", [])
    page.look("find")


def test_a_correction_shows_and_undo_brings_back_the_old_answer(page, naming):
    page.choose(PICTURE, RELEASED / "pictures/block-2.png")
    answers(page, "two")
    confidence = tck.predict(naming.folder / "model", RELEASED / "pictures/block-2.png")[0]["confidence"]
    assert [word for word in page.text("#answer").split() if "%" in word] == [f"{confidence:.0%}"]
    page.look("try")
    page.keys("c")
    page.press("block-3", "dialog")
    answers(page, "block-3")
    page.shows("On your labelled pictures, that also changed this.")
    page.undo()
    answers(page, "two")
    page.slide("Threshold", 1)
    answers(page, "Unknown")


def test_a_name_that_is_nearly_a_class_and_unknown_make_no_new_class(page, naming):
    before = set(naming.classes())
    page.choose(PICTURE, RELEASED / "pictures/block-3.png")
    for typed, offer, answer in (("Two", "Use “two”", "two"), ("Unknown", "Not one of mine", "Unknown")):
        page.press("Wrong? Correct it")
        page.answer(typed)
        page.press(offer, region(f"Is “{typed}” a new thing?"))
        answers(page, answer)
    assert set(naming.classes()) == before


def test_whatever_tck_reads_is_shown_and_answered(page, naming, ffmpeg, tmp_path):
    for number, suffix in ((1, "heic"), (2, "tiff"), (3, "png")):
        Image.fromarray(Block(number).view(45, 90 + 2 * number)).save(tmp_path / f"{number}.{suffix}")
    (tmp_path / "4.jpg").write_text("no")
    page.drop(PICTURE, *sorted(tmp_path.glob("?.*")))
    page.until(lambda: page.texts(".tried .name") == ["block-1", "two", "block-3", "Unreadable"])
    assert page.run(SIZE) == [92, 92]
    page.look("several")
    page.use(".tried [title='2.tiff']", lambda card: card.click())
    answers(page, "two")
    assert page.run(SIZE) == [94, 94]
    page.use(".tried [title='4.jpg']", lambda card: card.click())
    page.until(lambda: page.text("#answer").startswith("4.jpg: is not a readable image"))
    for number, codec in ((1, "libx265"), (3, "mpeg4")):
        film(tmp_path / "plain.mp4", [number], range(0, 100, 10))
        ffmpeg("-i", tmp_path / "plain.mp4", "-c:v", codec, "-q:v", 2, tmp_path / f"{codec}.mp4")
        page.drop(PICTURE, tmp_path / f"{codec}.mp4")
        answers(page, f"block-{number}")
        assert page.run(SIZE) == [96, 96]


def test_a_clip_gets_a_timeline_that_pauses_scrubs_and_follows_the_model(page, naming, tmp_path):
    film(tmp_path / "clip.mp4", [1, 2, 3])
    segments = tck.predict(naming.folder / "model", tmp_path / "clip.mp4", segments=True)
    told = {f"{each['label'] or 'Unknown'}, {each['start']:.1f} to {each['end']:.1f} s" for each in segments}
    page.drop(PICTURE, tmp_path / "clip.mp4")
    page.until(lambda: {span.get_attribute("title") for span in page.all(".span")} == told)
    page.slide("Time", 54)
    answers(page, "two")
    page.shows("4.5 of 9.0 s")
    page.look("timeline")
    tck.rename(naming.folder / "model", "two", "second")
    answers(page, "second")
    page.shows("4.5 of 9.0 s")
    page.press("Play")
    answers(page, "block-3")
    page.press("Pause")
    page.find("button", "Play")


def test_the_box_under_a_click_is_shown_before_it_is_corrected(page, finding, tmp_path):
    model = finding.folder / "model"
    Image.fromarray(tabletop.scene([(1, 0, 100, 80), (2, 0, 140, 90)])[0]).save(scene := tmp_path / "scene.png")
    things = tck.find(model, scene, threshold=0)[0]["objects"]
    page.drop(PICTURE, scene)
    page.find(".box")
    page.slide("Threshold", 0)
    answers(page, f"{len(things)} found")
    assert len(page.all(".box")) == len(things)
    page.until(lambda: page.find(".box span").value_of_css_property("background-color") == "rgba(0, 0, 0, 0)")

    boxes = np.array([thing["box"] for thing in things]) / [384, 256, 384, 256]
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    np.fill_diagonal(room := shared.min(axis=2), 0)
    first, second = np.unravel_index(room.argmax(), room.shape)
    page.point("main .frame", np.maximum(boxes[first, :2], boxes[second, :2]) + shared[first, second] / 2)

    def chosen():
        style = page.find("dialog .box.chosen").get_attribute("style")
        return [float(part.split(":")[1]) for part in style.split(";")[:4]]

    smallest = chosen()
    page.press("The other box")
    box = chosen()
    assert box != smallest
    page.look("box")
    page.answer("fresh")
    page.shows("fresh", "#answer")
    fresh = [thing for thing in tck.find(model, scene, threshold=0)[0]["objects"] if thing["label"] == "fresh"]
    assert box in [pytest.approx(np.divide(thing["box"], [384, 256, 384, 256]), abs=0.01) for thing in fresh]


def test_a_box_with_nothing_there_is_named_no_more(page, finding):
    page.drop(PICTURE, RELEASED / "scenes/0.jpg")
    page.shows("two", "#answer")
    empty = finding.get("state")["empty"]["photos"]
    page.point("main .frame", (233 / 384, 150 / 256))
    page.press("Nothing there")
    page.lacks("two", "#answer")
    assert finding.get("state")["empty"]["photos"] == empty + 1


def test_the_camera_is_answered_live_corrected_and_stopped(page, naming, tmp_path):
    page.press("Start the camera")
    page.find("#answer h2")
    page.keys("c")
    page.answer("live")
    page.shows("Corrected to “live”")
    assert naming.classes()["live"] == 1
    photograph(tmp_path, 3, [45])
    page.drop(PICTURE, tmp_path / "45.png")
    answers(page, "block-3")
    page.find("button", "Start the camera")


def test_a_refused_camera_gets_a_plain_message(page, host, workspace_with):
    if not page.is_chromium:
        pytest.skip("Firefox's fake camera cannot be refused")
    page.open(host(workspace_with("naming")).link("try"), camera=False).press("Start the camera")
    page.shows("The camera was refused", ".fault")
