"""What the user has given or said outlasts other steps, and a bad file stops no other."""

import io
import uuid

import pytest
from PIL import Image

import tck
from tck.data.marks import Role
from tck.model import history
from tck.model.desk import files_in
from tck.rendered import tabletop
from tck.rendered.turntable import Block
from tck.studio.cameras.frames import Gatherer

SQUARE = b'{"shape": {"points": [[0, 0], [90, 0], [90, 90], [0, 90]]}, "size": [96, 96]}'


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def waiting(studio):
    return files_in(studio.studio.workspace.state().desk.waiting)


def correct(studio, picture, body):
    studio.post("upload", picture, batch=(batch := uuid.uuid4().hex), path="tried.png")
    return studio.post("correct", body, batch=batch, path="tried.png")


@pytest.mark.parametrize(("level", "classes"), [("inner", {"bolt": 2}), ("outer", {"day1": 2, "day2": 1})])
def test_one_thing_on_two_days_takes_the_name_that_the_user_picks(host, tmp_path, level, classes):
    studio = host(tmp_path / "work")
    paths = ("day1/bolt/a.png", "day2/bolt/a.png", "day1/stray.png")
    files = {path: png(Block(1).view(40 * at)) for at, path in enumerate(paths)}
    assert studio.drop(files)["levels"] == {"outer": ["day1", "day2"], "inner": ["bolt"]}
    assert bool(studio.drop(files, names_from=level)["warnings"]) == (level == "inner")
    assert studio.classes() == classes


def test_a_boxed_set_arrives_without_its_broken_picture_and_unknown_is_no_class(host, tmp_path):
    studio = host(tmp_path / "work")
    files = {"set/classes.txt": b"bolt\nunknown", "set/a.png": png(Block(1).view(0)), "set/b.png": b"no picture"}
    rows = b"0 0.3 0.3 0.4 0.4\n1 0.8 0.8 0.2 0.2"
    taken = studio.drop(files | {"set/a.txt": rows, "set/b.txt": rows})
    assert (taken["added"], taken["repeated"], "b.png" in taken["faults"][0]) == (1, 0, True)
    assert [mark.label for mark in waiting(studio)[0].marks] == ["bolt", None]


def test_a_table_arrives_without_the_row_whose_picture_is_missing(host, tmp_path):
    studio = host(tmp_path / "work")
    files = {"set/a.png": png(Block(1).view(0)), "set/c.png": png(Block(2).view(0))}
    taken = studio.drop(files | {"set/labels.csv": b"path,label\na.png,bolt\nb.png,bolt\nc.png,nut"})
    assert (taken["added"], taken["repeated"], studio.classes()) == (2, 0, {"bolt": 1, "nut": 1})
    assert ["line 3" in fault and "b.png" in fault for fault in taken["faults"]] == [True]


def test_a_drawn_box_joins_those_that_its_scene_had_and_can_be_taken_back(host, workspace_with):
    studio = host(workspace_with("finding"))
    scene = png(tabletop.scene([(1, 0, 270, 160)])[0])
    table = b"path,label,left,top,right,bottom\nscene.png,block-1,270,160,360,250\n"
    studio.drop({"set/scene.png": scene, "set/boxes.csv": table})
    for said, label in ((b'"name": "two"', "two"), (b'"nothing": true', None)):
        correct(studio, scene, b'{"box": [0.1, 0.1, 0.35, 0.45], %b}' % said)
        (file,) = waiting(studio)
        assert [mark.label for mark in file.marks] == ["block-1", label]


def test_a_photo_that_is_corrected_leaves_the_class_under_which_it_waited(host, workspace_with):
    studio = host(workspace_with("naming"))
    studio.drop({"a.png": (photo := png(Block(1).view(33)))}, name="two")
    correct(studio, photo, b'{"name": "block-1"}')
    assert waiting(studio) == []


def test_a_camera_takes_its_gathering_with_it_and_says_what_its_labels_come_to(host, tmp_path):
    studio = host(tmp_path / "work")
    studio.post("add_camera", name="first", address="rtsp://127.0.0.1:1/a")
    (camera,) = studio.get("cameras")["cameras"]
    studio.post("draw", SQUARE, camera=camera["id"], kind="zone", name="door")
    studio.drop({"a.png": png(Block(1).view(0))}, shelf="footage")
    studio.post("name_zone", source=waiting(studio)[0].source, zone="door", name="open")
    gatherer = Gatherer(studio.studio.workspace)
    assert (studio.get("state")["teaches_states"], gatherer.is_over) == (True, False)
    assert "“door” will be left out" in studio.post("remove_camera", camera=camera["id"])["moved"]
    studio.post("add_camera", name="second", address="rtsp://127.0.0.1:1/b")
    assert gatherer.is_over
    studio.drop({"b.png": png(Block(2).view(0))}, name="bolt")
    assert not studio.get("state")["teaches_states"]


def test_a_file_that_arrives_between_undo_and_redo_stays(host, workspace_with):
    studio = host(folder := workspace_with("naming"))
    studio.post("rename", old="two", new="second")
    history.take_back(folder / "model")
    (folder / "footage").mkdir()
    (folder / "footage/new.png").write_bytes(png(Block(1).view(3)))
    studio.get("pulse")
    assert tck.redo(folder / "model")["redone"] == "rename two to second"
    studio.get("pulse")
    assert [(file.source, file.role) for file in waiting(studio)] == [("footage/new.png", Role.UNLABELLED)]
