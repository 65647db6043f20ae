"""Downloads by the real hub client, from a server on loopback. It reads its settings once, hence the processes."""

import hashlib
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import numpy as np
import pytest
from safetensors.numpy import save

from tools import rig

WHOLE = save({"weight": np.ones(2)})
SHA256 = hashlib.sha256(WHOLE).hexdigest()
DAMAGED = WHOLE[:-1] + b"!"
REVISION = "a" * 40
PROGRAM = f"""
import time
time.sleep = lambda seconds: None  # the client's pauses between tries
from tck.base import downloads
from tck.base.downloads import DownloadError, Pinned, download_weights
downloads.ANSWER_SECONDS = 3
try:
    print(download_weights(Pinned("maker/network", "{REVISION}", "{SHA256}", 1, "MIT"))["weight"].tolist())
except DownloadError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        if self.server.is_hub:
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", f'"{SHA256}"')
        self.send_header("Content-Length", str(len(WHOLE)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        is_file = self.path.endswith(".safetensors") and self.server.arriving
        self.wfile.write(self.server.arriving.pop(0) if is_file else WHOLE)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status = 200
        server.is_hub = True
        server.arriving = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    def run(**settings):
        plain = {
            name: value for name, value in os.environ.items() if not re.match("HF_|TRANSFORMERS_|(?i:.*_proxy)", name)
        }
        ours = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], env=plain | ours | settings, capture_output=True, text=True, check=True
        )
        (line,) = done.stdout.splitlines()
        return line

    return run


def test_offline_is_named_as_the_cause_and_is_none_once_the_file_is_there(fetch):
    assert "HF_HUB_OFFLINE" in (message := fetch(HF_HUB_OFFLINE="1"))
    assert "internet" not in message
    assert fetch() == fetch(HF_HUB_OFFLINE="1") == "[1.0, 1.0]"


@pytest.mark.parametrize("setting", ["HF_HOME", "HF_HUB_CACHE"])
def test_an_unusable_folder_is_named_with_its_setting(fetch, tmp_path, setting):
    (tmp_path / "file").touch()
    message = fetch(**{setting: str(tmp_path / "file")})
    assert f"{tmp_path / 'file'}" in message
    assert f"Set {setting} to a writable folder" in message


def test_a_damaged_download_is_fetched_again_once_and_never_kept(fetch, hub, tmp_path):
    hub.arriving = [DAMAGED] * 3
    assert "arrived damaged" in fetch()
    assert not list(tmp_path.rglob("*.safetensors"))
    assert fetch() == "[1.0, 1.0]"
    assert not hub.arriving

    next(tmp_path.rglob("*.safetensors")).write_bytes(DAMAGED)
    assert "was damaged, and cannot be downloaded again: HF_HUB_OFFLINE" in fetch(HF_HUB_OFFLINE="1")


@pytest.mark.parametrize(("status", "words"), [(503, "busy or down"), (403, "refuses it"), (200, "other than the hub")])
def test_a_server_that_will_not_give_it_is_not_blamed_on_the_connection(fetch, hub, status, words):
    hub.status = status
    hub.is_hub = False
    assert words in fetch()


def test_only_a_hub_out_of_reach_asks_for_a_connection(fetch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        message = fetch(HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "refused). Connect to the internet once" in message


def test_a_hub_that_never_answers_is_not_waited_for_whatever_the_clients_timeouts(fetch):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        message = fetch(HF_ENDPOINT=f"http://127.0.0.1:{mute.getsockname()[1]}", HF_HUB_ETAG_TIMEOUT="9999")
    assert "cannot be reached (no answer in 3 seconds)" in message


def test_a_socks_proxy_is_used_and_one_that_fails_is_named(fetch, hub):
    class Socks(BaseRequestHandler):
        """Joins each client to the hub, whichever port it asks for."""

        def handle(self):
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(reply)
            with socket.create_connection(hub.server_address) as far:
                rig.join(self.request, far)

    with socket.socket() as deaf, ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{deaf.getsockname()[1]}"
        for address in (f"socks5://me:s3cret@{nowhere}", f"socks4://me:s3cret@{nowhere}"):
            assert "ALL_PROXY" in (message := fetch(ALL_PROXY=address))
            assert "s3cret" not in message
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        through = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        assert fetch(ALL_PROXY=through, HF_ENDPOINT=f"http://{nowhere}") == "[1.0, 1.0]"
        proxy.shutdown()
