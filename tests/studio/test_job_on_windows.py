"""The training process, through stand-ins for what Windows does differently."""

import subprocess
from types import SimpleNamespace

import pytest

from tck.studio import job
from tck.studio.work.reporter import Reporter
from tck.studio.workspace import Workspace


@pytest.mark.parametrize(
    ("platform", "options"),
    [("win32", {"creationflags": 0x08000200}), ("linux", {"start_new_session": True})],
)
def test_training_is_started_apart_from_the_servers_terminal(tmp_path, monkeypatch, platform, options):
    started = {}
    monkeypatch.setattr(job, "sys", SimpleNamespace(platform=platform, executable="python"))
    monkeypatch.setattr(subprocess, "Popen", lambda _, **given: started.update(given))
    workspace = Workspace(tmp_path)
    workspace.prepare()
    job.Jobs(workspace).start("name")
    assert {key: value for key, value in started.items() if not key.startswith("std")} == options


def test_a_note_that_the_page_holds_open_does_not_stop_training(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("Access is denied")

    workspace = Workspace(tmp_path)
    workspace.prepare()
    reporter = Reporter(workspace)
    with monkeypatch.context() as windows:
        windows.setattr("pathlib.Path.replace", refuse)
        windows.setattr("tck.base.files.PATIENCE_SECONDS", 0)
        reporter("Training", 1, 10, "")
    reporter("Saving", 0, 1, "")
    assert workspace.note(job.NOTE, {})["stages"] == ["Training", "Saving"]
