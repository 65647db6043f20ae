"""How quickly the studio answers, in real Chromium, on a small workspace and on a very large one."""

import dataclasses
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import click
import cv2
import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import tck
from tck.data.collection import of_pictures
from tck.data.pictures import Picture
from tck.data.rows import SAMPLE_FRAMES
from tck.model import history
from tck.model.desk import listed
from tck.model.revise import extended
from tck.rendered import tabletop
from tck.rendered.turntable import Block, film, photograph
from tck.studio.actions.undoing import undo
from tck.studio.intake import folders as arrivals
from tck.studio.workspace import Workspace
from tools.runs import print_table, tck_command, work_option

SCREENS = ("show", "label", "train", "try", "review", "watch", "improve", "export", "gather")
CLASSES, PHOTOS, CLIPS = 100, 100, 360  # the clips last ten seconds each: an hour
CLIENTS = 20
LARGE_PHOTO = (8000, 6000)  # pixels


def small_workspace(folder: Path) -> Path:
    """Three things, trained as the studio trains them."""
    if not (folder / "model").exists():
        for number in (1, 2, 3):
            photograph(folder / f"things/block-{number}", number, [0, 180])
        film(folder / "footage/all.mp4", [1, 2, 3])
        tck.train(folder / "things", video=folder / "footage", output=folder / "model")
        _all_taken(folder)
    return folder


def large_workspace(folder: Path, small: Path) -> Path:
    """The small model's network, holding as much as training on an hour would leave it with. Its accuracy is beside
    the point."""
    if (folder / ".studio").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(small / "model", folder / "model")
    for number in range(CLASSES):
        photograph(folder / f"things/block-{number}", number, range(0, 3 * PHOTOS, 3))
    for clip in range(CLIPS):
        shutil.copyfile(small / "footage/all.mp4", _made(folder / "footage") / f"{clip}.mp4")
    tck.add(folder / "model", folder / "things")
    clip_of, each = np.divmod(np.arange(SAMPLE_FRAMES // CLIPS * CLIPS), SAMPLE_FRAMES // CLIPS)
    pictures = [
        Picture.of(Block(int(clip) % CLASSES).view(clip + 16 * at, 128)) for clip, at in zip(clip_of, each, strict=True)
    ]
    columns = {"clip": clip_of, "shot": clip_of, "track": clip_of, "time": each / 2.2, "source": "footage.mp4"}
    frames = of_pictures(pictures, range(1, len(pictures) + 1), [()] * len(pictures), **columns)
    history.edit(folder / "model", "add footage", lambda old: extended(old, old.collection.followed_by(frames)))
    _all_taken(folder)
    return folder


def _made(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return folder


def _all_taken(folder: Path) -> None:
    (workspace := Workspace(folder)).prepare()
    arrivals.take_in(workspace)
    workspace.amend_desk(lambda desk: dataclasses.replace(desk, waiting=listed([])))


def _seconds(action: Callable[[], object], until: Callable[[], object]) -> str:
    start = time.monotonic()
    action()
    until()
    return f"{time.monotonic() - start:.2f}"


@contextmanager
def serving(folder: Path) -> Iterator[tuple[subprocess.Popen, str]]:
    with subprocess.Popen(tck_command("studio", folder, "--no-browser", "--port", 0), stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield server, re.findall(r"http://\S+", server.stdout.readline().decode())[0]
        finally:
            server.kill()


def _peak(server: subprocess.Popen) -> int:
    """In MB."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) // 1024


def measure(folder: Path, page: Page) -> dict[str, Any]:
    start = time.monotonic()
    with serving(folder) as (server, address):
        page.goto(address)
        page.wait_for_selector("main h1")
        found: dict[str, Any] = {"first page, s": f"{time.monotonic() - start:.2f}", **_screens(page), **_edits(page)}
        page.close()
        return {**found, "server's peak memory, MB": _peak(server)}


def _open(page: Page, name: str) -> str:
    ready = f"main[data-screen={name}] h1"
    return _seconds(lambda: page.click(f"nav a[href='#{name}']"), lambda: page.wait_for_selector(ready))


def _screens(page: Page) -> dict[str, str]:
    return {f"{name} opens, s": _open(page, name) for name in SCREENS}


def _edits(page: Page) -> dict[str, Any]:
    _open(page, "label")
    page.wait_for_timeout(3000)  # a person looks at the question
    with page.expect_response(re.compile(r"/api/label\?")) as labelled:
        start = time.monotonic()
        page.keyboard.press("2")  # not the model's guess, so that two classes change
    assert labelled.value.ok
    label = time.monotonic() - start
    page.wait_for_timeout(3000)
    _open(page, "try")
    page.get_by_role("button", name="Start the camera").click()
    page.wait_for_selector("#answer h2")
    page.evaluate(
        "window.answers = []; addEventListener('answer', (event) => answers.push(event.detail.ranking[0][0]))"
    )
    page.wait_for_timeout(5000)
    rate = page.evaluate("answers.length") / 5
    page.keyboard.press("c")
    page.get_by_role("dialog").get_by_role("textbox").fill("corrected")
    changed = "() => answers.includes('corrected')"
    corrected = _seconds(
        lambda: page.keyboard.press("Enter"),
        lambda: page.evaluate(f"new Promise((done) => setInterval(() => ({changed})() && done(), 10))"),
    )
    return {
        "a label is saved and has spread, s": f"{label:.2f}",
        "live answers a second": rate,
        "a correction shows, s": corrected,
    }


def crowd(model: Path, photo: Path) -> dict[str, Any]:
    """Many clients send /api/find one very large photo at once."""
    Image.fromarray(tabletop.scene([(1, 0, 60, 60), (2, 0, 220, 120)])[0]).resize(LARGE_PHOTO).save(photo)
    content = photo.read_bytes()
    with serving(model) as (server, address), ThreadPoolExecutor(CLIENTS) as pool:

        def ask(_: int) -> None:
            build_opener(ProxyHandler({})).open(urljoin(address, "/api/find"), content).read()

        start = time.monotonic()
        list(pool.map(ask, range(CLIENTS)))
        return {"all are answered, s": f"{time.monotonic() - start:.1f}", "server's peak memory, MB": _peak(server)}


@click.command()
@work_option
@click.option("--finder", type=click.Path(path_type=Path), help="Measure only many large photos, sent to this model.")
def main(work: Path, finder: Path | None) -> None:
    """Linux only, since it reads the server's memory from /proc. The camera shows a still block at 640×480."""
    if finder:
        work.mkdir(parents=True, exist_ok=True)
        print_table(["", f"{CLIENTS} clients"], [list(row) for row in crowd(finder, work / "large.jpg").items()])
        return
    small = small_workspace(work.resolve() / "studio/small")
    folders, camera = [small, large_workspace(small.with_name("large"), small)], small.with_name("camera.y4m")
    frame = cv2.cvtColor(Block(1).view(77, 640)[80:560], cv2.COLOR_RGB2YUV_I420).tobytes()
    camera.write_bytes(b"YUV4MPEG2 W640 H480 F30:1 Ip A1:1 C420\n" + (b"FRAME\n" + frame) * 5)
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
        "--disable-background-networking",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        results = [measure(folder, browser.new_context(permissions=["camera"]).new_page()) for folder in folders]
    for folder in folders * 2:  # the label and the correction
        undo(Workspace(folder))
    print_table(
        ["", "3 things", "100 things, 10,000 photos, an hour"],
        [[key, *(each[key] for each in results)] for key in results[0]],
    )


if __name__ == "__main__":
    main()
