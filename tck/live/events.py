"""What happened, as a rule tells it and as it is sent out."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

Kind = Literal["name", "find", "states"]
"""Of a model, which decides what events it raises."""


@dataclass(frozen=True)
class Happening:
    """An event before it has a time, a camera and an id."""

    type: str
    details: Mapping[str, Any]
    illustrated: bool = False  # whether a picture should go with it


@dataclass(frozen=True, slots=True)
class Event:
    text: str  # one line of JSON, which is the same each time that it is sent
    picture: bytes | None = None  # a JPEG

    @classmethod
    def of(cls, happening: Happening, camera: str, time: float, picture: bytes | None = None) -> "Event":
        stamp = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
        record = {"id": str(uuid.uuid4()), "time": stamp, "camera": camera, "type": happening.type}
        return cls(json.dumps(record | dict(happening.details)), picture)

    @property
    def record(self) -> dict[str, Any]:
        return dict(json.loads(self.text))

    @property
    def topic(self) -> str:
        """Its camera and its type."""
        return "{camera}/{type}".format_map(self.record)
