"""Reading the settings file, with its variables filled in and the command's flags on top."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tck.base.addresses import shown
from tck.errors import TckError, first_line
from tck.live.secrets import saved_secrets
from tck.live.settings import CameraZones, Settings, checked, checked_settings

VARIABLE = re.compile(r"\$\{(\w+)\}")
LIVE_ONLY = ("mqtt", "webhook", "state")  # the file's are left out when SOURCE is a recording


def load_settings(file: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` override the file. Of them, `source` and `line` are for its only camera, and `fps` is for all."""
    values = _read(file) if file else {}
    flags = {key: value for key, value in flags.items() if value is not None}
    if os.path.exists(str(flags.get("source", ""))):  # a trial must not be taken for the camera that it stands in for
        values = {key: value for key, value in values.items() if key in flags or key not in LIVE_ONLY}
    _apply_to_cameras(values, flags)
    for key, inner in (("mqtt", "url"), ("webhook", "url"), ("keep", "folder")):
        if key in flags and isinstance(values.get(key), dict):
            flags[key] = values[key] | {inner: flags[key]}
    return checked_settings(values | flags, file)


def zones_in(file: Path) -> CameraZones:
    """Of the file's one camera that has any. Its address is not looked at, so it needs no password."""
    cameras = _parsed(file).get("camera")
    zoned = (
        [each for each in cameras if isinstance(each, dict) and each.get("zone")] if isinstance(cameras, list) else []
    )
    if len(zoned) != 1:
        raise TckError(
            f"{file}: has {len(zoned) or 'no'} cameras with a [[camera.zone]]. "
            "A model is for one camera, so give a file with just that one's zones."
        )
    return checked(CameraZones, {key: zoned[0][key] for key in ("size", "zone") if key in zoned[0]}, file)


def _apply_to_cameras(values: dict[str, Any], flags: dict[str, Any]) -> None:
    if "camera" not in values and "source" not in flags:
        raise TckError("There is nothing to watch. Give a SOURCE, or a settings file that has a [[camera]].")
    cameras = values.setdefault("camera", [{}])
    if not isinstance(cameras, list) or not all(isinstance(camera, dict) for camera in cameras):
        raise TckError("camera: must be a list of tables. Start each with [[camera]], in double brackets.")
    if len(cameras) != 1 and flags.keys() & {"source", "line"}:
        raise TckError(f"The settings have {len(cameras)} cameras, so give each its source and lines there.")
    given = {key: flags.pop(key) for key in ("source", "fps") if key in flags}
    for camera in cameras:
        camera.update(given)
    if (line := flags.pop("line", None)) and isinstance(cameras[0].setdefault("line", []), list):
        named = [
            each for each in cameras[0]["line"] if not isinstance(each, dict) or each.get("name", "line") != "line"
        ]
        cameras[0]["line"] = [*named, {"points": [line[:2], line[2:]]}]


def _parsed(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TckError(f"{shown(file)}: cannot be read as UTF-8 TOML ({first_line(error)}).") from None


def _read(file: Path) -> dict[str, Any]:
    def expanded(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: expanded(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items()}
        if isinstance(value, list):
            return [expanded(inner, f"{key}[{at}]") for at, inner in enumerate(value, 1)]
        if isinstance(value, str):
            return VARIABLE.sub(lambda match: _variable(match, f"{file}: {key}"), value)
        return value

    return dict(expanded(_parsed(file), ""))


def _variable(match: re.Match[str], where: str) -> str:
    """As a user, a password or a query's value in an address it is escaped, so that it may hold any character."""
    secret = saved_secrets().get(match[1])
    if (value := os.environ.get(match[1], secret.value if secret else None)) is None:
        raise TckError(f"{where}: the environment has no variable {match[1]}. Set it before starting.")
    before = match.string[: match.start()]
    is_credential = "://" in before and ("@" in match.string[match.end() :] or before.endswith("="))
    return quote(value, safe="") if is_credential else value
