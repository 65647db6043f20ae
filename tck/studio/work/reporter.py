"""The library's progress and warnings, written to the job's note."""

import logging
import os
import time
from contextlib import suppress
from typing import Any

from tck.base.progress import Losses
from tck.errors import WriteError
from tck.studio.wording import logged, plain
from tck.studio.work import NOTE
from tck.studio.workspace import Workspace

REPORT_SECONDS = 0.3
MOST_POINTS = 100  # of a curve


class Reporter(logging.Handler):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(logging.WARNING)
        self.workspace = workspace
        self.written = 0.0
        self.stage_began = 0.0
        self.first_done = 0  # the count at which this stage began
        self.note = {**workspace.note(NOTE, {}), "pid": os.getpid(), "warnings": [], "curves": {}, "stages": []}

    def emit(self, record: logging.LogRecord) -> None:
        self.note["warnings"].append(plain(self.workspace, logged(record)))

    def __call__(self, stage: str, done: int, total: int, note: str) -> None:
        now = time.monotonic()
        is_new = stage not in self.note["stages"]
        if is_new:
            self.note["stages"].append(stage)
        if stage != self.note.get("stage") or done < self.first_done:
            self.stage_began = now
            self.first_done = done
            self.note["stage"] = stage
        for name, value in note.values.items() if isinstance(note, Losses) else ():
            points = self.note["curves"].setdefault(name, [])
            if not points or done / total - points[-1][0] >= 1 / MOST_POINTS:
                points.append([done / total, value])
        if is_new or now - self.written > REPORT_SECONDS:
            made = done - self.first_done
            left = (now - self.stage_began) * (total - done) / made if made else None
            with suppress(WriteError):  # the page may have the note open, and the next report will serve as well
                self.write(done=done, total=total, left=left)

    def write(self, **news: Any) -> None:
        self.note |= news
        self.written = time.monotonic()
        self.workspace.write_note(NOTE, self.note)
