"""Events to an MQTT broker, at least once each."""

import socket
import ssl
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from tck.errors import TckError, first_line
from tck.live.events import Event
from tck.live.settings import CameraSettings, MqttSettings
from tck.live.sinks.home_assistant import Device
from tck.live.sinks.sink import Sink, Undelivered

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15  # seconds; after half as long again with no word, the broker sends the last will
ANSWER_SECONDS = 5.0  # for the broker to say that it has a message
CONNECT_SECONDS = 1.0  # that an event waits for a connection before the broker is called down
LONGEST_PAUSE = 2  # seconds between attempts to connect


class Mqtt(Sink):
    """A connection has only one last will, so each camera has a connection of its own."""

    kind = "mqtt"

    def __init__(self, settings: MqttSettings, cameras: Sequence[CameraSettings], identity: str) -> None:
        self._settings = settings
        self._links = {
            camera.name: Link(settings, camera, f"tck-{identity}-{number}") for number, camera in enumerate(cameras)
        }

    def open(self) -> None:
        for link in self._links.values():
            link.open()

    def describe(self, classes: Sequence[str], finds: bool) -> None:
        for link in self._links.values():
            link.describe(classes, finds)

    def deliver(self, event: Event) -> None:
        record = event.record
        topic = f"{self._settings.prefix}/{record['camera']}"
        # An event may have waited since before its camera left the settings.
        link = self._links.get(record["camera"]) or next(iter(self._links.values()))
        link.require_connection()
        sent = [link.publish(f"{topic}/{record['type']}", event.text)]
        if event.picture:
            sent.append(link.publish(f"{topic}/picture/{record['zone']}", event.picture, retain=True))
        if self._settings.discovery and record["camera"] in self._links:
            for state_topic, state in link.device.states(record).items():
                link.publish(state_topic, state, retain=True)
        if not all(map(_is_acknowledged, sent)):
            raise Undelivered(f"{link.broker} does not answer")

    def close(self) -> None:
        for link in self._links.values():
            link.close()


def _is_acknowledged(message: MQTTMessageInfo, seconds: float = ANSWER_SECONDS) -> bool:
    with suppress(RuntimeError, ValueError):  # it was not sent at all
        message.wait_for_publish(seconds)
        return message.is_published()
    return False


class Link:
    """One camera's connection, which paho keeps up."""

    def __init__(self, settings: MqttSettings, camera: CameraSettings, client_id: str) -> None:
        address = urlsplit(settings.url)
        self._place = (address.hostname or "", address.port or PORTS[address.scheme])
        self.broker = "{}:{}".format(*self._place)
        self.device = Device(settings, camera)
        self._discovery = settings.discovery
        self._announcements: dict[str, str] = {}
        self._connected = threading.Event()
        self._cause = "cannot be reached"
        self._client = Client(CallbackAPIVersion.VERSION2, client_id)
        if address.username is not None:
            self._client.username_pw_set(unquote(address.username), unquote(address.password or "") or None)
        if address.scheme == "mqtts":
            self._client.tls_set_context(_trusting(settings))
        self._client.will_set(self.device.availability, "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, LONGEST_PAUSE)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = lambda *_: self._connected.clear()
        self._client.on_socket_open = _send_at_once

    def open(self) -> None:
        self._client.connect_async(*self._place, keepalive=KEEPALIVE)
        self._client.loop_start()

    def describe(self, classes: Sequence[str], finds: bool) -> None:
        before = self._announcements
        self._announcements = self.device.announcements(classes, finds) if self._discovery else {}
        if self._connected.is_set():  # an empty message takes an entity away
            for topic, message in (dict.fromkeys(before, "") | self._announcements).items():
                self.publish(topic, message, retain=True)

    def require_connection(self) -> None:
        if not self._connected.wait(CONNECT_SECONDS):
            raise Undelivered(f"{self.broker} {self._cause}")

    def publish(self, topic: str, message: str | bytes, retain: bool = False) -> MQTTMessageInfo:
        return self._client.publish(topic, message, qos=1, retain=retain)

    def close(self) -> None:
        if self._connected.is_set():  # the broker sends no last will for one who says goodbye
            _is_acknowledged(self.publish(self.device.availability, "offline", retain=True), CONNECT_SECONDS)
        self._client.disconnect()  # which also ends paho's thread

    def _on_connect(self, client: Client, userdata: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._cause = f"refuses the connection ({reason})"
            return
        self._cause = "has hung up"
        for topic, message in {**self._announcements, self.device.availability: "online"}.items():
            self.publish(topic, message, retain=True)
        self._connected.set()

    def _on_connect_fail(self, client: Client, userdata: Any) -> None:
        error = sys.exception()  # paho calls this from its handler, and does not pass the error on
        self._cause = f"cannot be reached ({first_line(error)})" if error else "cannot be reached"


def _send_at_once(client: Client, userdata: Any, connection: Any) -> None:
    """Or a small message may wait 40 ms for the answer to the one before."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _trusting(settings: MqttSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca)
    except OSError as error:
        raise TckError(f"mqtt.ca: {settings.ca} is no certificate in PEM form ({first_line(error)}).") from error
