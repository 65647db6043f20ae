"""`tck export --web`: where the runtime comes from, and that the page answers as onnxruntime does."""

import hashlib
import tarfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import onnxruntime
import pytest
from PIL import Image

import tck
from tck.deploy import web_runtime
from tck.media.images import read_image
from tck.rendered.turntable import Block

NEXT_ANSWER = "document.addEventListener('answer', (event) => window.last = event.detail); window.last = null"
NOTE_STREAMS = """
window.streams = [];
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = (wanted) => open(wanted).then((stream) => streams[streams.push(stream) - 1]);
"""


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def dist(tmp_path, monkeypatch):
    """A stand-in for the runtime, pinned in its place, and an empty cache."""
    (folder := tmp_path / "package" / "dist").mkdir(parents=True)
    for name in web_runtime.SHA256:
        (folder / name).write_text(name)
        monkeypatch.setitem(web_runtime.SHA256, name, hashlib.sha256(name.encode()).hexdigest())
    monkeypatch.setenv("TCK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TCK_WEB_RUNTIME", str(folder))
    return folder


@pytest.mark.parametrize("route", ["folder", "archive", "cdn"])
def test_the_runtime_is_fetched_once(dist, route, tmp_path, monkeypatch):
    expected = {path.name: path.read_bytes() for path in dist.iterdir()}
    with serving(dist) as address:
        if route == "archive":
            with tarfile.open(tmp_path / "runtime.tgz", "w:gz") as archive:
                archive.add(dist.parent, "package")
            monkeypatch.setenv("TCK_WEB_RUNTIME", str(tmp_path / "runtime.tgz"))
        elif route == "cdn":
            monkeypatch.delenv("TCK_WEB_RUNTIME")
            monkeypatch.setenv("PATH", "")
            monkeypatch.setattr(web_runtime, "CDN", address)
        assert web_runtime.runtime_files() == expected
    monkeypatch.setenv("TCK_WEB_RUNTIME", str(tmp_path / "gone"))
    assert web_runtime.runtime_files() == expected


def test_a_changed_runtime_is_refused(dist, old_model, run, tmp_path):
    (dist / web_runtime.BINARY).write_text("something else")
    assert "wrong checksum" in run.fails("export", old_model, "--web", "-o", tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_exporting_again_keeps_the_users_files(dist, old_model, run, tmp_path):
    run("export", old_model, "--web", "-o", site := tmp_path / "site")
    (site / "CNAME").write_text("mine")
    tck.rename(old_model, "block-1", "first")
    run("export", old_model, "--web", "-o", site)
    assert (site / "CNAME").read_text() == "mine"
    assert "first" in (site / "tck-model.json").read_text()
    assert "did not make" in run.fails("export", old_model, "--web", "-o", dist)
    assert "--embedder-only" in run.fails("export", old_model, "--web", "--embedder-only")


@pytest.fixture
def site(real_runtime, old_model, pictures, names, tmp_path):
    tck.rename(old_model, "block-1", names[3])
    tck.calibrate(old_model, pictures, reject=0.3)
    folder = tck.export(old_model, tmp_path / "site", format="web")["path"]
    with serving(folder) as address:
        yield address


def answer_to(page, photo):
    page.run(NEXT_ANSWER)
    page.choose("", photo)
    return page.until(lambda: page.run("return window.last"))


def test_the_page_answers_as_onnxruntime_does_and_its_camera_stops(page, site, old_model, pictures, names, tmp_path):
    session = onnxruntime.InferenceSession(tmp_path / "site/model.onnx")
    classes = [*tck.load(old_model).classes, None]
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = tmp_path / "turned.jpg"
    Image.fromarray(Block(2).view(45, 400)[20:-20]).rotate(90, expand=True).save(turned, exif=exif)
    page.open(site, ready="#choose:enabled")
    seen = set()
    for photo in [*sorted(pictures.rglob("*.png")), turned, turned]:
        answer = answer_to(page, photo)
        scores, confidence, label = session.run(["scores", "confidence", "label"], {"image": [read_image(photo)]})
        assert answer["label"] == classes[label[0]]
        assert answer["confidence"] == pytest.approx(confidence[0], abs=1e-3)
        assert dict(answer["ranking"]) == pytest.approx(dict(zip(classes, scores[0], strict=False)), abs=1e-3)
        seen.add(page.text("#answer"))
    assert {names[3], "Unknown"} < seen
    assert page.run("return document.getElementById('photo').value") == ""
    page.look("web")

    page.run(NOTE_STREAMS + NEXT_ANSWER)
    page.double_click("Use the camera")
    page.until(lambda: page.run("return window.last"))
    page.press("Stop the camera")
    page.until(lambda: page.run("return streams.map((stream) => stream.active)") == [False])


def test_the_page_answers_for_each_zone(page, real_runtime, door, tmp_path):
    with serving(tck.export(door / "model", tmp_path / "site", format="web")["path"]) as address:
        page.open(address, ready="#choose:enabled")
        answer = answer_to(page, door / "labelled/open/0001.jpg")
    assert [(each["zone"], each["label"]) for each in answer["zones"]] == [("left", "open"), ("右", "open")]
    assert answer["zones"][0]["box"] == pytest.approx([150, 60, 240, 210])
    assert page.text("#answer") == "2 open"
    page.look("web-zones")
