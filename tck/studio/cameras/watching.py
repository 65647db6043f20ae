"""What States and Watch do: cameras with their lines and zones, and the broker."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from tck.base.addresses import is_address, shown
from tck.errors import TckError
from tck.live.secrets import variable_of
from tck.live.settings import MqttSettings, checked, checked_settings
from tck.live.sinks.mqtt import try_broker
from tck.live.sinks.sink import Undelivered
from tck.studio.cameras.addresses import Addresses, address_of, new_id
from tck.studio.cameras.settings import Camera, camera_with, needed_variables, table_of
from tck.studio.workspace import Values, Workspace

MOST_CLIPS = 8  # that are offered for playing


class Watching:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.addresses = Addresses(workspace)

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
        old = camera_with(self.workspace, camera)
        address = _checked_address(address, [old])
        self._replace(f"change the address of {old['name']}", {**old, "edition": new_id()})
        self.addresses.save(variable_of(camera), address)

    def remove_camera(self, camera: str) -> None:
        gone = camera_with(self.workspace, camera)
        rest = [each for each in self.workspace.state().desk.cameras if each != gone]
        self._set(f"remove the camera {gone['name']}", rest)
        self.addresses.follow_desk()

    def draw(
        self,
        camera: str,
        kind: Literal["line", "zone"],
        name: str,
        shape: dict[str, Any] | None = None,
        size: tuple[int, int] | None = None,
        edits: bool = False,
    ) -> None:
        """Adds a line or a zone, or `edits` the one of its name; with no `shape`, takes that away."""
        old = camera_with(self.workspace, camera)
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
            if "://" not in address:
                raise TckError("Give an address such as mqtt://user:password@host.")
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
