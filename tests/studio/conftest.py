"""Real browsers, a studio to point them at, and small models that need no training."""

import json
import logging
import os
import re
import shutil
import time
import uuid
from pathlib import Path
from threading import Thread
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import cv2
import pytest

from tck.deploy import web_runtime
from tck.errors import TckError
from tck.rendered.turntable import Block
from tck.studio.app import Studio
from tck.studio.server import listening, server_of

RELEASED = Path(__file__).parents[1] / "released" / "format-1"


@pytest.fixture
def old_model(tmp_path):
    """Knows block-1 to block-4, from photos and footage."""
    return shutil.copytree(RELEASED / "convnet", tmp_path / "old-model")


@pytest.fixture(scope="session")
def pictures():
    return RELEASED / "pictures"


@pytest.fixture
def workspace_with(tmp_path):
    """A folder whose model is a released one. `naming` knows four blocks, and `finding` three; the second is "two"."""
    return lambda kind: shutil.copytree(RELEASED.with_name("format-2") / kind, tmp_path / "work/model").parent


def pytest_generate_tests(metafunc):
    """A test that trains takes `slow_page`, and runs in both browsers only if TCK_EVERY_BROWSER is set."""
    if "browser" in metafunc.fixturenames:
        once = "slow_page" in metafunc.fixturenames and not os.environ.get("TCK_EVERY_BROWSER")
        metafunc.parametrize("browser", ["chromium"] if once else ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="session")
def browsers(tmp_path_factory):
    """Gives a browser by its name, started on first use. Chromium's camera shows block 1 turning."""
    from tests.studio.driving import Page, start_browser

    clip = tmp_path_factory.mktemp("camera") / "camera.y4m"
    frames = (cv2.cvtColor(Block(1).view(angle, 160), cv2.COLOR_RGB2YUV_I420) for angle in range(0, 360, 8))
    clip.write_bytes(b"YUV4MPEG2 W160 H160 F15:1 Ip A1:1 C420\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames))
    started = {}

    def get(name):
        if name not in started:
            downloads = tmp_path_factory.mktemp("downloads")
            started[name] = Page(start_browser(name, clip, downloads), downloads)
        return started[name]

    yield get
    for page in started.values():
        page.driver.quit()


@pytest.fixture
def browser(request, browsers):
    return browsers(request.param)


@pytest.fixture
def page(browser, host):
    """The test fails if the page throws an error, opens an alert or asks another host for anything."""
    yield browser
    assert browser.close() == []


@pytest.fixture
def slow_page(page):
    return page


class Served:
    """Requests to a studio, as a program makes them."""

    address: str
    token: str

    def link(self, screen=""):
        return f"{self.address}/?token={self.token}#{screen}"

    def raw(self, route, body=None, headers=None, **query):
        cookie = {"Cookie": f"tck-studio-{self.address.rpartition(':')[2]}={self.token}"}
        request = Request(f"{self.address}/{route}?{urlencode(query)}", body, cookie | (headers or {}))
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

    def drop(self, files, shelf="things", **place):
        """`files` has the content of each, by its path."""
        batch = uuid.uuid4().hex
        for path, content in files.items():
            self.post("upload", content, batch=batch, path=path)
        return self.post("take_drop", batch=batch, shelf=shelf, **place)

    def classes(self):
        return {each["name"]: each["photos"] + each["clips"] for each in self.get("state")["classes"]}

    def finished(self):
        while (job := self.get("pulse")["job"])["state"] == "running":
            time.sleep(0.2)
        return job


class Started(Served):
    """`tck studio` as a user starts it."""

    def __init__(self, process):
        self.process = process
        self.address, self.token = re.search(r"(http://\S+)/\?token=(\S+)", process.stdout.readline()).groups()


class Hosted(Served):
    """The same in this process, which saves seconds. It can be stopped and started again on its port."""

    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        self.start()

    def start(self):
        listener = listening(self.port)
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"
        self.studio = Studio(self.folder)
        self.token = self.studio.tokens.lasting
        self.server = server_of(self.studio, self.port)
        self.thread = Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture
def host(caplog):
    hosted = []

    def start(folder):
        hosted.append(Hosted(folder))
        logging.getLogger("uvicorn.error").addHandler(caplog.handler)
        return hosted[-1]

    yield start
    for each in hosted:
        each.stop()
        each.studio.jobs.cancel()
    for record in caplog.get_records("call"):
        if record.exc_info:
            raise record.exc_info[1]


@pytest.fixture
def serve(run):
    started = []

    def start(folder, before=""):
        started.append(run.process("studio", folder, "--no-browser", "--port", 0, before=before))
        return Started(started[-1])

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
