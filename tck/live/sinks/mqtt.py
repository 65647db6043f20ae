"""Events to an MQTT broker, at least once each."""

import json
import logging
import socket
import ssl
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from tck.errors import TckError, first_line
from tck.live.events import Event, Kind
from tck.live.settings import CameraSettings, MqttSettings
from tck.live.sinks.home_assistant import Device
from tck.live.sinks.sink import Denied, Sink, Undelivered

log = logging.getLogger(__name__)

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15  # seconds; after half as long again with no word, the broker sends the last will
ANSWER_SECONDS = 5.0  # for the broker to say that it has a message
CONNECT_SECONDS = 1.0  # that an event waits for a connection before the broker is called down
LONGEST_PAUSE = 2  # seconds between attempts to connect
MQTT_5 = MQTTProtocolVersion.MQTTv5
UNSUPPORTED_VERSION = 132  # the reason that a broker without MQTT 5 gives


class Mqtt(Sink):
    """A connection has only one last will, so each camera has a connection of its own."""

    kind = "mqtt"

    def __init__(self, settings: MqttSettings, cameras: Sequence[CameraSettings], identity: str) -> None:
        self._settings = settings
        self._links = {
            camera.name: Link(
                settings, Device(settings, camera, identity), f"tck-{identity}-{number}", self._is_current
            )
            for number, camera in enumerate(cameras)
        }

    def _is_current(self, topic: str) -> bool:
        return any(topic in link.announcements for link in self._links.values())

    def open(self) -> None:
        for link in self._links.values():
            link.open()

    def describe(self, classes: Sequence[str], kind: Kind) -> None:
        for link in self._links.values():
            link.describe(classes, kind)

    def deliver(self, event: Event) -> None:
        record = event.record
        prefix = self._settings.prefix
        # An event may have waited since before its camera left the settings.
        link = self._links.get(record["camera"]) or next(iter(self._links.values()))
        link.require_connection()
        link.deliver(f"{prefix}/{event.topic}", event.text)
        if event.picture:  # not retained, since it shows whoever was in view
            with suppress(Denied):  # to send the event again would not help
                link.deliver(f"{prefix}/{record['camera']}/picture/{record['zone']}", event.picture)
        if self._settings.discovery and record["camera"] in self._links:
            link.set_states(link.device.states(record))

    def close(self) -> None:
        for link in self._links.values():
            link.close()


def try_broker(settings: MqttSettings) -> None:
    """Raises `Undelivered` unless the broker takes a message. Nothing of the trial stays there."""
    name = f"trial-{uuid.uuid4().hex[:8]}"
    quiet = settings.model_copy(update={"discovery": False})
    link = Link(quiet, Device(quiet, CameraSettings(name=name, source=0), name), f"tck-{name}", lambda _: True)
    link.open()
    try:
        link.require_connection(ANSWER_SECONDS)
        link.deliver(f"{settings.prefix}/{name}", "")
    finally:
        link.close(farewell="")


def _is_acknowledged(message: MQTTMessageInfo, seconds: float = ANSWER_SECONDS) -> bool:
    with suppress(RuntimeError, ValueError):  # it was not sent at all
        message.wait_for_publish(seconds)
        return message.is_published()
    return False


class Link:
    """One camera's connection, which paho keeps up."""

    def __init__(
        self, settings: MqttSettings, device: Device, client_id: str, is_current: Callable[[str], bool]
    ) -> None:
        self._place = (settings.url.host, settings.url.port or PORTS[settings.url.scheme])
        self.broker = "{}:{}".format(*self._place)
        self.device = device
        self._settings = settings
        self._client_id = client_id
        self._tls = _trusting(settings) if settings.url.scheme == "mqtts" else None
        self._is_current = is_current  # whether any camera has the entity of this topic
        self.announcements: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._telling = threading.Lock()  # so that an old state is never sent after a new one
        self._connected = threading.Event()
        self._closed = threading.Event()
        self._is_understood = False  # whether the broker has answered this connection in its version
        self._cause = "cannot be reached"
        self._denials: dict[int, str] = {}  # the broker's reason for each message that it would not take, by its id
        self._pictures_to_clear: str | None = device.pictures
        self._client = self._new_client(MQTT_5)

    def _new_client(self, version: MQTTProtocolVersion) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._client_id, protocol=version)
        if login := self._settings.url.login():
            client.username_pw_set(login[0], login[1] or None)
        if self._tls:
            client.tls_set_context(self._tls)
        client.will_set(self.device.availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_PAUSE)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_publish = self._on_publish
        client.on_message = self._on_message
        client.on_socket_open = _send_at_once
        return client

    def open(self) -> None:
        self._client.connect_async(*self._place, keepalive=KEEPALIVE)
        self._client.loop_start()

    def describe(self, classes: Sequence[str], kind: Kind) -> None:
        before = self.announcements
        self.announcements = self.device.announcements(classes, kind) if self._settings.discovery else {}
        if self._settings.discovery:  # the broker still has the last run's, which would pass for live
            self._states.setdefault(self.device.sight, "offline")
        if self._connected.is_set():
            for topic in before.keys() - self.announcements.keys():
                self._withdraw(topic, before[topic])
            self._tell_all()

    def set_states(self, states: dict[str, str]) -> None:
        with self._telling:
            self._states |= states
            for topic, state in states.items():
                self.publish(topic, state, retain=True)

    def _tell_all(self) -> None:
        """A broker or a Home Assistant that has restarted may have forgotten it all."""
        with self._telling:
            for topic, message in {**self.announcements, **self._states, self.device.availability: "online"}.items():
                self.publish(topic, message, retain=True)

    def _withdraw(self, topic: str, announcement: str | bytes) -> None:
        """An empty message takes an entity away, and its values."""
        entity = json.loads(announcement)
        values = [entity.get(key, "") for key in ("state_topic", "json_attributes_topic")]
        values += [each["topic"] for each in entity.get("availability", ())]
        in_use = "".join(self.announcements.values())
        for each in [topic, *(value for value in values if self.device.is_state(value) and value not in in_use)]:
            self._states.pop(each, None)
            self.publish(each, "", retain=True)

    def require_connection(self, seconds: float = CONNECT_SECONDS) -> None:
        if not self._connected.wait(seconds):
            raise Undelivered(f"{self.broker} {self._cause}")

    def publish(self, topic: str, message: str | bytes, retain: bool = False) -> MQTTMessageInfo:
        return self._client.publish(topic, message, qos=1, retain=retain)

    def deliver(self, topic: str, message: str | bytes) -> None:
        """Returns once the broker has taken it. Under MQTT 3.1.1 a broker says so even of one that it denies."""
        self._denials.clear()
        sent = self.publish(topic, message)
        if not _is_acknowledged(sent):
            raise Undelivered(f"{self.broker} does not answer")
        if reason := self._denials.get(sent.mid):
            raise Denied(f"{self.broker} denies the topic {topic} ({reason})")

    def close(self, farewell: str = "offline") -> None:
        self._closed.set()
        if self._connected.is_set():  # the broker sends no last will for one who says goodbye
            _is_acknowledged(self.publish(self.device.availability, farewell, retain=True), CONNECT_SECONDS)
        self._client.disconnect()  # which also ends paho's thread

    def _on_connect(self, client: Client, userdata: Any, flags: Any, reason: Any, properties: Any) -> None:
        self._is_understood = reason != UNSUPPORTED_VERSION
        if reason.is_failure:
            self._cause = f"refuses the connection ({reason})"
            return
        self._cause = "has hung up"
        self._tell_all()
        if self._settings.discovery:
            client.subscribe(f"{self._settings.discovery_prefix}/status")
            client.subscribe(announced := f"{self._settings.discovery_prefix}/+/+/config")
            client.unsubscribe(announced)
        if topics := self._pictures_to_clear:
            self._pictures_to_clear = None
            client.subscribe(topics)  # the broker answers with what it has retained
            client.unsubscribe(topics)
        self._connected.set()

    def _on_disconnect(self, client: Client, *_: Any) -> None:
        """A broker that has no MQTT 5 says so or hangs up, and is then tried with 3.1.1. Each new try starts with 5."""
        if client is not self._client:
            return
        self._connected.clear()
        steps_down = client.protocol == MQTT_5 and not self._is_understood
        self._is_understood = False
        if steps_down or client.protocol != MQTT_5:
            client.loop_stop()
            if not self._closed.wait(0 if steps_down else CONNECT_SECONDS):
                self._client = self._new_client(MQTTProtocolVersion.MQTTv311 if steps_down else MQTT_5)
                self.open()

    def _on_message(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        text = bytes(message.payload)
        if message.topic == f"{self._settings.discovery_prefix}/status":
            if text == b"online" and not message.retain and not self._closed.is_set():
                self._tell_all()
        elif message.retain and topic_matches_sub(self.device.pictures, message.topic):
            client.publish(message.topic, b"", qos=1, retain=True)  # a broker may hold one from when they were retained
        elif message.retain and self.device.is_ours(text) and not self._is_current(message.topic):
            self._withdraw(message.topic, text)

    def _on_publish(self, client: Client, userdata: Any, message_id: int, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._denials[message_id] = str(reason)
            log.warning(
                "mqtt: %s denies messages (%s). Let its user write to all of tck's topics.", self.broker, reason
            )

    def _on_connect_fail(self, client: Client, userdata: Any) -> None:
        error = sys.exception()  # paho calls this from its handler, and does not pass the error on
        self._cause = f"cannot be reached ({first_line(error)})" if error else "cannot be reached"


def _send_at_once(client: Client, userdata: Any, connection: Any) -> None:
    """Or a small message may wait 40 ms for the answer to the one before."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _trusting(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca)
    except OSError as error:
        raise TckError(f"mqtt.ca: {settings.ca} is no certificate in PEM form ({first_line(error)}).") from error
    # Python 3.13 insists on extensions that an authority made by Mosquitto's own recipe lacks.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
