"""The library's messages, in words that name the studio's own buttons and not commands."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tck.data.sources import ADDED
from tck.studio.workspace import Workspace

BUTTONS = {
    r"(?:[Rr]un )?tck retrain": "Train again",
    r"tck rename": "Rename",
    r"tck undo": "Undo",
    r"Check with tck inspect --find --sheet": "Check on Show",
    r", which tck inspect --find lists": "",
    r"[Gg]ive a point on the thing or a box around it": "Click the thing on Show",
    r"Train or inspect with --find": "Choose “Find several things” on Train",
}
COMMAND = re.compile(
    r"\btck (add|cache|calibrate|evaluate|export|find|improve|info|inspect|re[a-z]+|suggest|train)\b|\s--[a-z]"
)
# The history's words for what commands do.
ACTIONS = {
    r"train( --force)?|retrain": "training",
    r"calibrate .*": "set the threshold",
}


def plain(workspace: Workspace, message: str) -> str:
    """Files are called as the user dropped them. A further sentence that only a command could act on is left out."""
    root = re.escape(f"{workspace.root}{os.sep}")
    text = re.sub(rf"{root}(\.studio[/\\]arriving|{ADDED})[/\\][^/\\:]+: ", "What you dropped: ", message)
    text = re.sub(rf"{root}\.studio[/\\]\w+\.csv(, line \d+)?: ", "Test photos: ", text)
    text = text.replace(f"{workspace.model_folder}: ", "The model: ")
    text = re.sub(rf"{root}((\.studio[/\\]arriving|{ADDED})[/\\][^/\\]+[/\\])?", "", text)
    for command, button in BUTTONS.items():
        text = re.sub(command, button, text)
    first, *rest = re.split(r"(?<=\.) (?=[A-Z]|tck )", text)
    return " ".join([first, *(sentence for sentence in rest if not COMMAND.search(sentence))])


def action_words(action: str) -> str:
    return next((words for pattern, words in ACTIONS.items() if re.fullmatch(pattern, action)), action)


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.heard: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.heard.append(record.getMessage())


@contextmanager
def warnings_heard() -> Iterator[list[str]]:
    """Those that the library logs in this thread meanwhile."""
    listener = _Listener()
    logging.getLogger("tck").addHandler(listener)
    try:
        yield listener.heard
    finally:
        logging.getLogger("tck").removeHandler(listener)
