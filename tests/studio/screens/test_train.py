"""Train, in a browser; and the whole way from an empty folder to an exported model."""

import shutil

import pytest

import tck
from tck.data.marks import Role
from tck.model import history
from tck.model.model import load_model
from tck.rendered.turntable import film, photograph
from tck.training.curves import TABLE_FILE
from tests.studio.driving import Keys, region

TRAINING = 300  # seconds
HEIGHTS = "return [...document.querySelector('.curve polyline').points].map((point) => 1 - point.y)"


def with_curve(model, losses):
    rows = "".join(f"{step},{step},{loss},0,0\n" for step, loss in enumerate(losses, 1))
    table = f"step,seconds,supervised,coherence,spread\n{rows}".encode()
    history.edit(model, "retrain", lambda old: old.with_files({TABLE_FILE: table}))


def test_a_newcomer_films_trains_tries_and_trains_again_with_a_threshold_that_stays(slow_page, host, tmp_path):
    page = slow_page
    (folder := tmp_path / "parts").mkdir()
    (folder / "settings.toml").write_text("size = 32\nsteps = 60\nnetwork = {kind = 'convnet', width = 8}")
    photograph(tmp_path / "set/drum", 2, [0, 120, 240])
    photograph(tmp_path / "tests/drum", 2, [60])
    photograph(tmp_path, 7, [45])
    film(tmp_path / "footage.mp4", [2])
    studio = host(folder)
    page.open(studio.link()).keys("tower", Keys.ENTER)
    page.press("Film", region("tower"))
    page.press("Film 6 seconds")
    page.shows("1 clip", region("tower"))
    page.drop(region("Add things"), tmp_path / "set")
    page.shows("3 photos", region("drum"))
    page.drop(region("Unlabelled footage"), tmp_path / "footage.mp4")
    page.shows("1 clip", region("Unlabelled footage"))
    studio.drop({"60.png": (tmp_path / "tests/drum/60.png").read_bytes()}, "test", name="drum")
    before = studio.classes()

    page.go("Train")
    page.look("train")
    page.press("Train", "main")
    page.find("button", "Cancel")
    page.look("training")
    page.reload()
    page.shows("The model knows 2 things", seconds=TRAINING)
    page.look("trained")
    assert studio.classes() == before
    assert len(load_model(folder / "model").desk.waiting) == 0
    assert studio.get("all_tiles", shelf="test", name="drum")["photos"] == 1

    page.go("Try")
    page.press("Start the camera")
    page.shows("tower", "#answer .bar")
    page.choose(region("Picture"), tmp_path / "45.png")
    page.find("button", "Start the camera")
    page.slide("Threshold", 0.999)
    page.press("Keep this threshold")
    page.shows("threshold", "#undo")
    kept = tck.info(folder / "model")["threshold"]
    page.shows("Unknown", "#answer h2")
    page.go("Train")
    page.press("Train again")
    page.shows("Undo: training", "#undo", seconds=TRAINING)
    assert load_model(folder / "model").head.calibrator.from_service
    assert tck.info(folder / "model")["threshold"] == pytest.approx(kept, abs=0.02)
    assert studio.post("predict", (tmp_path / "45.png").read_bytes())["label"] is None

    page.find("button", "Train again")
    for _ in range(3):
        page.undo()
    page.find("main button", "Train")
    assert studio.classes() == before
    assert [each["new"] for each in studio.get("state")["classes"]] == [3, 1]


def test_training_claims_no_figure_even_if_a_stored_model_has_one(page, host, workspace_with):
    model = (folder := workspace_with("naming")) / "model"
    history.edit(model, "retrain", lambda old: old.with_files({}, estimate={"accuracy": 1.0, "count": 2}))
    page.open(host(folder).link("train")).shows("Test photos on Review say how well")
    assert "2 of 2" not in page.texts("main")[0]


def test_the_curves_are_the_standing_models_and_have_a_scale(page, host, workspace_with):
    model = (folder := workspace_with("naming")) / "model"
    with_curve(model, [2.4, 1.2, 0.3])
    with_curve(model, [0, 0.001, 0, 0.001])
    page.open(host(folder).link("train")).shows("last 0.00")
    assert page.texts(".scale span") == ["0.1", "0.05", "0"]
    assert max(page.run(HEIGHTS)) < 0.02
    page.undo()
    page.shows("last 0.30")
    assert page.texts(".scale span") == ["3", "1.5", "0"]
    assert page.run(HEIGHTS) == pytest.approx([0.8, 0.4, 0.1], abs=1e-3)


def test_a_cancel_shows_the_model_that_stands_and_a_stopped_server_is_told(slow_page, host, workspace_with):
    page = slow_page
    studio = host(workspace_with("naming"))
    page.open(studio.link("train")).press("Train again")
    page.press("Cancel")
    page.shows("The last training was cancelled")
    page.shows("The model knows 4 things")
    page.press("Train again")
    page.find("button", "Cancel")
    studio.stop()
    studio.studio.jobs.process.kill()
    page.find("#offline")
    page.shows("The studio is not answering")
    studio.start()
    page.counts("#offline", 0)
    page.shows("Open the address that tck studio printed", "#locked")
    page.look("locked")
    page.open_beside(studio.link())
    page.counts("#locked", 0)
    assert "token" not in page.driver.current_url
    page.shows("It stopped unexpectedly")


def test_changing_the_kind_reads_the_originals_under_their_present_names(host, workspace_with, monkeypatch):
    from tck.rendered import tabletop
    from tck.studio.work import training

    folder = workspace_with("naming")
    tabletop.photograph_alone(folder / "things/new", 5, count=2)
    tck.add(folder / "model", folder / "things")
    studio = host(shutil.move(folder, folder.with_name("moved")))
    studio.post("rename", old="new", new="newer")
    given = []
    monkeypatch.setattr(training.training, "train", lambda inputs, *_, **__: given.append(inputs))
    training.train(studio.studio.workspace, None, "find")
    (inputs,) = given
    originals = [item for item in inputs.files if item.path.parent == studio.folder / "things/new"]
    assert [item.labels for item in originals] == [("newer",)] * 2
    assert inputs.classes == ["block-1", "block-3", "block-4", "newer", "two"]
    assert all(item.path.is_file() for item in inputs.files)
    assert len(inputs.having(Role.UNLABELLED)) == 3 * 12  # stand-ins, since the footage is not in the workspace
