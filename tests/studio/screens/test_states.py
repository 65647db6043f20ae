"""States and Check, in a browser, with a camera that gives snapshots of a door."""

import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

import tck
from tests.studio.driving import Keys
from tools import door

PICTURE = "main .frame"


@pytest.fixture
def camera():
    """Set its `moment`, or None for a camera that has gone."""

    class Snapshots(BaseHTTPRequestHandler):
        def do_GET(self):
            if server.moment is None:
                return self.send_error(503)
            Image.fromarray(door.frame_at(server.moment, np.random.default_rng())).save(file := io.BytesIO(), "JPEG")
            self.send_response(200)
            self.send_header("Content-Type", "image/jpeg")
            self.end_headers()
            return self.wfile.write(file.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Snapshots) as server:
        server.moment = door.Moment(12)
        server.address = f"http://127.0.0.1:{server.server_port}/snapshot.jpg"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def draw_door(page):
    page.press("Draw a zone")
    for corner in ((0.31, 0.22), (0.69, 0.22), (0.69, 0.78), (0.31, 0.78)):
        page.point(PICTURE, corner)
    page.press("Finish")


def name_next_look(page, name):
    page.use("#looks .unnamed button:nth-last-of-type(2)", lambda each: each.click())
    page.answer(name)
    page.shows(name, "#looks .named")


def test_from_a_cameras_address_to_a_live_state(slow_page, host, camera, tmp_path):
    page = slow_page
    studio = host(folder := tmp_path / "garage")
    page.open(studio.link()).press("Teach states")
    page.type("Camera's name", "車庫")
    page.type("Camera's address", camera.address + Keys.ENTER)
    draw_door(page)
    page.answer("door")
    page.press("Start gathering")
    name_next_look(page, "closed")
    camera.moment = door.Moment(12, opened=1)
    name_next_look(page, "ajar")
    page.undo()
    name_next_look(page, "open")
    page.reload()
    page.press("Train", "main")
    page.shows("open", ".said", seconds=120)
    camera.moment = door.Moment(12)
    page.shows("closed", ".said")
    page.look("states")
    assert tck.info(folder / "model")["classes"] == ["closed", "open"]
    page.press("Stop gathering")
    camera.moment = None
    page.shows("cannot see", ".said")

    for screen in ("Gather", "Label", "Train", "Review", "Improve", "Export"):
        page.go(screen)
        assert not page.all("main > p.poor"), screen
    door.write_door(tmp_path / "door", unlabelled_days=0)
    frame = min((tmp_path / "door/labelled/open").iterdir())
    assert [each["label"] for each in studio.post("predict", frame.read_bytes())["zones"]] == ["open"]
    page.go("Try")
    page.choose("main", frame)
    page.shows("open", "#answer")
    page.point(PICTURE, (0.5, 0.5))
    page.press("open", "dialog")
    page.shows("takes effect when you train again", "#notices")
    page.go("Check")
    page.choose("main", *sorted((tmp_path / "door/test/open").iterdir())[10:13])
    page.press("Draw a sample")
    page.press("Right")
    page.shows("1 of ", "#figure")

    page.go("Watch")
    page.press("Download watch.zip")
    zipfile.ZipFile(page.downloaded("watch.zip", tmp_path)).extractall(bundle := tmp_path / "bundle")
    camera.moment = door.Moment(12, opened=1)
    events = tck.watch(bundle / "model.onnx", config=bundle / "watch.toml", state=tmp_path / "state.sqlite")
    assert next((each["zone"], each["label"]) for each in events if each["type"] == "label") == ("door", "open")
    events.close()

    studio.post("start", kind="states")
    assert studio.finished()["state"] == "done"


def test_a_refused_name_keeps_the_drawing_and_the_first_zone(page, host, camera, tmp_path):
    studio = host(tmp_path / "garage")
    studio.post("add_camera", name="garage", address=camera.address)
    draw_door(page.open(studio.link("states")))
    page.answer("door")
    page.find(".shape")
    draw_door(page)
    page.answer("door")
    page.shows("There is a zone “door” already", "dialog")
    page.answer("a/b")
    page.shows("must be up to 64 letters", "dialog")
    page.answer("gate")
    page.until(lambda: page.texts(".shape b") == ["door", "gate"])


def test_states_do_not_replace_a_model_of_things(page, host, workspace_with):
    page.open(host(workspace_with("naming")).link("states")).shows("start the studio on a new folder")
