"""Review, in a browser."""

import shutil
from urllib.parse import parse_qsl, urlsplit

import onnxruntime
import pytest

import tck
from tck.media.images import read_image
from tck.rendered import tabletop
from tck.rendered.turntable import film, photograph
from tests.studio.driving import Keys, region


@pytest.fixture
def folder(workspace_with):
    return workspace_with("naming")


@pytest.fixture
def mislabelled(folder, tmp_path):
    """A photo of block 3 that the model has as "two", and so answers."""
    photograph(tmp_path / "wrong/two", 3, [95])
    tck.add(folder / "model", tmp_path / "wrong")
    return tmp_path / "wrong/two/95.png"


def test_a_doubted_photo_is_corrected_for_try_and_the_export_too(page, host, folder, mislabelled, tmp_path):
    studio = host(folder)
    card = "#doubts [title='95.png']"
    page.open(studio.link("review")).look("doubts")
    page.press("It is block-3", card)
    page.counts(card, 0)
    assert studio.post("predict", mislabelled.read_bytes())["label"] == "block-3"
    session = onnxruntime.InferenceSession(studio.post("export", kind="onnx")["path"])
    (label,) = session.run(["label"], {"image": [read_image(mislabelled)]})[0]
    assert tck.load(folder / "model").classes[label] == "block-3"

    page.undo()
    page.press("It is right", card)
    page.counts(card, 0)
    assert str(mislabelled) not in tck.report(folder / "model", output=tmp_path / "report.html")["doubts"]
    page.undo()
    page.press("Another name", card)
    page.answer("vase")
    page.counts(card, 0)
    assert studio.post("predict", mislabelled.read_bytes())["label"] == "vase"


def test_test_photos_are_added_twice_moved_and_removed(page, host, folder, tmp_path):
    photograph(tmp_path / "new", 2, [5, 65, 125])
    first, *rest = sorted((tmp_path / "new").iterdir())
    page.open(host(folder).link("review")).select("Which thing", "two")
    page.choose("#tests", first)
    page.shows("1 photo", region("Tests of two"))
    page.choose("#tests", *rest)
    page.shows("3 photos", region("Tests of two"))
    page.press("Move 5.png")
    page.press("block-3", "dialog")
    page.until(lambda: page.texts("#figures .name") == ["block-3", "two"])
    page.shows("0.0% (0 of 1;", "#figures")
    page.use(f"{region('Tests of block-3')} .corner", lambda button: button.send_keys(Keys.ENTER))
    page.until(lambda: page.texts("#figures .name") == ["two"])


def test_a_test_that_proves_little_gets_a_warning_for_each_reason(page, host, folder, tmp_path):
    photograph(folder / "test/block-1", 1, [45])
    studio = host(folder)
    page.open(studio.link("review")).shows("cannot show that the model works, since it is so small", "h1")
    photograph(tmp_path / "set/Two", 2, range(5, 360, 30))
    photograph(tmp_path / "set/block-3", 3, [0, 180])
    page.drop("#tests", *(tmp_path / "set").iterdir())
    page.shows("spelt unlike the model's", "h1.open")
    page.shows("Two, not two")
    page.shows("the model learned from 2 of its 15 pictures")
    shutil.copytree(folder / "test", shutil.copytree(tmp_path / "set", tmp_path / "tests"), dirs_exist_ok=True)
    report = tck.report(folder / "model", tmp_path / "tests", output=tmp_path / "report.html")
    assert page.text("h1") == report["verdict"]
    page.look("review")
    page.select("Which thing", "two")
    page.press("They are “two”")
    page.shows("12 photos", region("Tests of two"))
    page.lacks("spelt unlike")


def test_it_survives_a_commands_rename_and_an_unreadable_test_file(page, host, folder):
    (folder / "test/two").mkdir(parents=True)
    (folder / "test/two/broken.png").write_text("no")
    page.open(host(folder).link("review")).shows("test/two/broken.png: is not a readable image", ".cautions")
    page.shows("is not known", "h1")
    photograph(folder / "test/two", 2, [45])
    page.shows("two", "#figures")
    tck.rename(folder / "model", "two", "second")
    page.shows("second\n100.0% (", "#figures")
    page.shows("2 photos", region("Tests of second"))


def test_a_test_clips_missed_frames_leave_room_for_other_mistakes(page, host, folder):
    (folder / "test/block-1").mkdir(parents=True)
    film(folder / "test/block-1/clip.mp4", [2], range(0, 360, 5))
    photograph(folder / "test/two", 3, [45])
    studio = host(folder)
    page.open(studio.link("review")).counts("#mistakes .card", 5)
    assert "two taken for block-3" in page.text("#mistakes")
    queries = [dict(parse_qsl(urlsplit(image.get_attribute("src")).query)) for image in page.all("#mistakes img")]
    assert len({studio.raw("api/file_picture", **query) for query in queries}) == 5


def test_a_finder_is_judged_on_dropped_scenes_as_the_report_judges_it(page, host, workspace_with, tmp_path):
    tabletop.photograph_together(scenes := tmp_path / "scenes", [1, 3], scenes=3, each=2)
    folder = workspace_with("finding")
    page.open(host(folder).link("review")).shows("is not known", "h1")
    page.drop("#tests", scenes)
    page.shows(" of 3;", "#figures")
    assert page.text("h1") == tck.report(folder / "model", scenes, output=tmp_path / "report.html")["verdict"]
    assert "tck " not in page.text()
    page.look("review-finder")
