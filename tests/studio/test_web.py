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


def test_the_page_answers_as_onnxruntime_does(real_runtime, old_model, pictures, names, visit, tmp_path):
    tck.rename(old_model, "block-1", names[3])
    tck.calibrate(old_model, pictures, reject=0.3)
    site = tck.export(old_model, tmp_path / "site", format="web")["path"]
    session, classes = onnxruntime.InferenceSession(f"{site}/model.onnx"), [*tck.load(old_model).classes, None]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(Block(2).view(45, 400)[20:-20]).rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif)
    with serving(site) as address:
        page, seen = visit(address, width=375), set()
        page.wait_for_selector("#choose:enabled")
        for photo in [*sorted(pictures.rglob("*.png")), tmp_path / "turned.jpg"]:
            page.evaluate(NEXT_ANSWER)
            page.set_input_files("#photo", photo)
            answer = page.wait_for_function("window.last").json_value()
            scores, confidence, label = session.run(["scores", "confidence", "label"], {"image": [read_image(photo)]})
            assert answer["label"] == classes[label[0]]
            assert answer["confidence"] == pytest.approx(confidence[0], abs=1e-3)
            assert dict(answer["ranking"]) == pytest.approx(dict(zip(classes, scores[0], strict=False)), abs=1e-3)
            seen.add(page.inner_text("#answer"))
        assert {names[3], "Unknown"} < seen
        page.click("#camera")
        page.get_by_role("heading", name=names[3]).wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
