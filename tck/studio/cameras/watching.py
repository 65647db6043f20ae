"""What States and Watch do: cameras with their lines and zones, and the broker."""

import dataclasses
import threading
from collections.abc import Sequence
from typing import Any, Literal

from tck.base.addresses import is_address, shown
from tck.errors import TckError
from tck.live.secrets import variable_of
from tck.live.settings import MqttSettings, checked, checked_settings
from tck.live.sinks.mqtt import try_broker
from tck.live.sinks.sink import Undelivered
from tck.studio.cameras.addresses import Addresses, address_of, new_id
from tck.studio.cameras.frames import Gatherer, gathered, trained_zones
from tck.studio.cameras.preview import Preview
from tck.studio.cameras.settings import Camera, needed_variables, table_of
from tck.studio.workspace import Values, Workspace

MOST_CLIPS = 8  # that are offered for playing


class Watching:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.addresses = Addresses(workspace)
        self._previews: dict[str, tuple[object, Preview]] = {}  # each with the sort of model that it was made for
        self._changing = threading.Lock()

    def cameras(self) -> Values:
        self.addresses.follow_desk()
        desk = self.workspace.state().desk
        return {
            "cameras": [{**each, "source": shown(address_of(variable_of(each["id"])) or "")} for each in desk.cameras],
            "broker": desk.broker and shown(address_of(variable_of(desk.broker["id"], "BROKER")) or ""),
            "variables": needed_variables(desk),
            "model": str(self.workspace.model_folder),
        }

    def kept_clips(self) -> list[str]:
        """The newest first."""
        clips = sorted(self.workspace.root.glob("kept/*/[!.]*.mp4"), key=lambda clip: clip.name, reverse=True)
        return [*map(self.workspace.relative, clips[:MOST_CLIPS])]

    def add_camera(self, name: str, address: str) -> None:
        cameras = self.workspace.state().desk.cameras
        camera: Camera = {"id": new_id(), "name": name.strip(), "line": [], "zone": []}
        address = _checked_address(address, [*cameras, camera])
        self._set(f"add the camera {camera['name']}", [*cameras, camera])
        self.addresses.save(variable_of(camera["id"]), address)

    def set_address(self, camera: str, address: str) -> None:
        old = self._camera(camera)
        address = _checked_address(address, [old])
        self._replace(f"change the address of {old['name']}", {**old, "edition": new_id()})
        self.addresses.save(variable_of(camera), address)

    def remove_camera(self, camera: str) -> None:
        gone = self._camera(camera)
        rest = [each for each in self.workspace.state().desk.cameras if each != gone]
        self._set(f"remove the camera {gone['name']}", rest)
        self.addresses.follow_desk()
        with self._changing:
            if camera in self._previews:
                self._previews.pop(camera)[1].stopping.set()

    def draw(
        self,
        camera: str,
        kind: Literal["line", "zone"],
        name: str,
        shape: dict[str, Any] | None = None,
        size: Any = None,
        edits: bool = False,
    ) -> None:
        """Adds a line or a zone, or `edits` the one of its name; with no `shape`, takes that away."""
        old = self._camera(camera)
        is_there = any(each["name"] == name for each in old[kind])
        if shape and is_there != edits:
            raise TckError(f"There is a {kind} “{name}” already. Give another name." if is_there else "It has gone.")
        shapes = {each["name"]: each for each in old[kind]} | {name: shape and {**shape, "name": name}}
        new = {"size": size, **old, kind: [*filter(None, shapes.values())]}
        if shape:  # only this one is checked, so that others which a change has made wrong can be mended in turn
            alone = checked_settings({"camera": [table_of({**new, "line": [], "zone": [], kind: [shapes[name]]}, "0")]})
            if model := self.workspace.model():
                alone.check_model(model.classes, model.locator_kind.finds)
        self._replace(f"{'change' if edits else 'draw' if shape else 'remove'} the {kind} {name}", new)

    def set_broker(self, address: str) -> None:
        """With an empty address, there is none."""
        old = self.workspace.state().desk.broker
        if address := address.strip():
            checked(MqttSettings, {"url": address}, None)
        broker = {"id": old["id"] if old else new_id(), "edition": new_id()} if address else None
        action = "set the broker" if broker else "remove the broker"
        self.workspace.change_desk(action, lambda desk: dataclasses.replace(desk, broker=broker))
        if broker:
            self.addresses.save(variable_of(broker["id"], "BROKER"), address)

    def test_broker(self) -> None:
        broker = self.workspace.state().desk.broker
        self.addresses.follow_desk()
        if not broker or not (address := address_of(variable_of(broker["id"], "BROKER"))):
            raise TckError("The broker's address is not saved here. Set it first.")
        try:
            try_broker(checked(MqttSettings, {"url": address}, None))
        except Undelivered as error:
            raise TckError(f"{error}. Check the address, the user and the password.") from None

    def view(self, camera: str) -> Values:
        preview = self._preview(camera)
        return {**preview.view(), "gathering": preview.gatherer is not None, "fault": preview.fault}

    def gather_frames(self, on: bool) -> None:
        """From the first camera, for as long as the studio runs."""
        if not (cameras := self.workspace.state().desk.cameras):
            raise TckError("Add a camera first.")
        preview = self._preview(cameras[0]["id"])
        gatherer = Gatherer(self.workspace) if on else None
        if gatherer and gatherer.is_full:
            raise TckError(f"{len(gathered(self.workspace)):,} frames are gathered, which is the most.")
        preview.gatherer, preview.fault = gatherer, None

    def _preview(self, camera: str) -> Preview:
        model = self.workspace.model()
        classes = model.classes if model else ()
        self.addresses.follow_desk()
        if (address := address_of(variable_of(self._camera(camera)["id"]))) is None:
            raise TckError("This camera's address is not saved here. Press Change the address.")
        settings = checked_settings({"camera": [table_of(_answerable(self._camera(camera), classes), address)]})
        sort = bool(classes) and (self.workspace.kind, trained_zones(self.workspace))
        with self._changing:
            made_for, preview = self._previews.get(camera, (None, None))
            if not preview or preview.stopping.is_set() or (preview.settings, made_for) != (settings, sort):
                if preview:
                    preview.stop()
                preview = Preview(self.workspace, settings, bool(classes), preview)
                self._previews[camera] = (sort, preview)
            return preview

    def _camera(self, number: str) -> Camera:
        for camera in self.workspace.state().desk.cameras:
            if camera["id"] == number:
                return camera
        raise TckError("That camera is no longer here.")

    def _replace(self, action: str, new: Camera) -> None:
        self._set(action, [new if each["id"] == new["id"] else each for each in self.workspace.state().desk.cameras])

    def _set(self, action: str, cameras: Sequence[Camera]) -> None:
        self.workspace.change_desk(action, lambda desk: dataclasses.replace(desk, cameras=cameras))


def _checked_address(address: str, cameras: Sequence[Camera]) -> str:
    address = address.strip()
    if not is_address(address) and not address.isdecimal():
        raise TckError("Give an address such as rtsp://user:password@host/path, or 0 for this machine's camera.")
    checked_settings({"camera": [table_of(each, address) for each in cameras]})
    return address


def _answerable(camera: Camera, classes: Sequence[str]) -> Camera:
    """A zone that expects what the model does not know is only counted, and is never called complete."""
    zones = [
        zone if set(zone.get("expect", ())) <= set(classes) else {**zone, "expect": None} for zone in camera["zone"]
    ]
    return {**camera, "zone": zones}
