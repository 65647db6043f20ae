"""The desk's cameras and broker as settings for `tck watch`, with a variable in place of any secret."""

from collections.abc import Mapping
from typing import Any

import tomli_w
from starlette.responses import Response

from tck.base.addresses import shown
from tck.base.files import replacing
from tck.errors import TckError
from tck.live.secrets import variable_of
from tck.live.settings import checked_settings
from tck.model.desk import Desk
from tck.studio.cameras.addresses import address_of, variables_of
from tck.studio.workspace import Workspace

SETTINGS_FILE = "watch.toml"
Camera = Mapping[str, Any]


def camera_with(workspace: Workspace, camera_id: str) -> Camera:
    for camera in workspace.state().desk.cameras:
        if camera["id"] == camera_id:
            return camera
    raise TckError("That camera is no longer here.")


def table_of(camera: Camera, address: str) -> dict[str, Any]:
    """As a settings file has it."""
    drawn = {key: camera[key] for key in ("size", "line", "zone") if camera.get(key)}
    return {"name": camera["name"], "source": int(address) if address.isdecimal() else address, **drawn}


def is_plain(variable: str) -> bool:
    """Whether its address has no part that could be a secret."""
    address = address_of(variable)
    return address is not None and shown(address) == address


def needed_variables(desk: Desk) -> dict[str, str]:
    """With what each is the address of."""
    return {name: each.get("name", "the broker") for name, each in variables_of(desk).items() if not is_plain(name)}


def _as_written(variable: str) -> str:
    return str(address_of(variable)) if is_plain(variable) else f"${{{variable}}}"


def settings_file(workspace: Workspace, keep: str) -> str:
    desk = workspace.state().desk
    if not desk.cameras:
        raise TckError("Add a camera first.")
    expected = {name for camera in desk.cameras for zone in camera["zone"] for name in zone.get("expect", ())}
    model = workspace.trained()
    if zones := desk.expecting(expected - set(model.classes)):
        raise TckError(f"“{zones[0]}” expects a thing that the model does not know. Edit the zone first.")
    drawn = checked_settings({"camera": [table_of(camera, "0") for camera in desk.cameras]})
    drawn.check_model(model.classes, model.locator_kind.finds)
    broker = {"mqtt": _as_written(variable_of(desk.broker["id"], "BROKER"))} if desk.broker else {}
    cameras = [table_of(camera, _as_written(variable_of(camera["id"]))) for camera in desk.cameras]
    return tomli_w.dumps({"keep": keep, **broker, "camera": cameras})


def watch_settings(workspace: Workspace) -> Response:
    """For this machine, where the clips that are kept come back to the studio."""
    text = settings_file(workspace, str(workspace.root / "kept"))
    with replacing(workspace.inside(workspace.root / "exports" / SETTINGS_FILE)) as draft:
        draft.write_text(text, encoding="utf-8")
    headers = {"Content-Disposition": f'attachment; filename="{SETTINGS_FILE}"'}
    return Response(text, media_type="application/toml", headers=headers)


def check_settings(workspace: Workspace) -> None:
    """A browser does not show why a download failed, so the page asks first."""
    settings_file(workspace, "")
