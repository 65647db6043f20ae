"""Models and a studio workspace saved by be669ee open whole, give their old answers, and can be changed."""

import json
import shutil
from pathlib import Path

import pytest

import tck
from tck.studio.app import Studio
from tests.released.test_format_2 import ASK, assert_answers

FORMAT_3 = Path(__file__).parent / "format-3"


def recorded(name):
    return json.loads((FORMAT_3 / f"{name}.json").read_text())


def copy_of(name, tmp_path):
    return shutil.copytree(FORMAT_3 / name, tmp_path / name)


@pytest.mark.parametrize("kind", ASK)
def test_each_state_of_its_history_gives_its_old_answers(kind, tmp_path):
    model = copy_of(kind, tmp_path)
    same = ["classes", "gallery", "threshold", "photos", "frames", "labelled_frames"]
    for state in recorded(kind):
        facts = tck.info(model)
        assert facts["format_version"] == 3
        assert [facts[key] for key in same] == [state[key] for key in same]
        assert [entry["action"] for entry in facts["history"]] == state["history"]
        assert_answers(ASK[kind], model, state["answers"])
        if state["history"]:
            tck.undo(model)


def test_it_retrains_and_that_can_be_undone(tmp_path):
    model = copy_of("naming", tmp_path)
    assert tck.retrain(model, steps=3)["classes"] == recorded("naming")[0]["classes"]
    tck.undo(model)
    assert_answers(tck.predict, model, recorded("naming")[0]["answers"])


def test_a_workspace_shows_what_it_showed(tmp_path):
    studio = Studio(copy_of("workspace", tmp_path))
    shown = recorded("workspace")
    state = studio.state()
    assert [{key: each[key] for key in shown["classes"][0]} for each in state["classes"]] == shown["classes"]
    assert state["undo"]["action"] == shown["undo"]
    assert studio.workspace.state().desk.cameras == shown["cameras"]
    assert_answers(tck.predict, tmp_path / "workspace/model", shown["answers"])
