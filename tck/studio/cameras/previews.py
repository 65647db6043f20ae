"""The cameras that the studio is looking through, and gathering frames from the first."""

import threading
from collections.abc import Sequence

from tck.errors import TckError
from tck.live.secrets import variable_of
from tck.live.settings import checked_settings
from tck.studio.cameras.addresses import Addresses, address_of
from tck.studio.cameras.frames import MOST_FRAMES, Gatherer, trained_zones
from tck.studio.cameras.preview import Preview
from tck.studio.cameras.settings import Camera, camera_with, table_of
from tck.studio.workspace import Values, Workspace


class Previews:
    def __init__(self, workspace: Workspace, addresses: Addresses) -> None:
        self._workspace = workspace
        self._addresses = addresses
        self._running: dict[str, tuple[object, Preview]] = {}  # each with the sort of model that it was made for
        self._changing = threading.Lock()

    def view(self, camera: str) -> Values:
        preview = self._preview(camera)
        return {**preview.view(), "gathering": preview.gatherer is not None, "fault": preview.fault}

    def gather_frames(self, on: bool) -> None:
        """From the first camera, for as long as the studio runs."""
        if not (cameras := self._workspace.state().desk.cameras):
            raise TckError("Add a camera first.")
        preview = self._preview(cameras[0]["id"])
        gatherer = Gatherer(self._workspace) if on else None
        if gatherer and gatherer.is_over:
            raise TckError(f"{MOST_FRAMES:,} frames are gathered, which is the most.")
        preview.gatherer, preview.fault = gatherer, None

    def follow_desk(self) -> None:
        """Lets go of each camera that has been removed, or whose adding has been undone."""
        present = {camera["id"] for camera in self._workspace.state().desk.cameras}
        for camera in self._running.copy().keys() - present:
            with self._changing:
                if gone := self._running.pop(camera, None):
                    gone[1].stopping.set()

    def _preview(self, camera: str) -> Preview:
        workspace = self._workspace
        model = workspace.model()
        classes = model.classes if model else ()
        drawn = _answerable(camera_with(workspace, camera), classes)
        self._addresses.follow_desk()
        if (address := address_of(variable_of(camera))) is None:
            raise TckError("This camera's address is not saved here. Press Change the address.")
        settings = checked_settings({"camera": [table_of(drawn, address)]})
        sort = bool(classes) and (workspace.kind, trained_zones(workspace))
        with self._changing:
            made_for, preview = self._running.get(camera, (None, None))
            if not preview or preview.stopping.is_set() or (preview.settings, made_for) != (settings, sort):
                if preview:
                    preview.stop()
                preview = Preview(workspace, settings, bool(classes), preview)
                self._running[camera] = (sort, preview)
            return preview


def _answerable(camera: Camera, classes: Sequence[str]) -> Camera:
    """A zone that expects what the model does not know is only counted, and is never called complete."""
    zones = [
        zone if set(zone.get("expect", ())) <= set(classes) else {**zone, "expect": None} for zone in camera["zone"]
    ]
    return {**camera, "zone": zones}
