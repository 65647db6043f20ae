"""A real browser whose camera shows rendered blocks, and a small model that needs no training."""

import json
import re
import shutil
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import cv2
import pytest

from tck.deploy import web_runtime
from tck.errors import TckError
from tck.rendered.turntable import Block

RELEASED = Path(__file__).parents[1] / "released" / "format-1"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def old_model(tmp_path):
    """Knows block-1 to block-4, from photos and footage."""
    return shutil.copytree(RELEASED / "convnet", tmp_path / "old-model")


@pytest.fixture(scope="session")
def pictures():
    return RELEASED / "pictures"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows block 1 turning."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    clip = tmp_path_factory.mktemp("camera") / "camera.y4m"
    frames = (cv2.cvtColor(Block(1).view(angle, 160), cv2.COLOR_RGB2YUV_I420) for angle in range(0, 360, 8))
    clip.write_bytes(b"YUV4MPEG2 W160 H160 F30:1 Ip A1:1 C420\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames))
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, *camera])


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if the page logs an error, opens a dialog or asks another host for anything."""
    faults, contexts = [], []

    def open_page(address, width=1280, camera=True, allow=None):
        contexts.append(context := browser.new_context(viewport={"width": width, "height": 800}))
        context.grant_permissions(["camera"] if camera else [])
        page, own = context.new_page(), (address, f"blob:{address}", "data:")
        expected = lambda message: message.type != "error" or (allow and allow in message.text)  # noqa: E731
        page.on("console", lambda message: expected(message) or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


class Served:
    """`tck studio` as a user starts it, and requests to it as a program makes them."""

    def __init__(self, process):
        self.process, self.address = process, re.search(r"http://\S+", process.stdout.readline())[0]

    def raw(self, route, body=None, headers=None, **query):
        request = Request(f"{self.address}/{route}?{urlencode(query)}", body, headers or {})
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return response.status, response.read()
        except HTTPError as error:
            return error.code, error.read()

    def get(self, route, body=None, **query):
        status, content = self.raw(f"api/{route}", body, **query)
        assert status == 200, content
        return json.loads(content)

    def post(self, route, body=b"", **query):
        return self.get(route, body, **query)

    def refuses(self, route, body=b"", **query):
        status, content = self.raw(f"api/{route}", body, **query)
        assert status in (400, 413, 507)
        return json.loads(content)["error"]

    def classes(self):
        return {each["name"]: each["photos"] + each["clips"] for each in self.get("state")["classes"]}

    def finished(self):
        while (job := self.get("job"))["state"] == "running":
            time.sleep(0.2)
        return job


@pytest.fixture
def serve(run):
    started = []

    def start(folder, before=""):
        started.append(run.process("studio", folder, "--no-browser", "--port", 0, before=before))
        return Served(started[-1])

    yield start
    for process in started:
        process.kill()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture
def real_runtime(monkeypatch, tmp_path):
    """Through npm or TCK_WEB_RUNTIME only: a test asks nothing of the CDN."""
    monkeypatch.setattr(web_runtime, "CDN", str(tmp_path / "no-cdn"))
    try:
        web_runtime.runtime_files()
    except TckError:
        pytest.skip("needs onnxruntime-web: install npm and connect, or set TCK_WEB_RUNTIME")
