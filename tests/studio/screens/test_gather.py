"""Gather, in a browser."""

import shutil

import pytest

import tck
from tck.rendered.turntable import film, photograph
from tests.studio.driving import Keys, region

CLASSES = ".grid > .card > .row > h2"
BY_FOLDER = ":is(.hero, [aria-label='Add things'])"


def classes_are(page, expected):
    page.until(lambda: page.texts(CLASSES) == expected)


def name_a_thing(page, name):
    page.type("Name of a thing", name + Keys.ENTER)
    page.find(region(name))


def test_a_double_click_on_remove_takes_one_class(page, host, workspace_with):
    studio = host(workspace_with("naming"))
    page.open(studio.link()).look("gather")
    page.double_click("Remove", region("block-1"), between=lambda: page.counts(CLASSES, 3))
    name_a_thing(page, "last")  # which waits its turn behind any other change
    assert list(studio.classes()) == ["block-3", "block-4", "last", "two"]


def test_ctrl_z_takes_back_a_name_a_drop_and_a_clip_and_reload_keeps_them(page, host, names, tmp_path):
    photograph(tmp_path / "photos", 1, [0, 90])
    page.open(host(tmp_path / "work").link()).look("empty")
    page.keys(names[3], Keys.ENTER)
    card = region(names[3])
    page.shows("Needs a clip", card)
    page.reload()
    page.drop(card, *(tmp_path / "photos").iterdir())
    page.shows("2 photos, 0 clips", card)
    page.press("Film", card)
    page.press("Film 6 seconds")
    page.look("film")
    page.shows("2 photos, 1 clip.", card)
    page.until(lambda: page.run("return [...document.images].filter((each) => each.naturalWidth).length") == 3)
    name_a_thing(page, "other")
    page.undo()
    classes_are(page, [names[3]])
    for left in ("2 photos, 0 clips", "Needs a clip"):
        page.undo()
        page.shows(left, card)
    page.undo()
    page.shows("What should it recognise?")
    assert not page.find("#undo").is_enabled()


def test_more_than_ten_changes_are_undone_newest_first(page, host, workspace_with, tmp_path):
    photograph((folder := workspace_with("naming")) / "things/two", 2, [33])
    studio = host(folder)
    before = studio.classes()
    for old, new in zip(["two", *range(11)], range(12), strict=True):
        studio.post("rename", old=old, new=new)
    page.open(studio.link())
    for _ in range(12):
        page.undo()
    page.shows("1 file not trained on yet", region("two"))
    assert studio.classes() == before
    page.shows("Undo: correct an answer", "#undo")


@pytest.mark.parametrize("way", ["nested", "split", "zip", "chooser"])
def test_folders_are_read_as_tck_train_reads_them(page, host, way, tmp_path):
    if way == "chooser" and not page.is_chromium:
        pytest.skip("Firefox's driver cannot choose a folder")
    data = tmp_path / "fruit"
    for number, name in enumerate(["Dates", "Kiwi"], 1):
        if way == "nested":
            photograph(data / name / "day1", number, [0, 90])
        else:
            for part, angles in {"train": [0, 90], "valid": [10], "test": [20, 30, 40]}.items():
                photograph(data / part / name, number, angles)
    studio = host(tmp_path / "work")
    page.open(studio.link())
    if way == "chooser":
        page.choose(BY_FOLDER, data)
    elif way == "zip":
        page.drop(BY_FOLDER, tmp_path / shutil.make_archive(data, "zip", data))
    else:
        page.drop(BY_FOLDER, *data.iterdir())
    if way == "nested":
        page.press("Dates, Kiwi", "dialog")
    classes_are(page, ["Dates", "Kiwi"])
    assert studio.classes() == {"Dates": 2, "Kiwi": 2}
    assert studio.get("all_tiles", shelf="test", name="Kiwi")["photos"] == (0 if way == "nested" else 3)
    assert ("validation part is not used" in page.text("#notices")) == (way != "nested")


def test_a_trained_folder_dropped_again_doubles_nothing(page, host, workspace_with, tmp_path):
    photograph(tmp_path / "set/block-1", 1, [0, 180])
    photograph(tmp_path / "set/block-3", 3, [0, 180, 77])
    studio = host(workspace_with("naming"))
    before = studio.classes()
    page.open(studio.link())
    for news in ("Added 1 file. 4 were here already.", "Added 0 files. 5 were here already."):
        page.drop(BY_FOLDER, tmp_path / "set")
        page.shows(news)
    assert studio.classes() == {**before, "block-3": before["block-3"] + 1}
    page.use(f"{region('block-3')} .corner", lambda button: button.send_keys(Keys.ENTER))
    page.lacks("not trained on yet")
    assert (studio.classes(), tck.info(studio.folder / "model")["photos"]) == (before, 8)


def test_the_footage_of_a_removed_class_goes_with_it(page, host, workspace_with):
    studio = host(workspace_with("naming"))
    (track,) = studio.get("tracks", name="two")["tracks"]
    studio.post("label", track=track["track"], name="two")
    page.open(studio.link()).press("Remove", region("two"))
    page.shows("and any footage that had its label")
    page.counts(CLASSES, 3)
    page.shows("1 clip", region("Unlabelled footage"))
    page.go("Label")
    assert sorted(page.texts(".small b.name")) == ["block-1", "block-3"]


def test_broken_files_sidecars_and_a_cut_off_clip_are_each_told_once(page, host, ffmpeg, tmp_path):
    for number, name in enumerate(["Dates", "Kiwi"], 1):
        photograph(folder := tmp_path / "set" / name, number, [0])
        for file in ("broken.jpg", "0.xmp", "0.AAE"):
            (folder / file).write_text("no")
    film(tmp_path / "whole.mp4", [1])
    ffmpeg("-i", tmp_path / "whole.mp4", "-c", "copy", "-movflags", "faststart", cut := tmp_path / "set/Kiwi/cut.mp4")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    studio = host(tmp_path / "work")
    page.open(studio.link()).drop(BY_FOLDER, *(tmp_path / "set").iterdir())
    page.shows("Added 3 files")
    (fault,) = page.texts("#notices .fault span")
    assert [line.partition(":")[0] for line in fault.splitlines()] == ["Dates/broken.jpg", "Kiwi/broken.jpg"]
    (warning,) = page.texts("#notices .warning span")
    assert "passed over 4 files" in warning
    assert "Kiwi/cut.mp4: is cut short" in warning
    assert str(tmp_path) not in warning
    page.look("notices")


def test_every_clip_shows_and_a_stray_drop_gets_a_hint(page, host, tmp_path):
    for number in range(14):
        film(tmp_path / f"{number}.mp4", [number], range(0, 30, 10))
    clips = sorted(tmp_path.glob("*.mp4"))
    footage = region("Unlabelled footage")
    page.open(host(tmp_path / "work").link()).drop(footage, *clips[:9])
    page.counts(f"{footage} .tile", 9)
    page.drop("h1", clips[9])
    page.shows("Nothing was added. Drop files on a card")
    page.choose(footage, *clips[9:])
    page.press("See all", footage)
    page.counts("dialog .tile", 14)


def test_a_clip_filmed_while_the_server_stops_is_not_lost(page, host, tmp_path):
    studio = host(tmp_path / "work")
    name_a_thing(page.open(studio.link()), "cup")
    page.press("Film", region("cup"))
    page.press("Film 6 seconds")
    studio.stop()
    page.shows("not added, since the studio is not answering")
    page.find("#notices a[download]")
    studio.start()
    page.open_beside(studio.link())
    page.press("Try again")
    page.shows("1 clip", region("cup"))


def test_a_rename_of_what_another_tab_has_renamed_is_refused(page, host, tmp_path):
    studio = host(tmp_path / "work")
    name_a_thing(page.open(studio.link()), "cup")
    page.press("Rename")
    studio.post("rename", old="cup", new="mug")
    page.answer("beaker")
    page.shows("There is no “cup” any more", ".fault")
    classes_are(page, ["mug"])
    assert "Renamed" not in page.text("#notices")


def test_a_picture_is_moved_or_called_not_mine_and_copied_files_arrive(page, host, workspace_with):
    studio = host(folder := workspace_with("naming"))
    page.open(studio.link())
    photograph(folder / "things/new", 5, [0, 90])
    page.press("Move 90.png", region("new"))
    page.press("two", "dialog")
    page.shows("1 file not trained on yet", region("two"))
    page.press("Move 180.png", region("block-3"))
    page.press("Not one of mine", "dialog")
    page.shows("1 photo", region("Not one of mine"))
    assert tck.info(folder / "model")["other_pictures"] == 1
    assert studio.classes()["new"] == 1
