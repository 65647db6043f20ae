"""The model that is being watched with, and taking up its folder or file again when that changes."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tck.base.devices import Device, sharing_cores
from tck.data.zones import ZoneMap
from tck.errors import TckError, first_line
from tck.live.events import Happening, Kind
from tck.live.renaming import Taught
from tck.live.seeing import FindingViewer, NamingViewer, StateViewer, Viewer
from tck.live.settings import CameraSettings, Settings
from tck.model.exported import load_runnable
from tck.model.grey import refusing
from tck.model.recogniser import Recogniser

VIEWERS: dict[Kind, Callable[[Recogniser, CameraSettings], Viewer]] = {
    "name": NamingViewer,
    "find": FindingViewer,
    "states": StateViewer,
}


@dataclass(frozen=True)
class Loaded:
    recogniser: Recogniser
    in_grey: Recogniser  # for a camera's night mode
    learned: str
    taught: Taught
    settings: Settings  # with the model's own zones, where they state none

    @property
    def kind(self) -> Kind:
        return "states" if self.recogniser.zones else "find" if self.recogniser.locator.finds else "name"

    def viewer_for(self, camera: CameraSettings) -> Viewer:
        return VIEWERS[self.kind](self.recogniser, camera)


class WatchedModel:
    def __init__(self, path: Path, settings: Settings, device: Device) -> None:
        self._path = path
        self._settings = settings
        self._device = device
        self._judged = self._last_listing = self._listing()
        self.loaded = self._load()
        self.fault: str | None = None  # why what is there now was refused

    def check(self, shapes: Iterable[tuple[int, int] | None]) -> Happening | None:
        """Call it now and then, with the cameras' shapes. A change is judged once it has stood for a call."""
        listing = self._listing()
        is_being_written = listing != self._last_listing
        self._last_listing = listing
        if is_being_written or listing == self._judged:
            return None
        self._judged = listing
        try:
            loaded = self._load()
            if loaded.kind != self.loaded.kind:
                raise TckError(
                    "The two models are of different kinds. Restart to change between naming, finding and states."
                )
            if loaded.settings != self.loaded.settings:
                raise TckError("The two models have different zones. Restart to take up the new ones.")
            for shape in filter(None, shapes if loaded.kind == "name" else ()):
                loaded.recogniser.locator.locate(np.zeros((*shape, 3), np.uint8), "A camera's picture", None)
        except Exception as error:  # whatever is wrong with the new model, the old one goes on
            self.fault = str(error) if isinstance(error, TckError) else first_line(error)
            return Happening("model", {"ok": False, "cause": self.fault})
        if loaded.learned == self.loaded.learned and not self.fault:
            return None
        self.loaded = loaded
        self.fault = None
        return Happening("model", {"ok": True, "classes": list(loaded.recogniser.classes)})

    def _load(self) -> Loaded:
        model = load_runnable(self._path)
        model.require_classes()
        finds = model.locator_kind.finds
        self._settings.check_model(model.classes, finds)
        with sharing_cores(len(self._settings.camera)):
            recogniser = Recogniser.of(model, self._device, threshold=self._settings.threshold)
            # One answer reads and checks every file that answering needs, so none is needed again.
            recogniser.detect(recogniser.locator.staged(np.zeros((32, 32, 3), np.uint8)), self._path)
        zones = model.config.get("zones")
        settings = self._settings.with_zones(ZoneMap.of(zones)) if zones else self._settings
        unsafe = model.needing_colour
        in_grey = replace(recogniser, head=refusing(recogniser.head, unsafe)) if unsafe else recogniser
        return Loaded(recogniser, in_grey, model.learned, model.taught if finds else {}, settings)

    def _listing(self) -> set[tuple[str, int, int]]:
        found = set()
        with suppress(OSError):  # it is being replaced
            for path in self._path.glob("[!.]*.*") if self._path.is_dir() else [self._path]:
                status = path.stat()
                found.add((path.name, status.st_size, status.st_ctime_ns + status.st_mtime_ns))
        return found
