"""No action loses work or changes it without a word, and ordinary input neither stops the studio nor slips through."""

import numpy as np
import pytest
from PIL import Image

import tck
from tck.media.encode import writing_video
from tck.model import history
from tck.model.model import load_model
from tck.project.corrections import correct
from tck.rendered import tabletop
from tck.rendered.turntable import Block
from tests.studio.driving import Keys, region

PICTURE = "main .frame"


def photo(path, block=1, angle=7):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(Block(block).view(angle)).save(path)
    return path


def test_folders_in_folders_are_asked_about_and_a_bad_zip_stops_nothing(page, host, tmp_path):
    for day in (1, 2):
        for block, name in enumerate(("bolt", "nut", "unknown"), 1):
            photo(tmp_path / f"day{day}/{name}/1.png", block, 40 * day)
    (tmp_path / "bad.zip").write_bytes(b"PK no zip")
    studio = host(tmp_path / "work")
    page.open(studio.link()).drop(".hero", tmp_path / "day1", tmp_path / "day2", tmp_path / "bad.zip")
    page.press("bolt, nut, unknown", "dialog")
    page.shows("bad.zip: cannot be unzipped", ".fault")
    assert (studio.classes(), studio.get("state")["other"]["photos"]) == ({"bolt": 2, "nut": 2}, 2)

    page.drop(region("nut"), tmp_path / "day1/bolt/1.png")
    page.shows("is under “bolt” already", ".fault")
    page.type("Name of a thing", "Unknown" + Keys.ENTER)
    page.shows("is what the model says of all that is not yours", ".fault")
    assert studio.classes() == {"bolt": 2, "nut": 2}


def test_a_broken_file_in_a_folder_is_flagged(page, host, tmp_path):
    whole = photo(tmp_path / "work/things/bolt/1.png")
    whole.with_name("2.png").write_bytes(whole.read_bytes()[:200])
    page.open(host(tmp_path / "work").link()).shows("2.png: is not a readable image", region("Broken files"))
    page.press("Take it out")
    page.lacks("readable")


def test_a_double_click_undoes_one_step_and_an_old_dialog_revives_no_class(page, host, tmp_path):
    for block, name in enumerate(("countersunk-screws", "nut"), 1):
        photo(tmp_path / f"work/things/{name}/1.png", block)
    studio = host(tmp_path / "work")
    for name in ("a", "b"):
        studio.post("new_class", name=name)
    page.open(studio.link()).double_click("Undo: add the name b", between=lambda: page.shows("Undo: add the name a"))
    page.press("Move 1.png", region("nut"))
    studio.post("remove", name="a")
    page.press("a", "dialog")
    page.shows("There is no “a” any more", ".fault")
    assert studio.classes() == {"countersunk-screws": 1, "nut": 1}
    page.resize(375)
    assert page.find(f"{region('countersunk-screws')} h2").size["height"] < 40


def test_a_stopped_camera_adds_no_photo(page, host, tmp_path):
    (studio := host(tmp_path / "work")).post("new_class", name="bolt")
    page.open(studio.link()).press("Film", region("bolt"))
    page.find("dialog video")
    page.run("document.querySelector('dialog video').stop()")
    page.press("Take a photo")
    page.shows("The camera has stopped", ".fault")
    assert studio.classes() == {"bolt": 0}


def test_taking_out_footage_leaves_what_was_labelled_in_it(host, workspace_with):
    studio = host(workspace_with("naming"))
    studio.post("label", track=studio.post("question")["question"]["track"], name="mine")
    for tile in studio.get("state")["footage"]["tiles"]:
        studio.post("take_out", track=tile["track"], whole_clip=True, as_footage=True)
    state = studio.get("state")
    assert (state["footage"]["tiles"], "mine" in state["model"]["classes"]) == ([], True)


def test_label_tells_of_footage_that_waits(page, host, workspace_with, tmp_path):
    photo(tmp_path / "work/footage/new.png")
    page.open(host(workspace_with("naming")).link("label")).shows("1 file of footage must be trained on first")


def test_not_mine_holds_for_a_frame_that_was_trained_on(own_model):
    examples = load_model(own_model).examples
    frame = examples.picture[np.flatnonzero(examples.is_frame & (examples.labels[:, 0] >= 0))[3]].image()
    assert tck.load(own_model, threshold=0.3)(frame).label
    history.edit(own_model, "correct", lambda old: correct(old, frame, None, "frame"))
    assert tck.load(own_model, threshold=0.3)(frame).label is None


def test_a_missed_thing_is_boxed_and_a_test_on_its_scene_says_so(page, host, workspace_with, tmp_path):
    Image.fromarray(tabletop.scene([(2, 0, 270, 160)])[0]).save(scene := tmp_path / "scene.png")
    studio = host(folder := workspace_with("finding"))
    page.open(studio.link("try")).choose("main", scene)
    page.shows("found", "#answer")
    named = page.all(f"{PICTURE} .box:not(.unknown)")
    assert page.text(".answer") == f"{len(named)} found"
    page.point(PICTURE, (0.1, 0.1), (0.35, 0.45))
    page.press("two", "dialog")
    page.shows("takes effect when you train again", "#notices")
    page.find(".box.own")
    assert "Corrected" not in page.text("#notices")
    page.look("try-missed")
    (waiting,) = studio.studio.workspace.state().desk.waiting.marks
    assert (waiting[-1].label, waiting[-1].box) == ("two", pytest.approx((0.1, 0.1, 0.35, 0.45), abs=0.01))
    (tmp_path / "boxes.csv").write_text("path,label,left,top,right,bottom\nscene.png,two,270,160,360,250\n")
    assert tck.evaluate(folder / "model", tmp_path / "boxes.csv")["own_count"] == 1


def test_a_zone_goes_on_expecting_a_removed_class_until_it_is_edited(page, host, workspace_with):
    studio = host(workspace_with("finding"))
    studio.post("add_camera", name="bench", address="rtsp://127.0.0.1:1/a")
    (camera,) = studio.get("cameras")["cameras"]
    shape = b'{"shape": {"points": [[0, 0], [99, 0], [99, 99]], "expect": {"two": 1}}, "size": [384, 256]}'
    studio.post("draw", shape, camera=camera["id"], kind="zone", name="kit")
    assert "Download the settings" in studio.post("rename", old="two", new="second")["moved"]
    assert "“kit” still expects it" in studio.post("remove", name="second")["moved"]
    page.open(studio.link("watch")).shows("The model has no “second”", ".shape")
    page.shows("cannot see", ".said")
    page.press("Download watch.toml")
    page.shows("Edit the zone first", ".fault")
    page.press("Edit kit")
    page.type(name := studio.get("state")["model"]["classes"][0], "3")
    page.press("OK", "dialog")
    page.shows(f"Expects 3 {name}.", ".shape")


def test_clips_that_are_kept_in_a_models_own_studio_arrive_and_play(page, host, old_model, tmp_path):
    studio = host(old_model)
    studio.post("add_camera", name="bench", address="rtsp://127.0.0.1:1/a")
    (settings := tmp_path / "watch.toml").write_bytes(studio.raw("api/watch_settings")[1])
    with writing_video(video := tmp_path / "a.mp4") as writer:
        for angle in range(0, 360, 4):
            writer.write(Block(1).view(angle))
    list(tck.watch(old_model, video, config=settings))
    page.open(studio.link("watch")).find("#kept video")
    page.run("document.querySelector('#kept video').play()")
    page.until(lambda: page.run("return document.querySelector('#kept video').currentTime") > 0)
    assert studio.get("improvement")["kept"]["clips"]
