"""Long work, in a process of its own that outlives the page and the server. It reports through a note."""

import logging
import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from PIL import Image

import tck
from tck.base.files import delete
from tck.base.progress import Losses
from tck.errors import TckError, WriteError, first_line
from tck.studio.workspace import EMPTY, FOOTAGE, Workspace, token

NOTE, LOCK, CUTS = "job.json", "job.lock", "cuts"
KINDS = ("name", "find", "cut")  # training of either kind, and cutting out for a look
REPORT_SECONDS = 0.3
MOST_POINTS = 100  # of a curve
# Windows' flags for a new process, which `subprocess` names only there.
CREATE_NEW_PROCESS_GROUP = 0x00000200
CREATE_NO_WINDOW = 0x08000000


def _detached() -> dict[str, Any]:
    """How to start a process that neither Ctrl-C on the server nor closing its terminal will end."""
    if sys.platform == "win32":
        return {"creationflags": CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW}
    return {"start_new_session": True}


class Jobs:
    """The server's hold on the one job that a workspace may have."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace = workspace
        self.folder = folder
        self.process: subprocess.Popen | None = None

    def is_running(self) -> bool:
        return self.state()["state"] == "running"

    def _is_alive(self) -> bool:
        if self.process and self.process.poll() is None:
            return True
        try:  # an earlier server may have started it
            with FileLock(self.workspace.notes / LOCK, timeout=0.05):
                return False
        except Timeout:
            return True

    def state(self) -> dict[str, Any]:
        alive = self._is_alive()  # first, or a job that ends in between would seem to have died
        note = self.workspace.note(NOTE, {"state": "none"})
        if note["state"] == "running" and not alive:
            return {
                **note,
                "state": "failed",
                "error": "Training stopped unexpectedly, perhaps for want of memory. Try again.",
            }
        return note

    def start(self, kind: str) -> None:
        with self.workspace.lock:
            if kind not in KINDS or self.is_running():
                raise TckError("Training is under way already. Wait for it, or cancel it.")
            self.workspace.write_note(
                NOTE, {"state": "running", "kind": kind, "stage": "Starting", "started": time.time()}
            )
            with (self.workspace.notes / "job.log").open("wb") as log:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(self.folder.resolve()), kind],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **_detached(),
                )

    def cancel(self) -> None:
        """A model changes by one rename, so there is no bad moment."""
        with self.workspace.lock:
            if self.process and self.process.poll() is None:
                self.process.kill()
                self.process.wait()
            elif self.is_running() and (pid := self.state().get("pid")):
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)
                    FileLock(self.workspace.notes / LOCK).acquire(timeout=10).lock.release()
            if (note := self.workspace.note(NOTE, {})).get("state") == "running":
                self.workspace.write_note(NOTE, {**note, "state": "cancelled"})


class Reporter(logging.Handler):
    """Takes the library's progress and warnings."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(logging.WARNING)
        self.workspace = workspace
        self.written = 0.0
        self.began = (0.0, 0)  # the time and the count at which this stage began
        self.note = {**workspace.note(NOTE, {}), "pid": os.getpid(), "warnings": [], "curves": {}, "stages": []}

    def emit(self, record: logging.LogRecord) -> None:
        self.note["warnings"].append(record.getMessage().replace(f"{self.workspace.root}{os.sep}", ""))

    def __call__(self, stage: str, done: int, total: int, note: str) -> None:
        now = time.monotonic()
        is_new = stage not in self.note["stages"]
        if is_new:
            self.note["stages"].append(stage)
            self.began = now, done
        for name, value in note.values.items() if isinstance(note, Losses) else ():
            points = self.note["curves"].setdefault(name, [])
            if not points or done / total - points[-1][0] >= 1 / MOST_POINTS:
                points.append([done / total, value])
        if is_new or now - self.written > REPORT_SECONDS:
            left = (now - self.began[0]) * (total - done) / (done - self.began[1]) if done > self.began[1] else None
            with suppress(WriteError):  # the page may have the note open, and the next report will serve as well
                self.write(stage=stage, done=done, total=total, left=left)

    def write(self, **news: Any) -> None:
        self.note |= news
        self.written = time.monotonic()
        self.workspace.write_note(NOTE, self.note)


def train(workspace: Workspace, find: bool, progress: Reporter) -> None:
    """A model of the other kind holds the wrong sort of pictures, so then all the files are read afresh."""
    model = workspace.model()
    afresh = model is None or model.finds != find
    things, others = workspace.waiting()
    if afresh:
        things, others = workspace.labelled(), {shelf: workspace.files(workspace.root / shelf) for shelf in others}
    footage, empty = others[FOOTAGE], others[EMPTY] if find else []
    tokens = [token(file) for files in (*things.values(), footage, empty) for file in files]
    table, settings = workspace.table("train.csv", things), workspace.root / "settings.toml"
    if afresh:
        config = tck.Config.load(settings if settings.is_file() else None, find=find)
        tck.train(
            table,
            video=footage,
            empty=empty,
            output=workspace.model_folder,
            config=config,
            force=True,
            progress=progress,
        )
    else:
        tck.retrain(workspace.model_folder, table, video=footage, empty=empty, progress=progress)
    workspace.mark_taken(tokens)


def cut(workspace: Workspace, progress: Reporter) -> None:
    from tck.data.inputs import Item
    from tck.locate.cut import cut_files
    from tck.teacher import obtainable_teacher

    items = [Item(file, (name,)) for name, files in workspace.labelled().items() for file in files]
    if not items:
        raise TckError("There are no photos to cut out. Gather some first.")
    cuts = cut_files(items, workspace.files(workspace.root / EMPTY), obtainable_teacher(), progress)
    delete(folder := workspace.notes / CUTS)
    folder.mkdir()
    for number, outcome in enumerate(cuts.values()):
        Image.fromarray(outcome.drawn(192)).save(folder / f"{number}.jpg")
    listed = [
        {"file": workspace.relative(item.path), "label": item.labels[0], "fault": outcome.cut.fault}
        for item, outcome in cuts.items()
    ]
    workspace.write_note(f"{CUTS}.json", listed)


def main(folder: str, kind: str) -> None:
    workspace = Workspace(Path(folder))
    os.environ["TCK_CACHE"] = str(workspace.notes / "cache")
    if hasattr(os, "nice"):
        os.nice(10)  # the last model keeps answering
    with FileLock(workspace.notes / LOCK):
        logging.getLogger("tck").addHandler(reporter := Reporter(workspace))
        reporter.write()
        try:
            cut(workspace, reporter) if kind == "cut" else train(workspace, kind == "find", reporter)
        except Exception as error:  # nobody watches this process, so the page must say what went wrong
            traceback.print_exc()
            message = str(error) if isinstance(error, TckError) else f"{first_line(error)}. See .studio/job.log."
            reporter.write(state="failed", error=message.replace(f"{workspace.notes / 'train.csv'}:", "The workspace"))
        else:
            reporter.write(state="done", ended=time.time())


if __name__ == "__main__":
    main(*sys.argv[1:])
