import itertools
import json
import shutil
from pathlib import Path

import pytest

import tck
from tck.model.history import DEPTH
from tck.model.model import load_model
from tck.rendered.turntable import film, photograph

FORMAT_1 = Path(__file__).parents[1] / "released/format-1"


def test_rename_keeps_the_answers_and_a_merger_says_so(own_model, files, names, run):
    before = tck.predict(own_model, files / "test")
    assert "Renamed" in run("rename", own_model, "plain", "simple").stdout
    assert tck.predict(own_model, files / "test") == [
        r | {"label": "simple"} if r["label"] == "plain" else r for r in before
    ]
    assert "Merged" in run("rename", own_model, names[4], "simple").stdout
    assert tck.load(own_model)(files / "photos" / names[4] / "0.png").label == "simple"
    assert "no class 'plain'" in run.fails("rename", own_model, "plain", "x")
    assert "empty" in run.fails("rename", own_model, "simple", " ")


def test_add_warns_of_a_name_that_is_nearly_an_old_one(own_model, run, tmp_path):
    photograph(tmp_path / "more/Plains", 7, [0])
    assert (
        "'Plains' is a new class, but is spelt nearly as 'plain' is" in run("add", own_model, tmp_path / "more").stderr
    )


def test_undo_goes_back_to_its_depth_and_old_files_go(own_model, run):
    names = ["plain", *map(str, range(DEPTH + 2))]
    for old, new in itertools.pairwise(names):
        tck.rename(own_model, old, new)
    assert f"rename {names[-2]} to {names[-1]}" in run("info", own_model).stdout
    for _ in range(DEPTH):
        assert "Took back: rename" in run("undo", own_model).stdout
    assert "nothing to undo" in run.fails("undo", own_model)
    assert names[2] in tck.info(own_model)["classes"]
    listed = {own_model / name for name in load_model(own_model).manifest["files"]}
    assert set((own_model / "store").iterdir()) <= listed
    for _ in range(DEPTH):
        assert "Brought back: rename" in run("redo", own_model).stdout
    assert "nothing to redo" in run.fails("redo", own_model)
    assert names[-1] in tck.info(own_model)["classes"]


def test_retrain_learns_all_that_it_was_given_once_the_files_are_gone(own_convnet, files, names, run, tmp_path):
    film(tmp_path / "given/filmed/clip.mp4", [7])
    run("add", own_convnet, tmp_path / "given")
    shutil.rmtree(tmp_path / "given")
    run("cache", "--clear")
    run("rename", own_convnet, "plain", "simple")
    run("remove", own_convnet, names[2])
    before = tck.predict(own_convnet, files / "test")
    photograph(tmp_path / "new/later", 8, [0])
    film(tmp_path / "later.mp4", [8])
    run("retrain", own_convnet, tmp_path / "new", "--video", tmp_path / "later.mp4")

    facts = tck.info(own_convnet)
    assert (set(facts["classes"]), facts["steps"]) == ({"simple", names[3], names[4], "filmed", "later"}, 100)
    assert (facts["photos"], facts["frames"]) == (4, 144 - 36 + 36 + 36)  # less the removed class's footage
    for name, number in (("simple", 1), ("filmed", 7), ("later", 8)):
        photograph(tmp_path / "check" / name, number, range(5, 360, 30))
    assert tck.evaluate(own_convnet, tmp_path / "check")["accuracy"] > 0.9
    run("undo", own_convnet)
    assert tck.predict(own_convnet, files / "test") == before


def test_a_format_1_model_retrains_says_what_it_lacks_and_comes_back(run, snapshot, tmp_path):
    model = shutil.copytree(FORMAT_1 / "convnet", tmp_path / "model")
    assert "64-pixel thumbnail" in run("retrain", model, "--steps", 60).stderr
    assert [tck.info(model)[key] for key in ("format_version", "steps", "photos", "frames")] == [4, 60, 4, 72]
    run("undo", model)
    assert snapshot(model) | {"manifest.json": 0} == snapshot(FORMAT_1 / "convnet") | {"manifest.json": 0}
    assert tck.info(model)["format_version"] == 1


def test_an_edit_during_forced_training_is_kept_and_the_old_model_comes_back(own_model, files, tmp_path):
    def edit_meanwhile(stage, done, total, note):
        if (stage, done) == ("Saving", 0):
            tck.add(own_model, files / "new")
            tck.rename(own_model, "plain", "simple")

    config = tck.Config.load(features=["phog"], size=48)
    facts = tck.train(files / "photos", output=own_model, config=config, force=True, progress=edit_meanwhile)
    assert (facts["embedder"], len(facts["classes"])) == ("phog", 6)
    assert {"new-5", "new-6", "simple"} < set(facts["classes"])
    facts = tck.undo(own_model)
    assert (facts["undone"], facts["frames"], len(facts["classes"])) == ("train --force", 144, 6)


def test_a_photo_may_gain_a_new_class_beside_its_old_label(trained, files, run, tmp_path):
    model = shutil.copytree(trained("multi-label"), tmp_path / "model")
    photo = files / "photos/plain/0.png"
    (tmp_path / "t.csv").write_text(f"path,label\n{photo},plain\n{photo},scratched\n")
    run("add", model, tmp_path / "t.csv")
    scores = tck.predict(model, photo)[0]["scores"]
    assert ({name for name in scores if scores[name] > 0.5}, tck.info(model)["photos"]) == ({"plain", "scratched"}, 4)


@pytest.mark.parametrize("released", [False, True])
def test_strangers_are_still_refused_once_every_trained_class_is_gone(request, trained, tmp_path, released):
    source = request.getfixturevalue("data") / "released/format-1/model" if released else trained("pretrained")
    model = shutil.copytree(source, tmp_path / "model", copy_function=shutil.copyfile)
    for number in (21, 22, 23):
        photograph(tmp_path / "new" / str(number), number, [0, 120, 240])
    photograph(tmp_path / "strangers", 1, range(0, 360, 30))
    old = tck.info(model)["classes"]
    tck.add(model, tmp_path / "new")
    assert tck.remove(model, old)["threshold"] > 0.2
    assert [record["label"] for record in tck.predict(model, tmp_path / "strangers")].count(None) >= 10
    assert tck.evaluate(model, tmp_path / "new")["coverage"] == 1


@pytest.mark.parametrize("command", ["add", "rename", "undo", "retrain", "format 1"])
def test_a_kill_at_any_rename_leaves_the_old_model_or_the_new(trained, files, tmp_path, monkeypatch, command):
    """Copies the folder as each rename finds it, which is what a kill then would leave."""
    model = shutil.copytree(FORMAT_1 / "convnet" if command == "format 1" else trained("descriptors"), tmp_path / "m")
    if command == "undo":
        tck.add(model, files / "new")
    copies = []
    replace = Path.replace

    def copy_first(path, target):
        if model in path.parents:
            copies.append(shutil.copytree(model, tmp_path / str(len(copies))))
        return replace(path, target)

    def state(folder):
        return json.dumps([tck.info(folder)["classes"], tck.predict(folder, files / "new")])

    old = state(model)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_first)
        arguments = {"rename": ["plain", "simple"], "undo": []}.get(command, [files / "new"])
        getattr(tck, command, tck.add)(model, *arguments)
    assert {*map(state, copies)} == {old, state(model)}
    for copy in copies:
        assert len(tck.add(copy, files / "new")["classes"]) == 6
        assert tck.undo(copy)["undone"] == "add new"


def test_a_manifest_cannot_name_a_file_outside_its_folder(own_model, files, run):
    manifest = json.loads((own_model / "manifest.json").read_text())
    manifest["files"]["../precious"] = "0" * 64
    (own_model / "manifest.json").write_text(json.dumps(manifest))
    assert "is no file of a model" in run.fails("add", own_model, files / "new")


def test_training_over_a_damaged_model_keeps_the_other_files_in_its_folder(own_model, files):
    (own_model / "vectors.npz").unlink()
    (own_model / "notes.txt").write_text("mine")
    tck.train(files / "photos", output=own_model, config=tck.Config.load(features=["phog"], size=48), force=True)
    assert (tck.info(own_model)["embedder"], (own_model / "notes.txt").read_text()) == ("phog", "mine")
