import errno
import subprocess
import sys
from pathlib import Path

import pytest

from tck.base.files import check_writable, replacing
from tck.errors import WriteError

KILLED = """
import os, pathlib, sys
from tck.base.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    (draft / "half").touch()
    os._exit(9)
"""


def test_the_next_run_clears_a_killed_runs_draft_but_not_a_live_one_or_a_users_file(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "model"], check=False)
    assert list(tmp_path.glob(".*.draft/half"))
    (tmp_path / ".letter.draft").touch()
    with replacing(tmp_path / "live.onnx") as draft:
        draft.write_text("whole")
        check_writable(tmp_path / "other")
    assert {path.name for path in tmp_path.iterdir()} == {".letter.draft", "live.onnx"}


def refuse_renames(monkeypatch, times):
    """Stands in for Windows, where a file that another program has open cannot be replaced."""
    refusals = iter(range(times))
    replace = Path.replace

    def refusing(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)


@pytest.mark.parametrize("name", ["note.json", "model/manifest.json"])
def test_a_file_or_folder_that_is_being_read_is_replaced_once_it_is_let_go(tmp_path, monkeypatch, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("old")
    top, *below = Path(name).parts
    refuse_renames(monkeypatch, 3)
    with replacing(tmp_path / top) as draft:
        draft.joinpath(*below).parent.mkdir(exist_ok=True)
        draft.joinpath(*below).write_text("new")
    assert (tmp_path / name).read_text() == "new"
    assert [path.name for path in tmp_path.iterdir()] == [top]


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(tmp_path, monkeypatch):
    (tmp_path / "note.json").write_text("old")
    refuse_renames(monkeypatch, 10**9)
    monkeypatch.setattr("tck.base.files.PATIENCE_SECONDS", 0.1)
    with (
        pytest.raises(WriteError, match="Close any program that has it open"),
        replacing(tmp_path / "note.json") as draft,
    ):
        draft.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
