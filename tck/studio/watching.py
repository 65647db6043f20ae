"""Watch: cameras with their lines and zones, tried with the parts of `tck watch`, and the settings file for it."""

import dataclasses
import threading
import time
import uuid
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w
from starlette.responses import Response

from tck.base.addresses import is_address, shown
from tck.base.files import replacing
from tck.errors import TckError
from tck.live.events import Event
from tck.live.reloading import WatchedModel
from tck.live.secrets import variable_of
from tck.live.settings import Settings, checked_settings
from tck.live.station import Counted, Station
from tck.live.status import camera_view
from tck.media.inputs import source_of
from tck.studio.addresses import Addresses
from tck.studio.workspace import Values, Workspace

IDLE_SECONDS = 10.0  # without a page asking, after which a camera is let go
RECENT = 50  # events
Camera = Mapping[str, Any]


class Preview:
    """One camera, watched for as long as a page keeps asking."""

    def __init__(self, workspace: Workspace, settings: Settings, events: deque[Event]) -> None:
        self.settings = settings
        self.events = events
        self.asked = time.monotonic()
        self.stopping = threading.Event()
        self._model = WatchedModel(workspace.model_folder, settings, "auto")
        camera = self._model.loaded.settings.camera[0]
        self.station = Station(camera, source_of(camera.source), self._model, Counted(), None, self._hear)
        self._watcher = threading.Thread(target=self.station.run, args=[self.stopping], daemon=True)
        self._watcher.start()
        threading.Thread(target=self._attend, daemon=True).start()

    def _hear(self, event: Event) -> None:
        self.events.append(Event(event.text))

    def _attend(self) -> None:
        while not self.stopping.wait(0.5) and time.monotonic() - self.asked < IDLE_SECONDS:
            if happening := self._model.check([self.station.shape]):
                self.station.tell(happening)
        self.stopping.set()

    def stop(self) -> None:
        """Waits, since a camera on this machine can be open only once."""
        self.stopping.set()
        self._watcher.join()


class Watching:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.addresses = Addresses(workspace)
        self._previews: dict[str, Preview] = {}
        self._changing = threading.Lock()

    def cameras(self) -> Values:
        cameras = self.workspace.state().desk.cameras
        listed = [{**camera, "source": shown(self.addresses.of(camera["id"]) or "")} for camera in cameras]
        variables = {variable_of(each["id"]): each["name"] for each in cameras if not self._is_plain(each)}
        return {"cameras": listed, "variables": variables, "model": str(self.workspace.model_folder)}

    def add_camera(self, name: str, address: str) -> None:
        """One of that name which has no address on this machine gets this one, and keeps its lines and zones."""
        address = address.strip()
        if not is_address(address) and not address.isdecimal():
            raise TckError("Give an address such as rtsp://user:password@host/path, or 0 for this machine's camera.")
        cameras = self.workspace.state().desk.cameras
        lacking = [each for each in cameras if each["name"] == name.strip() and not self.addresses.of(each["id"])]
        camera: Camera = (
            lacking[0] if lacking else {"id": uuid.uuid4().hex, "name": name.strip(), "line": [], "zone": []}
        )
        cameras = cameras if lacking else [*cameras, camera]
        checked_settings({"camera": [_table(each, address) for each in cameras]})
        if not lacking:
            self._set(f"add the camera {camera['name']}", cameras)
        self.addresses.save(camera["id"], address)

    def remove_camera(self, camera: str) -> None:
        gone = self._camera(camera)
        rest = [each for each in self.workspace.state().desk.cameras if each != gone]
        self._set(f"remove the camera {gone['name']}", rest)
        self.addresses.follow_desk()

    def draw(self, camera: str, kind: str, name: str, shape: dict[str, Any] | None = None, size: Any = None) -> None:
        """Adds a line or a zone, or replaces the one of its name; with no `shape`, takes it away."""
        old = self._camera(camera)
        if kind not in ("line", "zone"):
            raise TckError("Draw a line or a zone.")
        shapes = [each for each in old[kind] if each["name"] != name] + ([{**shape, "name": name}] if shape else [])
        new = {"size": size, **old, kind: shapes}
        if shape:  # taking away must work even where the model has since changed its kind
            model = self.workspace.trained()
            checked_settings({"camera": [_table(new, "0")]}).check_model(model.classes, model.locator_kind.finds)
        cameras = [new if each == old else each for each in self.workspace.state().desk.cameras]
        self._set(f"{'draw' if shape else 'remove'} the {kind} {name}", cameras)

    def view(self, camera: str) -> Values:
        settings = checked_settings({"camera": [_table(self._camera(camera), self._address(camera))]})
        with self._changing:
            preview = self._previews.get(camera)
            if not preview or preview.stopping.is_set() or preview.settings != settings:
                if preview:
                    preview.stop()
                preview = Preview(self.workspace, settings, preview.events if preview else deque(maxlen=RECENT))
                self._previews[camera] = preview
            preview.asked = time.monotonic()
        return {**camera_view(preview.station), "events": [event.record for event in reversed(list(preview.events))]}

    def watch_settings(self) -> Response:
        tables = [_table(camera, self._as_written(camera)) for camera in self.workspace.state().desk.cameras]
        if not tables:
            raise TckError("Add a camera first.")
        # tck watch keeps nothing inside a model's folder.
        is_apart = not self.workspace.root.is_relative_to(self.workspace.model_folder)
        text = tomli_w.dumps({"keep": str(self.workspace.root / "kept") if is_apart else "kept", "camera": tables})
        with replacing(self.workspace.inside(self.workspace.root / "exports" / "watch.toml")) as draft:
            draft.write_text(text, encoding="utf-8")
        headers = {"Content-Disposition": 'attachment; filename="watch.toml"'}
        return Response(text, media_type="application/toml", headers=headers)

    def _as_written(self, camera: Camera) -> str:
        return self._address(camera["id"]) if self._is_plain(camera) else f"${{{variable_of(camera['id'])}}}"

    def _is_plain(self, camera: Camera) -> bool:
        """Whether its address has no part that could be a secret."""
        address = self.addresses.of(camera["id"])
        return address is not None and shown(address) == address

    def _camera(self, number: str) -> Camera:
        for camera in self.workspace.state().desk.cameras:
            if camera["id"] == number:
                return camera
        raise TckError("That camera is no longer here.")

    def _address(self, camera: str) -> str:
        if (address := self.addresses.of(camera)) is None:
            raise TckError("This camera's address is not saved here. Add it again under the same name.")
        return address

    def _set(self, action: str, cameras: Sequence[Camera]) -> None:
        self.workspace.change_desk(action, lambda desk: dataclasses.replace(desk, cameras=cameras))


def _table(camera: Camera, address: str) -> dict[str, Any]:
    """As a settings file has it."""
    drawn = {key: camera[key] for key in ("size", "line", "zone") if camera.get(key)}
    return {"name": camera["name"], "source": int(address) if address.isdecimal() else address, **drawn}
