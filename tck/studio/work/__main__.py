"""The job's process: python -m tck.studio.work FOLDER KIND"""

import logging
import os
import sys
import time
import traceback
from functools import partial
from pathlib import Path

from filelock import FileLock

from tck.errors import TckError, first_line
from tck.model.leftovers import CACHE
from tck.studio.wording import plain
from tck.studio.work import LOCK
from tck.studio.work.improving import improve
from tck.studio.work.outlining import outline
from tck.studio.work.reporter import Reporter
from tck.studio.work.training import train
from tck.studio.workspace import Workspace

WORK = {
    "name": partial(train, kind="name"),
    "find": partial(train, kind="find"),
    "states": partial(train, kind="states"),
    "improve": improve,
    "outline": outline,
}


def main(folder: str, kind: str) -> None:
    workspace = Workspace(Path(folder))
    os.environ["TCK_CACHE"] = str(workspace.notes / CACHE)
    if hasattr(os, "nice"):
        os.nice(10)  # the last model keeps answering
    with FileLock(workspace.notes / LOCK):
        with workspace.lock:  # which the server holds until it has written the first note
            reporter = Reporter(workspace)
        logging.getLogger("tck").addHandler(reporter)
        reporter.write()
        try:
            WORK[kind](workspace, reporter)  # type: ignore[operator]
        except Exception as error:  # nobody watches this process, so the page must say what went wrong
            traceback.print_exc()
            is_plain = isinstance(error, TckError)
            message = plain(workspace, error) if is_plain else f"{first_line(error)}. See .studio/job.log."
            reporter.write(state="failed", error=message)
        else:
            reporter.write(state="done", ended=time.time(), made=workspace.state().lineage[-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
