"""What `watch` is to do: its settings, and what is wrong with them. docs/events.md lists each key."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import cv2
import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from tck.base.addresses import Address, is_address, shown
from tck.config.sections import Count, Positive, Section
from tck.data.zones import ZoneMap
from tck.errors import Remedy, TckError
from tck.media.inputs import SCHEMES
from tck.media.paths import existing

FARTHEST = 100_000  # pixels; no picture reaches so far
# With the marks that Persian, Indic scripts, Catalan, Japanese, Hebrew and Tibetan write within a name.
JOINERS = " .-_()'\u2019\u200c\u200d\u00b7\u30fb\u3000\u05f3\u05f4\u05be\u0f0b"


def _name(name: str) -> str:
    """It becomes part of a topic, and of a path."""
    name = unicodedata.normalize("NFC", name)
    is_text = all(unicodedata.category(each)[0] in "LMN" or each in JOINERS for each in name)
    if not is_text or not 0 < len(name) <= 64 or name[0] in " .-" or name[-1] in " .":
        raise ValueError(
            f"{name!r} must be up to 64 letters or digits of any script, spaces, dots, brackets, ', - or _"
        )
    return name


def _from_file(path: Path, info: ValidationInfo) -> Path:
    """A path in the settings file is taken from that file's folder."""
    return Path((info.context or {}).get("folder", ""), path.expanduser())


def _source(source: object, info: ValidationInfo) -> Address | str | int:
    if is_address(source):
        return _address(source, SCHEMES)
    if type(source) is int:
        return source
    if not isinstance(source, str):
        raise ValueError("input should be an address, a path or a camera's number")
    path = _from_file(Path(source), info)
    if source.isdecimal() and not path.exists():
        return int(source)
    if not path.exists() and shown(source) != source:
        raise ValueError(f"{shown(source)}: an address must start with rtsp:// or http://")
    try:
        return str(existing(path))
    except TckError as error:
        raise ValueError(str(error).rstrip(".")) from None


def _address(text: object, schemes: Collection[str]) -> Address:
    try:
        return Address.parse(str(text), schemes)
    except TckError as error:
        raise ValueError(str(error).rstrip(".")) from None


def _short_for(key: str) -> BeforeValidator:
    """Lets `mqtt = "..."` stand for a table with that one key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Name = Annotated[str, AfterValidator(_name)]
Place = Annotated[Path, AfterValidator(_from_file)]
Pixels = Annotated[float, Field(ge=-FARTHEST, le=FARTHEST)]
Outline = tuple[tuple[Pixels, Pixels], ...]
Checked = TypeVar("Checked", bound=Section)
Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")]


class LineSettings(Section):
    name: Name = "line"
    points: Outline

    @model_validator(mode="after")
    def _has_two_ends(self) -> Self:
        if len(self.points) != 2 or self.points[0] == self.points[1]:
            raise ValueError("points must be two different points, such as [[320, 0], [320, 360]]")
        return self


class ZoneSettings(Section):
    name: Name = "zone"
    points: Outline
    expect: dict[str, Annotated[int, Field(ge=0, strict=True)]] | None = None
    settle: Annotated[float, Field(gt=0, le=600)] = 1.5  # seconds
    hold: Annotated[float, Field(ge=0, le=86400)] = 10.0  # seconds for which a state outlasts being hidden

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if len(self.points) < 3 or not cv2.contourArea(np.array(self.points, np.float32)):
            raise ValueError("points must be three or more corners, in order round the zone")
        return self


class CameraZones(Section):
    size: tuple[Count, Count] | None = None  # the width and height that the points refer to
    zone: tuple[ZoneSettings, ...] = ()

    @model_validator(mode="after")
    def _zones_differ(self) -> Self:
        _check_distinct("zones", self.zone)
        return self


class CameraSettings(CameraZones):
    name: Name = "camera"
    source: Annotated[Address | str | int, PlainValidator(_source)]
    fps: Positive = 12
    line: tuple[LineSettings, ...] = ()

    @model_validator(mode="after")
    def _lines_differ(self) -> Self:
        _check_distinct("lines", self.line)
        return self


class MqttSettings(Section):
    url: Annotated[Address, PlainValidator(lambda text: _address(text, ("mqtt", "mqtts")))]
    ca: Place | None = None
    prefix: Topic = "tck"
    discovery: bool = True
    discovery_prefix: Topic = "homeassistant"

    @model_validator(mode="after")
    def _ca_is_used(self) -> Self:
        if self.ca and self.url.scheme != "mqtts":
            raise ValueError("ca is for TLS, so url must start with mqtts://")
        return self


class WebhookSettings(Section):
    url: Annotated[Address, PlainValidator(lambda text: _address(text, ("http", "https")))]
    timeout: Annotated[float, Field(gt=0, le=600)] = 5.0  # seconds


class KeepSettings(Section):
    folder: Place
    megabytes: Positive = 1000.0
    sample_every: Positive = 600.0  # seconds, on average


class Settings(Section):
    camera: Annotated[tuple[CameraSettings, ...], Field(min_length=1)]
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    mqtt: Annotated[MqttSettings | None, _short_for("url")] = None
    webhook: Annotated[WebhookSettings | None, _short_for("url")] = None
    keep: Annotated[KeepSettings | None, _short_for("folder")] = None
    port: Annotated[int, Field(ge=0, le=65535, strict=True)] | None = None
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    state: Place | None = None
    queue_limit: Count = 100_000  # events, for each sink

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        _check_distinct("cameras", self.camera)
        return self

    def with_zones(self, zones: ZoneMap) -> Self:
        """A model's own, for each camera that states none. The same ones keep the size that they were drawn at."""
        own = tuple(
            ZoneSettings(name=name, points=points) for name, points in zip(zones.names, zones.outlines, strict=True)
        )

        def completed(camera: CameraSettings) -> CameraSettings:
            if not camera.zone:
                return camera.model_copy(update={"zone": own, "size": zones.size})
            is_same = all(zone.points in zones.outlines for zone in camera.zone)
            return camera.model_copy(update={"size": zones.size}) if is_same and not camera.size else camera

        return self.model_copy(update={"camera": tuple(map(completed, self.camera))})

    def check_model(self, classes: Sequence[str], finds: bool) -> None:
        for number, camera in enumerate(self.camera, 1):
            if camera.line and not finds:
                raise TckError(
                    f"camera[{number}].line: the model names a whole picture, so it cannot follow a thing over a line.",
                    Remedy.TRAIN_TO_FIND,
                )
            for at, zone in enumerate(camera.zone, 1):
                key = f"camera[{number}].zone[{at}].expect"
                if lacking := [name for name in zone.expect or () if name not in classes]:
                    known = ", ".join(map(repr, classes[:20])) + (" and others" if classes[20:] else "")
                    raise TckError(
                        f"{key}: the model has no class {lacking[0]!r}. It has {known}. "
                        "If it was renamed or removed, change it here too, or download the studio's settings again."
                    )
                if not finds and sum((zone.expect or {}).values()) > 1:
                    raise TckError(
                        f"{key}: the model names one thing a zone. Draw a zone for each, or have it find things.",
                        Remedy.TRAIN_TO_FIND,
                    )


def _check_distinct(kind: str, sections: Sequence[LineSettings | ZoneSettings | CameraSettings]) -> None:
    for name, times in Counter(section.name for section in sections).items():
        if times > 1:
            raise ValueError(f"two {kind} are named {name!r}; give each a name of its own")


def checked_settings(values: Mapping[str, Any], file: Path | None = None) -> Settings:
    return checked(Settings, values, file)


def checked(kind: type[Checked], values: Mapping[str, Any], file: Path | None) -> Checked:
    try:
        return kind.model_validate(values, context={"folder": file.parent if file else ""})
    except ValidationError as error:
        fault = _explain(error)  # the error itself quotes what it was given, passwords too
    raise TckError(f"{file}: {fault}." if file else f"{fault}.")


def _explain(error: ValidationError) -> str:
    """The first fault, with its key as the file would spell it. Lists are counted from 1."""
    faults = error.errors()
    fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[0])  # likely a misspelling
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    causes = {
        "extra_forbidden": "is no setting; docs/events.md lists the keys",
        "missing": "is missing",
        "tuple_type": "must be a list; a table in a list starts with double brackets",
        "model_type": "must be a table",
        "value_error": str(fault.get("ctx", {}).get("error")),
    }
    cause = causes.get(fault["type"], fault["msg"][0].lower() + fault["msg"][1:])
    return f"{key}: {cause}" if key else cause
