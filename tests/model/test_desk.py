"""What a studio keeps in a model's state shares the model's history, and follows its edits."""

import shutil
from pathlib import Path

import pytest

import tck
from tck.data.inputs import File
from tck.data.marks import Mark, Role
from tck.model import history
from tck.model.desk import Desk, files_in
from tck.model.model import load_model, load_state

RELEASED = Path(__file__).parents[1] / "released"
FILES = [
    File("a.jpg", Role.THING, ("block-1",), (Mark(point=(0.5, 0.25)),)),
    File("b.mp4", Role.TEST, (), (Mark("block-1"),), is_clip=True),
    File("b.mp4", Role.THING, ("new",), time=1.5),
    File("c.jpg", Role.SCENE, ("block-3",), (Mark("block-3", (0, 0, 0.5, 0.5)), Mark(None, (0.5, 0.5, 1, 1)))),
    File("d.mp4", Role.UNLABELLED, is_clip=True),
]
CAMERA = {"name": "bench", "zone": [{"name": "tray", "expect": {"block-1": 2, "block-3": 1}}, {"name": "any"}]}
DESK = Desk(named=("bare",), seen={"things/a.jpg": 3}, cameras=[CAMERA]).with_files(FILES)


def test_a_desk_is_saved_whole():
    desk = Desk.from_bytes(DESK.to_bytes())
    assert (files_in(desk.waiting), desk.named, desk.seen, desk.cameras) == (FILES, ("bare",), DESK.seen, [CAMERA])
    assert desk.waiting.track.tolist() == DESK.waiting.track.tolist()


@pytest.mark.parametrize("released", ["format-1/convnet", "format-2/naming"])
def test_commands_rename_remove_and_undo_on_the_desk_too(released, tmp_path):
    model = shutil.copytree(RELEASED / released, tmp_path / "model")
    history.amend_desk(model, lambda _: DESK.to_bytes())
    tck.rename(model, "block-1", "block-3")
    desk = load_model(model).desk
    assert [file.labels or file.marks for file in files_in(desk.waiting)[:2]] == [("block-3",), (Mark("block-3"),)]
    assert desk.cameras[0]["zone"] == [{"name": "tray", "expect": {"block-3": 3}}, {"name": "any"}]
    tck.remove(model, "block-3")
    assert files_in(load_model(model).desk.waiting) == [FILES[2], FILES[4]]
    tck.undo(model)
    tck.undo(model)
    assert files_in(load_model(model).desk.waiting) == FILES


def test_a_first_training_is_a_step_in_the_desks_history(run, tmp_path):
    history.amend_desk(folder := tmp_path / "model", lambda _: DESK.to_bytes())
    assert "not been trained" in run.fails("info", folder)
    assert "not been trained" in run.fails("rename", folder, "a", "b")
    trained = load_model(RELEASED / "format-2/naming")
    files = {name: trained.read(name) for name in trained.manifest["files"]}
    history.create(type(trained)(folder, trained.manifest, files))
    assert load_model(folder).desk.named == ("bare",)
    assert "nothing to undo" in run.fails("undo", folder)
    assert history.take_back(folder, untrained_too=True) == "train"
    assert not load_state(folder).is_trained
    assert run("redo", folder).stdout.startswith("Brought back: train")
    history.take_back(folder, untrained_too=True)
    history.edit(folder, "name", lambda state: state, untrained_too=True)  # after which the training cannot be redone
    history.take_back(folder, untrained_too=True)
    assert "nothing to redo" in run.fails("redo", folder)
    assert {path.name for path in folder.rglob("[!.]*") if path.is_file()} == {"manifest.json", "desk.json"}
