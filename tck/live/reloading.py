"""The model that is being watched with, and taking up a changed one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tck.base.devices import Device, sharing_cores
from tck.errors import TckError, first_line
from tck.live.events import Happening
from tck.live.seeing import FindingViewer, NamingViewer, Viewer
from tck.live.settings import CameraSettings, Settings
from tck.model.model import load_model
from tck.model.recogniser import Recogniser


@dataclass(frozen=True)
class Loaded:
    recogniser: Recogniser
    finds: bool
    learned: str

    @property
    def viewer_kind(self) -> Callable[[Recogniser, CameraSettings], Viewer]:
        return FindingViewer if self.finds else NamingViewer


class ModelFolder:
    def __init__(self, folder: Path, settings: Settings, device: Device) -> None:
        self._folder = folder
        self._settings = settings
        self._device = device
        self._judged = self._last_listing = self._listing()
        self.loaded = self._load()
        self.fault: str | None = None  # why what is in the folder now was refused

    def check(self) -> Happening | None:
        """Call it now and then. A change is judged once the folder is as it was at the call before."""
        listing = self._listing()
        is_being_written = listing != self._last_listing
        self._last_listing = listing
        if is_being_written or listing == self._judged:
            return None
        self._judged = listing
        try:
            loaded = self._load()
            if loaded.finds != self.loaded.finds:
                raise TckError("One of the two models finds things and the other does not. Restart to change kinds.")
        except Exception as error:  # whatever is wrong with the new model, the old one goes on
            self.fault = str(error) if isinstance(error, TckError) else first_line(error)
            return Happening("model", {"ok": False, "cause": self.fault})
        if loaded.learned == self.loaded.learned and not self.fault:
            return None
        self.loaded = loaded
        self.fault = None
        return Happening("model", {"ok": True, "classes": list(loaded.recogniser.classes)})

    def _load(self) -> Loaded:
        model = load_model(self._folder)
        model.require_classes()
        self._settings.check_model(model.classes, model.finds)
        with sharing_cores(len(self._settings.camera)):
            recogniser = Recogniser.of(model, self._device, threshold=self._settings.threshold)
            # One answer reads and checks every file that answering needs, so the folder is not needed again.
            picture = recogniser.locator.staged(np.zeros((32, 32, 3), np.uint8))
            recogniser.head.vote(recogniser.embedder.embed([recogniser.locator.subject(picture, self._folder)]))
        return Loaded(recogniser, model.finds, model.learned)

    def _listing(self) -> set[tuple[str, int, int]]:
        found = set()
        with suppress(OSError):  # it is being replaced
            for path in self._folder.glob("[!.]*.*"):
                status = path.stat()
                found.add((path.name, status.st_size, status.st_ctime_ns + status.st_mtime_ns))
        return found
