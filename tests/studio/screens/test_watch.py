"""Watch, in a browser, with a real RTSP server."""

import tomllib

import pytest

import tck
from tck.media.encode import writing_video
from tck.rendered import tabletop
from tests.studio.driving import Keys
from tools import rig

PICTURE = "main .frame"


@pytest.fixture
def camera(ffmpeg, tmp_path):
    """Its address and its clip: block 2 lies still in the lower right, and block 1 passes above it."""
    if not rig.program("mediamtx"):
        pytest.skip("needs mediamtx on PATH: install it from conda-forge")
    with writing_video(tmp_path / "belt.mp4") as writer:
        for frame in range(48):
            writer.write(tabletop.scene([(1, 0, 10 * frame - 80, 20), (2, 0, 270, 160)])[0])
    clip = rig.as_a_camera_sends(tmp_path / "belt.mp4", tmp_path / "sent.mp4")
    with rig.RtspServer(tmp_path, password="s3cret") as server, server.camera(clip):
        yield server.address(credentials="viewer:s3cret@"), clip


def add_camera(page, address):
    page.type("Camera's name", "bench")
    page.type("Camera's address", address + Keys.ENTER)


def test_lines_and_zones_are_drawn_raise_events_and_run_in_tck_watch(page, host, workspace_with, camera, tmp_path):
    address, clip = camera
    studio = host(folder := workspace_with("finding"))
    add_camera(page.open(studio.link("watch")), address)
    page.press("Draw a line")
    for end in ((0.5, 0.02), (0.5, 0.55)):
        page.point(PICTURE, end)
    page.answer("exit")
    page.find(".shape")
    page.press("Draw a zone")
    for corner in ((0.62, 0.58), (0.97, 0.58), (0.97, 0.97), (0.62, 0.97)):
        page.point(PICTURE, corner)
    page.press("Finish")
    page.type("two", "2")
    page.press("OK", "dialog")
    page.shows("“zone 1” is not complete: missing 1 two", "#events")
    page.shows("crossed “exit”, forward", "#events")
    page.look("watch")
    assert "s3cret" not in page.driver.page_source

    tck.rename(folder / "model", "two", "second")
    page.shows("missing 1 second", "#events")
    page.press("Download watch.toml")
    text = (settings := page.downloaded("watch.toml", tmp_path)).read_text()
    assert tomllib.loads(text)["camera"][0]["source"] == f"${{{page.text('#variables').split()[1].partition('=')[0]}}}"
    assert not [file for file in folder.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()]
    assert next(tck.watch(folder / "model", config=settings, state=tmp_path / "state.sqlite"))["online"]
    events = list(tck.watch(folder / "model", clip, config=settings, state=tmp_path / "state.sqlite"))
    assert [(each["line"], each["direction"]) for each in events if each["type"] == "crossed"] == [("exit", "forward")]
    assert [each["missing"] for each in events if each["type"] == "zone"] == [{"second": 1}]
    page.undo()
    page.undo()
    page.until(lambda: page.texts(".shape b") == ["exit"])


def test_a_wrong_address_is_told_without_its_password(page, host, workspace_with):
    page.open(host(workspace_with("naming")).link("watch")).look("watch-empty")
    add_camera(page, "camera.local")
    page.shows("Give an address such as", ".fault")
    add_camera(page, f"rtsp://me:s3cret@127.0.0.1:{rig.free_port()}/cam")
    page.shows("cannot be opened", ".view")
    page.shows("Lines need a model that finds things")
    assert "s3cret" not in page.text("body")


def test_the_broker_is_set_tested_and_handed_over_with_no_password(page, host, workspace_with, tmp_path):
    if not rig.program("mosquitto"):
        pytest.skip("needs mosquitto on PATH")
    studio = host(workspace_with("naming"))
    studio.post("add_camera", name="bench", address="rtsp://127.0.0.1:1/a")
    with rig.Broker(tmp_path) as broker:
        page.open(studio.link("watch")).press("Set the broker")
        page.type("Address", "broker.local" + Keys.ENTER)
        page.shows("mqtt://", "dialog .poor")
        page.type("Address", broker.address.replace("://", "://me:s3cret@") + Keys.ENTER)
        page.press("Test the broker")
        page.shows("took a test message")
    page.press("Test the broker")
    page.shows("cannot be reached")
    settings = tomllib.loads(studio.raw("api/watch_settings")[1].decode())
    assert settings["mqtt"][2:-1] in page.text("#variables")
    assert "s3cret" not in page.driver.page_source
