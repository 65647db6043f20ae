"""`watch`: a model at work on cameras, raising events; and `refused`, for those that a sink would not take."""

import hashlib
import logging
import os
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs

from tck.base.addresses import Address, is_address
from tck.base.devices import Device
from tck.base.files import PathLike
from tck.errors import TckError
from tck.live.crossing import Line, parse_line
from tck.live.reloading import WatchedModel
from tck.live.service import Service
from tck.live.settings import Settings
from tck.live.settings_file import load_settings
from tck.live.state import refused_in
from tck.model.leftovers import studio_of

log = logging.getLogger(__name__)


def watch(
    model: PathLike,
    source: PathLike | int | None = None,
    *,
    config: PathLike | None = None,
    line: Line | str | None = None,
    mqtt: str | None = None,
    webhook: str | None = None,
    keep: PathLike | None = None,
    port: int | None = None,
    host: str | None = None,
    state: PathLike | None = None,
    fps: float | None = None,
    threshold: float | None = None,
    device: Device = "auto",
    stop: threading.Event | None = None,
) -> Generator[dict[str, Any], None, None]:
    """Yields the objects that `tck watch` prints, until a recording ends, `stop` is set or the generator is closed.

    `source` is an address, a camera's number, a video or a folder of frames. The settings and the model are checked
    at the call, and the watching starts when the first event is asked for.
    """
    if is_address(model):
        raise TckError("The model comes first, and then the camera's address: tck watch MODEL SOURCE")
    flags = {
        "source": _as_setting(source),
        "line": None if line is None else parse_line(line),
        "mqtt": mqtt,
        "webhook": webhook,
        "keep": keep and os.path.abspath(keep),
        "port": port,
        "host": host,
        "state": state and os.path.abspath(state),
        "fps": fps,
        "threshold": threshold,
    }
    settings = load_settings(Path(config) if config else None, flags)
    _check_places(settings, Path(model))
    watched = WatchedModel(Path(model), settings, device)
    if watched.loaded.kind == "find" and not any(camera.line or camera.zone for camera in settings.camera):
        log.warning("There is no line or zone, so nothing will be counted. Give --line, or a settings file.")
    service = Service(watched, watched.loaded.settings, settings.state or _usual_state(model, config, settings))
    return _records(service, stop or threading.Event())


def _records(service: Service, stop: threading.Event) -> Generator[dict[str, Any], None, None]:
    with closing(service.events(stop)) as events:
        for event in events:
            yield event.record


def _as_setting(source: PathLike | int | None) -> str | int | None:
    """A path is made absolute, since those in the settings are taken from the settings file's folder."""
    if source is None or isinstance(source, int):
        return source
    text = os.fspath(source)
    return os.path.abspath(text) if os.path.lexists(text) else text


def _check_places(settings: Settings, model: Path) -> None:
    if settings.state and settings.state.is_dir():
        raise TckError(f"state: {settings.state} is a folder. Name a file in it, such as watch.sqlite.")
    if settings.keep and settings.keep.folder.is_file():
        raise TckError(f"keep: {settings.keep.folder} is a file. Name a folder.")
    studio = studio_of(model)
    for key, place in (("state", settings.state), ("keep", settings.keep and settings.keep.folder)):
        is_studios = place and studio and place.resolve() == studio / "kept"
        if place and place.resolve().is_relative_to(model.resolve()) and not is_studios:
            raise TckError(f"{key}: {place} is in the model's folder, which training replaces. Choose another place.")


def _usual_state(model: PathLike, config: PathLike | None, settings: Settings) -> Path:
    """One file for each settings file; without one, for each model and source, whoever logs in to that."""
    source = settings.camera[0].source
    job = [os.path.realpath(config) if config else os.path.realpath(model).removesuffix(".onnx")]
    if isinstance(source, Address):
        if config:
            return _state_for(job)
        as_format_3_named_it = _state_for([*job, source.without_login(in_settings_too=False)])
        state = _state_for([*job, source.without_login()])
        if as_format_3_named_it.exists() and not state.exists():
            for part in ("-wal", ""):  # a killed run's last changes are in the first
                with suppress(FileNotFoundError):
                    os.replace(f"{as_format_3_named_it}{part}", f"{state}{part}")
        return state
    is_recording = isinstance(source, str)  # it does not share the state of the camera that it stands in for
    return _state_for([*job, str(source)] if is_recording or not config else job)


def _state_for(job: list[str]) -> Path:
    return platformdirs.user_state_path("tck") / f"watch-{hashlib.sha256(ascii(job).encode()).hexdigest()[:16]}.sqlite"


def refused(state: PathLike, *, resend: bool = False) -> list[dict[str, Any]]:
    """The events that `watch` has set aside in this state file, each with its `sink`, the `cause` and the `event`."""
    return refused_in(Path(state), resend)
