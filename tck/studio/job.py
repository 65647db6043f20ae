"""The server's hold on the one job that a workspace may have."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, Literal

from filelock import FileLock, Timeout

from tck.errors import TckError
from tck.studio.work import LOCK, NOTE
from tck.studio.workspace import Values, Workspace

Kind = Literal["name", "find", "states", "improve", "outline"]  # the first three train a model of that kind
LOADING = 30.0  # seconds that a job may take to import its libraries
# Windows' flags for a new process, which `subprocess` names only there.
CREATE_NEW_PROCESS_GROUP = 0x00000200
CREATE_NO_WINDOW = 0x08000000


def _detached() -> dict[str, Any]:
    """How to start a process that neither Ctrl-C on the server nor closing its terminal will end."""
    if sys.platform == "win32":
        return {"creationflags": CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW}
    return {"start_new_session": True}


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.process: subprocess.Popen | None = None

    def is_learning(self) -> bool:
        """Outlining changes nothing, so nothing need wait for it."""
        job = self.state()
        return job["state"] == "running" and job["kind"] != "outline"

    def _is_alive(self) -> bool:
        if self.process and self.process.poll() is None:
            return True
        try:  # an earlier server may have started it
            with FileLock(self.workspace.notes / LOCK, timeout=0.05):
                return False
        except Timeout:
            return True

    def _is_still_loading(self, note: Values) -> bool:
        """A job that an earlier server started a moment ago has not taken its lock yet."""
        return self.process is None and "pid" not in note and time.time() - note.get("started", 0) < LOADING

    def state(self) -> Values:
        note = self.workspace.note(NOTE, {"state": "none"})
        if note["state"] != "running" or self._is_alive() or self._is_still_loading(note):
            return dict(note)
        note = self.workspace.note(NOTE, note)  # it may have ended well in between
        died = {"state": "failed", "error": "It stopped unexpectedly, perhaps for want of memory. Try again."}
        return {**note, **died} if note["state"] == "running" else dict(note)

    def start(self, kind: Kind) -> None:
        with self.workspace.lock:
            if self.is_learning():
                raise TckError("Training is under way already. Wait for it, or cancel it.")
            self.cancel()
            self.workspace.furnish()
            with (self.workspace.notes / "job.log").open("wb") as log:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "tck.studio.work", str(self.workspace.folder), kind],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **_detached(),
                )
            note = {"state": "running", "kind": kind, "stage": "Starting", "started": time.time()}
            self.workspace.write_note(NOTE, note)

    def cancel(self) -> None:
        """A model changes by one rename, so there is no bad moment."""
        with self.workspace.lock:
            if self.process and self.process.poll() is None:
                self.process.kill()
                self.process.wait()
            elif (job := self.state())["state"] == "running" and "pid" in job:
                with suppress(OSError):
                    os.kill(job["pid"], signal.SIGTERM)
                    FileLock(self.workspace.notes / LOCK).acquire(timeout=10).lock.release()
            if (note := self.workspace.note(NOTE, {})).get("state") == "running":
                self.workspace.write_note(NOTE, {**note, "state": "cancelled"})
