"""Improve, in a browser."""

import shutil
from pathlib import Path

import pytest

import tck
from tck.data.gather import gather
from tck.data.marks import Role
from tck.model.desk import files_in
from tck.model.model import load_model
from tck.project.asking import questions
from tck.rendered.turntable import film, photograph
from tck.studio.originals import waiting_files
from tck.studio.work import improving

RELEASED = Path(__file__).parents[2] / "released/format-2"
LEARNING = 300  # seconds


def test_a_copy_learns_asks_and_replaces_the_model_only_when_it_is_kept(slow_page, host, workspace_with):
    page = slow_page
    folder = workspace_with("naming")
    (folder / "kept/bench").mkdir(parents=True)
    for number in (1, 3, 8):
        film(folder / f"kept/bench/{number}-unsure.mp4", [number], range(5, 125, 10))
    photograph(folder / "test/two", 2, [45, 135])
    studio = host(folder)
    old = load_model(folder / "model").learned
    page.open(studio.link("improve")).shows("3 files that the model has not learned from")
    page.press("Learn from these")
    page.shows("Old and new", seconds=LEARNING)
    page.shows("On 2 of your test pictures. That says little")
    assert load_model(folder / "model").learned == old

    page.press("Not one of mine", "#questions [title$='8-unsure.mp4']")
    page.shows("You said: Not one of mine")
    page.shows("Of your 1 answer, the old model had")
    page.find("button", "Learn again")
    page.look("improve")
    page.press("Keep the new model")
    page.shows("Nothing new")
    new = load_model(folder / "model")
    assert new.learned != old
    assert tck.info(folder / "model")["frames"] > 108
    assert [(Path(file.source).name, file.role) for file in files_in(new.desk.waiting)] == [
        ("8-unsure.mp4", Role.OTHER)
    ]
    page.undo()
    page.press("Keep the old one")
    page.find("button", "Learn from these")
    assert tck.info(folder / "model")["frames"] == 108
    page.undo()
    page.find("button", "Keep the new model")
    studio.post("set_threshold", threshold=0.5)
    page.shows("A new model was waiting here")


def test_a_finders_question_is_answered_by_correcting_its_boxes(page, host, workspace_with, monkeypatch):
    """The learning is left out: the copy stays as it is, and asks what `tck suggest` would."""

    def without_learning(model, inputs, config, force, progress):
        # As format 3 noted them.
        figures = {"accuracy": 0.5, "map50": 0.5, "coverage": 1, "accepted_accuracy": 0.5, "count": 30, "strangers": 0}
        compared = {"before": figures, "after": figures, "worse": ["false finds rose"], "fell": [], "pictures": 1}
        asked = questions(model, gather(inputs, model.keeping, progress), 1, "cpu", progress, rival=model)
        return {**compared, "compared_on": "test pictures", "questions": asked}

    (folder := workspace_with("finding") / "kept").mkdir()
    shutil.copy(RELEASED / "scenes/0.jpg", folder)
    studio = host(folder.parent)
    studio.get("pulse")
    monkeypatch.setattr(improving.training, "improve", without_learning)
    improving.improve(workspace := studio.studio.workspace, lambda *_: None)
    page.open(studio.link("improve")).shows("The new model is worse: false finds rose")
    page.shows("50.0% (15 of 30; 33.2% to 66.8%)")
    page.press("Check the boxes")
    page.point("dialog .frame", (233 / 384, 150 / 256))
    page.press("Nothing there")
    page.counts("dialog", 1)
    page.point("dialog .frame", (0.7, 0.1), (0.9, 0.4))
    page.press("block-3", "dialog")
    page.counts("dialog", 1)
    page.look("boxes")
    page.press("They are right now")
    page.shows("You said: 2 things")
    (scene,) = [file for file in waiting_files(workspace) if file.has_boxes]
    assert scene.labels == ("block-1", "block-3")
    assert scene.marks[1].box_in((256, 384)) == pytest.approx([0.7 * 384, 0.1 * 256, 0.9 * 384, 0.4 * 256], abs=3)
    page.find("button", "Learn again")
