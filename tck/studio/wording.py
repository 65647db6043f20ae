"""The library's errors and warnings, with the studio's own buttons as their remedies."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tck.data.sources import ADDED
from tck.errors import Remedy, TckError
from tck.studio.workspace import Workspace

# A remedy that is not here has no button, and goes unsaid.
BUTTONS = {
    Remedy.ADD_CLASSES: "Name some of its footage on Label.",
    Remedy.DROP_FOOTAGE: "Take the footage out, or the features out of settings.toml.",
    Remedy.EXPORT_EXACTLY: "Export the full-size file.",
    Remedy.LOWER_RATE: "Lower training.learning_rate in settings.toml.",
    Remedy.MERGE_CLASSES: "If they are one, Rename merges them.",
    Remedy.POINT_AT_THING: "Click the thing on Show.",
    Remedy.RETRAIN: "Train again.",
    Remedy.TRAIN_TO_FIND: "Choose “Find several things” on Train.",
    Remedy.UNDO: "Undo takes it back.",
}
PERCENT = "{:.0%}"  # how the page shows a threshold
# For the history's entries, by their first word.
ACTIONS = {"train": "training", "retrain": "training", "calibrate": "set the threshold"}


def plain(workspace: Workspace, fault: object) -> str:
    """Files are called as the user dropped them, and not by where the studio has put them."""
    text = str(fault)
    if isinstance(fault, TckError) and fault.remedy:
        text = f"{fault.problem} {BUTTONS.get(fault.remedy, '')}".strip()
    root = re.escape(f"{workspace.root}{os.sep}")
    batch = rf"(\.studio[/\\]arriving|{ADDED})[/\\][^/\\:]+"
    text = re.sub(rf"{root}{batch}: ", "What you dropped: ", text.replace(f"{workspace.model_folder}: ", "The model: "))
    return re.sub(rf"{root}({batch}[/\\])?", "", text)


def action_words(action: str) -> str:
    return in_percent(ACTIONS.get(action.partition(" ")[0], action))


def in_percent(text: str) -> str:
    """The commands take a threshold as a fraction. The page shows it as it does any confidence."""
    return re.sub(r"(threshold (?:of|to) )([01]\.\d+)", lambda match: f"{match[1]}{float(match[2]):.0%}", text)


def logged(record: logging.LogRecord) -> object:
    return record.msg if isinstance(record.msg, TckError) else record.getMessage()


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.heard: list[object] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.heard.append(logged(record))


@contextmanager
def warnings_heard() -> Iterator[list[object]]:
    """Those that the library logs in this thread meanwhile."""
    listener = _Listener()
    logging.getLogger("tck").addHandler(listener)
    try:
        yield listener.heard
    finally:
        logging.getLogger("tck").removeHandler(listener)
