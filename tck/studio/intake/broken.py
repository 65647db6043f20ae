"""Files that were copied into the workspace and cannot be read. A drop is checked as it arrives; these, afterwards."""

import threading
import time
from contextlib import suppress

from tck.data.sources import ADDED
from tck.errors import TckError
from tck.studio.originals import is_there
from tck.studio.pictures import still
from tck.studio.wording import plain
from tck.studio.workspace import Values, Workspace

REST = 4  # times as long as a file took to read, so that thousands of them do not slow the page


class Broken:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sizes: dict[str, int] = {}  # of the files that have been read
        self._faults: dict[str, str] = {}
        self._reader = threading.Thread()

    def look(self) -> None:
        """In the background, at whatever has arrived or changed."""
        desk = self._workspace.state().desk
        copied = [source for source in desk.waiting.source if not source.startswith(f"{ADDED}/")]
        unread = {each: desk.seen.get(each, 0) for each in copied if self._sizes.get(each) != desk.seen.get(each, 0)}
        if unread and not self._reader.is_alive():
            self._reader = threading.Thread(target=self._read, args=[unread], daemon=True)
            self._reader.start()

    def _read(self, sizes: dict[str, int]) -> None:
        for source, size in sizes.items():
            start = time.monotonic()
            try:
                with suppress(StopIteration):
                    still(self._workspace.root / source)
                self._faults.pop(source, None)
            except TckError as error:
                self._faults[source] = plain(self._workspace, error)
            self._sizes[source] = size
            time.sleep(REST * (time.monotonic() - start))

    def listed(self) -> list[Values]:
        waiting = self._workspace.state().desk.waiting
        return [
            {"track": int(track), "fault": fault}
            for source, fault in self._faults.copy().items()
            for track in waiting.track[waiting.source == source][:1]
            if is_there(self._workspace, source)
        ]
