"""A camera as a device in Home Assistant, which learns of it through MQTT discovery.

Each entity has a retained topic with its plain value. So Home Assistant has it again after a restart, and no name of
the user's ever stands in a template.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tck.live.events import Kind
from tck.live.settings import CameraSettings, MqttSettings
from tck.live.sight import CAUSES

Key = tuple[str | None, ...]
ANSWERS = ("label", "total", "zone", "state", "kit")  # the entities that say what the camera shows now
# Each makes entities unavailable: while the camera cannot see, and until an answer has been given since.
SIGHT: Key = ("sight",)
FRESH = "fresh"


class Device:
    def __init__(self, mqtt: MqttSettings, camera: CameraSettings, watcher: str) -> None:
        self._mqtt = mqtt
        self._camera = camera
        self._topic = f"{mqtt.prefix}/{camera.name}"
        self._model = f"watch {watcher}"  # by which it knows its own entities again, whatever the camera is called
        self._kind: Kind = "name"
        self._answers: list[Key] = []
        self.pictures = f"{self._topic}/picture/+"
        self.availability = f"{self._topic}/availability"

    def announcements(self, classes: Sequence[str], kind: Kind) -> dict[str, str]:
        """The message that sets up each entity, by topic."""
        self._kind = kind
        self._answers = []
        found = self._entity("binary_sensor", "Camera", ("camera",), device_class="connectivity")
        found |= self._entity("sensor", "Problem", ("problem",), device_class="enum", options=["none", *CAUSES])
        if kind == "name":
            found |= self._entity("sensor", "Label", ("label",))
        for label in [*classes, None] if kind == "states" else ():
            name = f"Total {'unknown' if label is None else label}"
            found |= self._entity("sensor", name, ("total", label), state_class="measurement")
        for line in self._camera.line:
            found |= self._entity("sensor", line.name, ("line", line.name), state_class="total")
            for label in classes:
                found |= self._entity("sensor", f"{line.name} {label}", ("line", line.name, label), state_class="total")
        for zone in self._camera.zone:
            details = {"json_attributes_topic": self._state_topic("details", zone.name)}
            if kind == "find":
                found |= self._entity("sensor", zone.name, ("zone", zone.name), state_class="measurement", **details)
            else:
                states = {"device_class": "enum", "options": list(classes)}
                found |= self._entity("sensor", zone.name, ("state", zone.name), **states, **details)
            if zone.expect is not None:
                name = f"{zone.name} incomplete"
                found |= self._entity("binary_sensor", name, ("kit", zone.name), device_class="problem", **details)
                picture = {"image_topic": f"{self._topic}/picture/{zone.name}", "content_type": "image/jpeg"}
                found |= self._entity("image", f"{zone.name} picture", ("picture", zone.name), **picture)
        return found

    def states(self, record: Mapping[str, Any]) -> dict[str, str]:
        """The values that an event changes, by topic."""
        states: dict[Key, object] = {}
        match record["type"]:
            case "camera":
                states |= self._camera_states(record)
            case "label" if "zone" in record:
                states["state", record["zone"]] = record["label"]
                states["details", record["zone"]] = json.dumps({"confidence": round(record["confidence"], 3)})
                states |= {("total", label): count for label, count in record["counts"].items()}
                states["total", None] = record["unknown"]
            case "label":
                states["label",] = record["label"] or "unknown"
            case "crossed":
                states["line", record["line"]] = sum(record["counts"].values())
                if record["label"] is not None:
                    states["line", record["line"], record["label"]] = record["counts"][record["label"]]
            case "zone":
                states |= self._zone_states(record)
        states |= {(FRESH, *key): "online" for key in self._answers if key in states}
        # Home Assistant takes the text None for unknown.
        return {self._state_topic(*key): str(value) for key, value in states.items()}

    def is_ours(self, announcement: bytes) -> bool:
        try:
            device = json.loads(announcement)["device"]
            return bool(device.get("model") == self._model or device["identifiers"] == [self._id()])
        except (ValueError, LookupError, TypeError, AttributeError):  # another program's
            return False

    def is_state(self, topic: str) -> bool:
        return re.fullmatch(rf"{re.escape(self._mqtt.prefix)}-state/\w+", topic) is not None

    def _camera_states(self, record: Mapping[str, Any]) -> dict[Key, object]:
        """In the order of sending: whoever sees an entity go can read why, and no old answer shows when it is back."""
        can_see = record["online"] and not record.get("problem")
        return {
            ("camera",): "ON" if record["online"] else "OFF",
            ("problem",): record.get("problem") or "none",
            **{(FRESH, *key): "offline" for key in self._answers},
            SIGHT: "online" if can_see else "offline",
        }

    def _zone_states(self, record: Mapping[str, Any]) -> dict[Key, object]:
        zone = record["zone"]
        states: dict[Key, object] = {}
        if self._kind == "find":
            states["zone", zone] = sum(record["counts"].values())
        if self._kind == "name":
            states["state", zone] = next(iter(record["counts"]), None)
        if self._kind != "states":
            states["details", zone] = json.dumps(record)
        if "complete" in record:
            states["kit", zone] = "OFF" if record["complete"] else "ON"
        return states

    def _entity(self, platform: str, name: str, key: Key, **options: Any) -> dict[str, str]:
        device = {"identifiers": [self._id()], "name": self._camera.name, "manufacturer": "tck", "model": self._model}
        entity: dict[str, Any] = {"name": name, "unique_id": self._id(*key), "device": device}
        if key[0] in ("camera", "problem"):
            entity["availability_topic"] = self.availability
        else:
            is_answer = key[0] in ANSWERS
            self._answers += [key] if is_answer else []
            topics = [self.availability, self.sight, *[self._state_topic(FRESH, *key)] * is_answer]
            entity["availability"] = [{"topic": topic} for topic in topics]
            entity["availability_mode"] = "all"
        if "image_topic" not in options:
            entity["state_topic"] = self._state_topic(*key)
        return {f"{self._mqtt.discovery_prefix}/{platform}/{self._id(*key)}/config": json.dumps(entity | options)}

    @property
    def sight(self) -> str:
        return self._state_topic(*SIGHT)

    def _state_topic(self, *key: str | None) -> str:
        """Apart from the events, so that who subscribes to all of those hears each once."""
        return f"{self._mqtt.prefix}-state/{self._id(*key)}"

    def _id(self, *key: str | None) -> str:
        """Names may hold any character, and ids only a few."""
        return "tck_" + hashlib.sha256(json.dumps([self._topic, *key]).encode()).hexdigest()[:16]
