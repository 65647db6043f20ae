"""Real servers on loopback. A test that needs one that is not installed skips."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tools import rig


def require(name, advice):
    if not rig.program(name):
        pytest.skip(f"needs {name} on PATH: {advice}")


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: tmp_path / "state")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def mediamtx(ffmpeg):
    require("mediamtx", "install it from conda-forge")


@pytest.fixture
def rtsp(mediamtx, tmp_path):
    with rig.RtspServer(tmp_path) as server:
        yield server


@pytest.fixture
def mosquitto():
    require("mosquitto", "apt install mosquitto")


@pytest.fixture
def broker(mosquitto, tmp_path):
    with rig.Broker(tmp_path) as running:
        yield running


@pytest.fixture
def belt(finding, ffmpeg, tmp_path):
    return rig.as_a_camera_sends(finding / "belt.mp4", tmp_path / "belt.mp4")


@pytest.fixture
def web_server():
    """Starts a server that gives each request to a function, and says its port."""
    servers = []

    def start(answer):
        handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": answer, "do_POST": answer})
        handler.log_message = lambda *_: None
        servers.append(server := ThreadingHTTPServer((rig.HOST, 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server.server_address[1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
