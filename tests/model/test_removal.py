"""Nothing of a removed class lingers, no path says whose files they were, and no edit robs a training."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import tck
from tck.data.cache import Cache, trimming
from tck.data.marks import Role
from tck.data.sources import short_source
from tck.model import history
from tck.model.model import load_model
from tck.studio.actions import classes
from tck.studio.originals import held_files
from tck.studio.workspace import Workspace

FORMAT_3 = Path(__file__).parents[1] / "released/format-3"
SCENES = FORMAT_3.with_name("format-2") / "scenes"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TCK_CACHE", str(tmp_path / "cache"))


def pictures_of(folder, name):
    """Its photos, and the frames that have its label."""
    examples = load_model(folder).examples
    return [picture.jpeg() for picture in examples.picture[examples.labels[:, 0] == examples.classes.index(name)]]


def stored(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def pass_the_history(model):
    for _ in range(history.DEPTH // 2):
        tck.rename(model, "block-1", "one")
        tck.rename(model, "one", "block-1")


@pytest.mark.parametrize("then", [tck.forget, pass_the_history])
def test_once_a_removal_has_left_the_history_nothing_of_the_class_remains(then, tmp_path, everything_in, files):
    model = shutil.copytree(FORMAT_3 / "naming", tmp_path / "model")
    tck.inspect(files / "video.mp4")
    gone, kept = pictures_of(model, "block-3"), pictures_of(model, "two")
    assert len(gone) > 10
    tck.remove(model, "block-3")
    tck.undo(model)
    assert pictures_of(model, "block-3") == gone
    tck.remove(model, "block-3")
    assert all(jpeg in stored(model) for jpeg in gone)
    assert Cache().size()

    then(model)
    assert not any(jpeg in stored(model) for jpeg in gone)
    assert pictures_of(model, "two") == kept
    for trace in (b"block-3", b"/home/user", b"reference.npz", b"arr_0.npy"):
        assert trace not in everything_in(model)
    assert not Cache().size()
    assert tck.export(model)["difference"] < 1e-3


def test_a_finder_keeps_no_scene_or_pasted_copy_that_shows_it(tmp_path):
    model = shutil.copytree(FORMAT_3 / "finding", tmp_path / "model")
    before = load_model(model)
    (scene,) = before.collection.rows_of(Role.SCENE)
    (mark,) = (mark for mark in before.collection.marks[scene] if mark.label == "block-3")
    copies = [picture.jpeg() for picture in before.examples.picture[before.examples.is_copy]]
    gone = [*pictures_of(model, "block-3"), *copies, before.collection.picture[scene].jpeg()]
    found = tck.find(model, SCENES)

    tck.remove(model, "block-3")
    assert tck.forget(model)["forgotten"] == 3
    left = stored(model)
    assert not any(jpeg in left for jpeg in gone)
    assert not (model / "finder-reference.npz").exists()
    after = load_model(model).collection
    image = after.picture[after.rows_of(Role.SCENE)[0]].image()
    left_edge, top, right, bottom = mark.box_in(image.shape).astype(int) + np.array([4, 4, -4, -4])
    assert image[top:bottom, left_edge:right].std() < 2

    def firsts(records):
        return [thing["box"] for record in records for thing in record["objects"] if thing["label"] == "block-1"]

    assert firsts(tck.find(model, SCENES)) == firsts(found) != []
    assert tck.export(model, int8=True)["agreement"] > 0.85


def test_a_studios_own_copies_go_too_and_the_users_files_stay(tmp_path):
    root = shutil.copytree(FORMAT_3 / "workspace", tmp_path / "work")
    for name in ("block-3", "block-4"):  # one is trained, and one is waiting
        classes.remove(Workspace(root), name)
    assert {file.parent.name for file in root.glob("added/*/*/*")} == {"block-1", "block-2", "block-3", "block-4"}
    tck.forget(root / "model")
    assert sorted(folder.name for folder in root.glob("added/*/*")) == ["block-1", "block-2"]
    assert len(list(root.glob("added/*/*/*"))) == 4
    assert (root / "footage/video.mp4").exists()
    assert b"SECRET" not in stored(root)


def test_so_does_the_copy_of_a_scene_that_is_painted_over_and_one_whose_drop_was_undone(tmp_path):
    workspace = Workspace(tmp_path)
    shutil.copytree(FORMAT_3 / "finding", tmp_path / "model")
    workspace.prepare()
    (file,) = held_files(workspace, Role.SCENE)
    unpainted = (tmp_path / file.source).read_bytes()
    tck.remove(tmp_path / "model", "two")
    pass_the_history(tmp_path / "model")
    (file,) = held_files(workspace, Role.SCENE)
    assert unpainted not in stored(tmp_path)

    (undone := tmp_path / "added/noon/cup").mkdir(parents=True)
    shutil.copy(SCENES / "0.jpg", undone)
    tck.forget(tmp_path / "model")
    assert [path for path in tmp_path.glob("added/**/*") if path.is_file()] == [tmp_path / file.source]


def test_the_cache_is_emptied_only_once_no_run_is_reading_from_it(files):
    tck.inspect(files / "video.mp4")
    with trimming():
        assert tck.cache(clear=True)["bytes"]
    assert not Cache().size()


@pytest.mark.parametrize("meanwhile", ["undo", "remove"])
def test_a_training_keeps_the_pictures_that_an_edit_takes_away_and_then_follows_the_edit(meanwhile, tmp_path):
    model = shutil.copytree(FORMAT_3 / "naming", tmp_path / "model")
    tck.undo(model)  # so that the last change is the adding of block-4
    name = "block-4" if meanwhile == "undo" else "block-3"
    gone = pictures_of(model, name)

    def edit(stage, *_):
        if stage == "Starting TensorFlow" and meanwhile == "undo":
            tck.undo(model)
        elif stage == "Starting TensorFlow":
            tck.remove(model, name)
            tck.forget(model)

    assert set(tck.retrain(model, steps=100, progress=edit)["classes"]) == {f"block-{n}" for n in (1, 2, 3, 4)} - {name}
    assert not any(jpeg in stored(model) for jpeg in gone)


def test_a_scene_stays_painted_if_its_class_is_removed_during_training(tmp_path):
    model = shutil.copytree(FORMAT_3 / "finding", tmp_path / "model")
    held = load_model(model).collection
    scene = held.picture[held.rows_of(Role.SCENE)[0]].jpeg()
    tck.retrain(model, steps=3, progress=lambda stage, *_: stage == "Starting TensorFlow" and tck.remove(model, "two"))
    tck.forget(model)
    assert scene not in stored(model)
    assert len(load_model(model).collection.rows_of(Role.SCENE)) == 1


def test_no_file_of_a_model_or_its_report_has_an_absolute_path(model, files, tmp_path, everything_in):
    shutil.copytree(model, tmp_path / "out/model")
    tck.add(tmp_path / "out/model", files / "new")
    tck.report(tmp_path / "out/model", files / "test", video=files / "video.mp4", output=tmp_path / "out/report.html")
    tck.export(tmp_path / "out/model")
    content = everything_in(tmp_path / "out")
    assert b"new/new-5/0.png" in content
    assert files.parent.name.encode() + b"/" + files.name.encode() + b"/new" not in content
    assert str(files.parents[1]).encode() not in content


@pytest.mark.parametrize(
    ("source", "noted"),
    [
        ("photos/set/bolt/1.jpg", "photos/set/bolt/1.jpg"),
        ("/home/someone/clip.mp4 at 1.5 s", "clip.mp4 at 1.5 s"),
        ("/home/someone/work/photos/bolt/1.jpg", "photos/bolt/1.jpg"),
        ("C:\\Users\\someone\\Videos\\a.mp4", "Videos/a.mp4"),
        ("/mnt/c/Users/someone/a.mp4", "a.mp4"),
        ("../../media/someone/card/a.mp4", "card/a.mp4"),
        (f"/srv/{Path.home().name}/a.mp4", "a.mp4"),
        (f"/srv/parts/things/{Path.home().name}/1.jpg", f"things/{Path.home().name}/1.jpg"),
        ("/home/test/a.mp4", "a.mp4"),
        ("/srv/parts/added/noon/set/bolt/1.jpg", "added/noon/set/bolt/1.jpg"),
    ],
)
def test_a_path_keeps_what_tells_the_file_and_loses_whose_it_is(source, noted):
    assert short_source(source) == short_source(noted) == noted
