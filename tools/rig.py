"""Real servers on loopback for `tck watch` to work with: mediamtx fed by ffmpeg, and mosquitto.

The tests and the benchmarks share them.
"""

import getpass
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from tools.runs import tck_command

T = TypeVar("T")

HOST = "127.0.0.1"
PATIENCE = 60.0  # seconds; generous, since a wait ends as soon as it can


def program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(condition: Callable[[], T | None], seconds: float = PATIENCE) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of {seconds} s of waiting.")
        time.sleep(0.02)
    return result


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def join(one: socket.socket, other: socket.socket) -> None:
    """Passes on what each says, until either hangs up."""
    partner = {one: other, other: one}
    with suppress(ConnectionError):
        while data := (ready := select.select([one, other], [], [])[0][0]).recv(4096):
            partner[ready].sendall(data)


def fetch(port: int, path: str, **headers: str) -> tuple[int, str]:
    try:
        with build_opener(ProxyHandler({})).open(Request(f"http://{HOST}:{port}{path}", headers=headers)) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def time_of(event: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(event["time"]).timestamp()


class Running:
    """A program that can be killed and started again. It runs within a `with`."""

    def __init__(self, command: Sequence[object], port: int | None = None) -> None:
        self.command = [*map(str, command)]
        self._port = port

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        if port := self._port:
            wait_for(lambda: is_listening(port))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.kill()
        self.start()

    def peak_megabytes(self) -> float:
        """Of resident memory, on Linux."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class RtspServer(Running):
    """With a `password`, reading needs it, as the user `viewer`. A `certificate`, with its key, adds TLS."""

    def __init__(
        self, folder: Path, password: str | None = None, certificate: Path | None = None, transport: str = "tcp"
    ) -> None:
        self._transport = transport
        self.port = free_port()
        self.tls_port = free_port()
        reader = {"user": "viewer", "pass": password} if password else {"user": "any"}
        rtp = free_port() // 2 * 2
        settings = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": f"{HOST}:{self.port}",
            "rtspTransports": [*{transport, "udp"}],
            "rtpAddress": f"{HOST}:{rtp}",
            "rtcpAddress": f"{HOST}:{rtp + 1}",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if certificate:
            settings |= {
                "rtspEncryption": "optional",
                "rtspTransports": ["tcp"],
                "rtspsAddress": f"{HOST}:{self.tls_port}",
            }
            settings |= dict.fromkeys(("rtspServerKey", "rtspServerCert"), str(certificate))
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        super().__init__([program("mediamtx"), folder / "mediamtx.yml"], self.port)

    def address(self, name: str = "cam", credentials: str = "") -> str:
        return f"rtsp://{credentials}{HOST}:{self.port}/{name}"

    def camera(self, video: Path, name: str = "cam", loop: bool = True) -> Running:
        """Sends a video that `as_a_camera_sends` made, in real time."""
        source = ["-re", "-stream_loop", -1 if loop else 0, "-i", video]
        return Running(
            ["ffmpeg", *source, "-c", "copy", "-f", "rtsp", "-rtsp_transport", self._transport, self.address(name)]
        )


def as_a_camera_sends(source: Path, target: Path, filters: str = "null") -> Path:
    """H.264 with a key frame every second, and no frame that waits for a later one."""
    coding = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-bf", "0", "-pix_fmt", "yuv420p"]
    keys = ["-force_key_frames", "expr:gte(t,n_forced)"]
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-i", source, "-an", "-vf", filters, *coding, *keys, target], check=True
    )
    return target


class Broker(Running):
    """One that `saves` writes each message to disk as it comes, so that to kill it loses nothing."""

    def __init__(self, folder: Path, further_lines: Sequence[str] = (), saves: bool = True) -> None:
        self.port = free_port()
        saving = [
            "persistence true",
            f"persistence_location {folder}/",
            "autosave_on_changes true",
            "autosave_interval 1",
        ]
        lines = [
            *(f"user {getpass.getuser()}", "per_listener_settings true", "set_tcp_nodelay true"),
            *(saving if saves else ()),
            *(f"listener {self.port} {HOST}", "allow_anonymous true", *further_lines),
        ]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        super().__init__([program("mosquitto"), "-c", folder / "mosquitto.conf"], self.port)
        self.address = f"mqtt://{HOST}:{self.port}"


class Subscriber:
    """Hears every topic, in a session that the broker keeps while it is away."""

    def __init__(self, broker: Broker, name: str = "subscriber") -> None:
        self.messages: list[tuple[float, str, bytes]] = []  # when it came, its topic, and what it says
        self._subscribed = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.reconnect_delay_set(1, 1)
        client.on_connect = self._subscribe
        client.on_subscribe = lambda *_: self._subscribed.set()
        client.on_message = self._hear
        client.connect(HOST, broker.port)

    def _subscribe(self, client: Client, *_: object) -> None:
        client.subscribe("#", qos=1)

    def _hear(self, client: Client, userdata: object, message: MQTTMessage) -> None:
        self.messages.append((time.time(), message.topic, bytes(message.payload)))

    def said(self, topic: str) -> list[bytes]:
        return [payload for _, heard, payload in self.messages if heard == topic]

    def events(self) -> list[tuple[float, dict[str, Any]]]:
        return [
            (when, json.loads(payload))
            for when, topic, payload in self.messages
            if topic.startswith("tck/") and payload.startswith(b"{")
        ]

    def __enter__(self) -> Self:
        self._client.loop_start()
        wait_for(self._subscribed.is_set)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()


class Watching(Running):
    """`tck watch` as a user starts it. What it prints is gathered over all its runs."""

    def __init__(
        self, *arguments: object, environment: Mapping[str, str] | None = None, program: Path | None = None
    ) -> None:
        """`program` is the command of another install."""
        self.port = free_port()
        super().__init__([*([program] if program else tck_command()), "watch", *arguments, "--port", self.port])
        self.events: list[dict[str, Any]] = []
        self._environment = {**os.environ, **(environment or {})}
        self._errors = tempfile.TemporaryFile("a+")  # noqa: SIM115 (it is read after the program has ended)

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.PIPE, stderr=self._errors, env=self._environment
        )
        self._reader = threading.Thread(target=self._read, args=(self.process.stdout,), daemon=True)
        self._reader.start()
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None)

    def _read(self, lines: Any) -> None:
        for line in lines:
            self.events.append(json.loads(line))

    def of_type(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["type"] == kind]

    def errors(self) -> str:
        self._errors.seek(0)
        return self._errors.read()

    def metric(self, name: str) -> float:
        """Summed over its labels."""
        lines = fetch(self.port, "/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith((f"{name} ", f"{name}{{")))

    def stop(self) -> int:
        """As systemd would. Gives the exit status."""
        self.process.send_signal(signal.SIGTERM)
        self._reader.join(PATIENCE)
        return self.process.wait(PATIENCE)
