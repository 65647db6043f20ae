"""Starting the training process, through a stand-in for Windows' `subprocess`."""

import subprocess
from types import SimpleNamespace

import pytest

from tck.studio import job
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
    job.Jobs(workspace, tmp_path).start("name")
    assert {key: value for key, value in started.items() if not key.startswith("std")} == options
