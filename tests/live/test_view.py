"""The live view, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest

import tck
from tools import rig

HOSTILE = "<img src=x onerror=alert(1)>"
SETTINGS = """
[[camera]]
name = "belt"
source = "${CAMERA}"
[[camera.line]]
name = "exit"
points = [[200, 0], [200, 256]]
[[camera.zone]]
name = "corner"
points = [[2, 150], [30, 150], [30, 160], [2, 160]]
expect = { block-2 = 1 }
"""


def test_the_page_shows_boxes_lines_zones_and_events(finding, belt, rtsp, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    model = shutil.copytree(finding / "model", tmp_path / "model")
    tck.rename(model, "block-1", HOSTILE)
    (tmp_path / "watch.toml").write_text(SETTINGS)
    watching = rig.Watching(model, "--config", tmp_path / "watch.toml", environment={"CAMERA": rtsp.address()})
    with watching, rtsp.camera(belt) as camera, api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(f"http://{rig.HOST}:{watching.port}")
        page.get_by_text(f"{HOSTILE} crossed exit, forward").first.wait_for()
        page.locator("dd", has_text="missing block-2 × 1").wait_for()
        page.wait_for_selector("svg rect")
        if folder := os.environ.get("TCK_SCREENSHOTS"):
            page.screenshot(path=Path(folder, "watch.png"))
        api.expect(page.locator("img")).to_have_js_property("naturalWidth", 384)
        page.locator("svg").hover()
        api.expect(page.locator(".pointer")).to_have_text("[192, 128]")
        camera.kill()
        api.expect(page.locator(".state")).to_have_text("offline")
        assert faults == []
        assert watching.stop() == 0
        api.expect(page.locator("#faults")).to_contain_text("does not answer")
