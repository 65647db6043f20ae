"""`tck watch` as a user runs it."""

import io
import json
import shutil
import threading
import time
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

import tck
from tck.locate.finder import Finder
from tck.media.encode import writing_video
from tck.media.video import Reader
from tck.rendered import tabletop
from tck.rendered.turntable import Block
from tools import rig

LINE = "200,0,200,256"
KIT = """
[[camera]]
name = "bench"
source = "tray.mp4"
[[camera.zone]]
name = "tray"
points = [[10, 10], [300, 10], [300, 240], [10, 240]]
expect = { block-1 = 1, block-2 = 1 }
settle = 1
"""


def of_type(kind, events):
    return [event for event in events if event["type"] == kind]


def written(path, frames):
    with writing_video(path) as writer:
        for frame in frames:
            writer.write(frame)
    return path


@pytest.fixture
def tray(tmp_path):
    """Settings for a video of a whole kit, which a hand passes over, and from which it then takes block 2."""
    first = (1, 30, 40, 40)
    whole = tabletop.scene([first, (2, 60, 170, 120)])[0]
    rest = tabletop.scene([first])[0]

    def hand(scene, left):
        scene = scene.copy()
        scene[30:, max(0, left) : left + 110] = (225, 170, 140)
        return scene

    passing = [hand(whole, left) for left in range(-100, 380, 16)]
    taking = [hand(whole if left < 160 else rest, left) for left in range(-100, 380, 40)]
    written(tmp_path / "tray.mp4", [whole] * 24 + passing + [whole] * 24 + taking + [rest] * 60)
    (tmp_path / "watch.toml").write_text(KIT)
    return tmp_path / "watch.toml"


def test_a_file_is_counted_as_find_counts_it_and_from_zero_each_time(finding, run):
    arguments = (finding / "model", finding / "belt.mp4")
    events = [json.loads(line) for line in run("watch", *arguments, "--line", LINE).stdout.splitlines()]
    crossed = of_type("crossed", events)
    assert [event["label"] for event in crossed] == ["block-1", "block-2", "block-3", "block-1"]
    assert {(event["camera"], event["line"], event["direction"]) for event in crossed} == {
        ("camera", "line", "forward")
    }
    assert crossed[-1]["counts"] == tck.find(*arguments, line=LINE)[0]["counts"]
    assert [event["online"] for event in of_type("camera", events)] == [True, False]
    assert len({event["id"] for event in events}) == len(events) == 6
    assert all(datetime.fromisoformat(event["time"]).tzinfo for event in events)
    backwards = of_type("crossed", tck.watch(*arguments, line=(200, 256, 200, 0)))
    assert backwards[-1]["counts"] == {"block-1": -2, "block-2": -1, "block-3": -1}


def test_a_kit_is_checked_and_its_picture_sent(finding, tray, broker):
    with rig.Subscriber(broker) as subscriber:
        events = list(tck.watch(finding / "model", config=tray, mqtt=broker.address))
        rig.wait_for(lambda: subscriber.said("tck/bench/availability") == [b"online", b"offline"])
    zones = of_type("zone", events)
    assert [(event["complete"], event["missing"]) for event in zones] == [(True, {}), (False, {"block-2": 1})]
    assert [json.loads(message) for message in subscriber.said("tck/bench/zone")] == zones
    (picture,) = subscriber.said("tck/bench/picture/tray")
    assert Image.open(io.BytesIO(picture), formats=["JPEG"]).size == (384, 256)


def test_a_trial_on_a_recording_reaches_only_the_sinks_that_flags_name(finding, web_server, tmp_path, monkeypatch):
    heard = []

    def slowly(request):
        time.sleep(0.3)
        heard.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        request.send_response(204)
        request.end_headers()

    monkeypatch.setattr("tck.live.service.LAST_DELIVERIES", 0)
    url = f"http://{rig.HOST}:{web_server(slowly)}"
    (tmp_path / "watch.toml").write_text(f"webhook = '{url}'")
    trial = partial(tck.watch, finding / "model", finding / "belt.mp4", config=tmp_path / "watch.toml", line=LINE)
    assert list(trial(fps=1))
    assert heard == []
    assert list(trial(fps=6, webhook=url)) == heard


def test_a_naming_model_tells_the_label_and_names_each_zone(model, files, names, tmp_path):
    events = tck.watch(model, files / "video.mp4", threshold=0)
    assert [event["label"] for event in of_type("label", events)] == list(names.values())
    written(tmp_path / "pair.mp4", [np.hstack([Block(1).view(0), Block(2).view(0)])] * 24)
    zones = "".join(
        f"[[camera.zone]]\nname = 'at {x}'\npoints = [[{x}, 0], [{x + 96}, 0], [{x + 96}, 96], [{x}, 96]]\n"
        "expect = { plain = 1 }\n"
        for x in (0, 96)
    )
    (tmp_path / "watch.toml").write_text(f"[[camera]]\nsource = 'pair.mp4'\n{zones}")
    found = of_type("zone", tck.watch(model, config=tmp_path / "watch.toml", threshold=0))
    assert [(event["zone"], event["extra"]) for event in found] == [("at 0", {}), ("at 96", {names[2]: 1})]


def test_the_model_rests_while_nothing_changes(finding, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    scenes = [tabletop.scene([(1, 0, left, 40)])[0] for left in [40] * 24 + [43] * 24]
    video = written(
        tmp_path / "a.mp4", [(scene + rng.normal(0, 3, scene.shape)).clip(0, 255).astype("u1") for scene in scenes]
    )
    runs = []
    locate = Finder.locate
    monkeypatch.setattr(Finder, "locate", lambda *arguments: runs.append(0) or locate(*arguments))
    frames = list(tck.load(finding / "model").track(video))
    assert [[thing.track for thing in frame.things] for frame in frames] == [[1]] * 48
    assert len(runs) == 1 + 2  # one as it loads


def test_clips_are_kept_within_the_cap_and_can_be_learned_from(finding, tmp_path):
    (kept := tmp_path / "kept/camera").mkdir(parents=True)
    (mine := kept / "mine.mp4").write_bytes(bytes(900_000))
    (oldest := kept / "20200101T000000.000000Z-unsure.mp4").write_bytes(bytes(990_000))
    (tmp_path / "watch.toml").write_text("keep = { folder = 'overridden', megabytes = 1 }")
    belt = (finding / "model", finding / "belt.mp4")
    list(tck.watch(*belt, config=tmp_path / "watch.toml", keep=tmp_path / "kept", threshold=1))
    (clip,) = kept.glob("*-unsure.mp4")
    assert (mine.exists(), oldest.exists()) == (True, False)
    assert 18 <= len(list(Reader(clip))) <= 26
    assert any(record["objects"] for record in tck.find(finding / "model", clip))


def test_what_it_is_sure_of_is_only_sampled(model, files, tmp_path, monkeypatch):
    monkeypatch.setattr("tck.live.seeing.DOUBT", 0)
    list(tck.watch(model, files / "video.mp4", keep=tmp_path / "kept", threshold=0))
    assert {clip.stem.split("-")[1] for clip in (tmp_path / "kept").glob("*/*")} == {"sample"}


def test_a_full_disk_stops_the_keeping_and_not_the_watching(finding, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    events = tck.watch(finding / "model", finding / "belt.mp4", line=LINE, keep=tmp_path / "kept", threshold=1)
    assert of_type("crossed", events)[-1]["unknown"] == 4
    assert not list((tmp_path / "kept").glob("*/*"))
    assert "clips cannot be kept (the disk is nearly full)" in caplog.text


def test_a_changed_model_is_taken_up_and_a_damaged_one_refused(own_model, camera, tmp_path, monkeypatch):
    def next_of(kind):
        return next(event for event in events if event["type"] == kind)

    zone = "[[camera]]\nsource = 0\n[[camera.zone]]\npoints = [[0, 0], [9, 0], [9, 9]]\nexpect = { '円柱 é' = 1 }"
    (tmp_path / "watch.toml").write_text(zone, encoding="utf-8")
    monkeypatch.setattr("tck.live.rules.LABEL_SECONDS", 0.01)  # the camera fails every fifth frame
    stop = threading.Event()
    with closing(tck.watch(own_model, config=tmp_path / "watch.toml", stop=stop)) as events:
        assert next_of("label")["label"] == "plain"
        tck.rename(own_model, "plain", "renamed")
        assert "renamed" in next_of("model")["classes"]
        assert next_of("label")["label"] == "renamed"
        whole = (own_model / "embedder.onnx").read_bytes()
        (own_model / "embedder.onnx").write_bytes(whole[:-9])
        refusal = next_of("model")
        assert (refusal["ok"], "embedder.onnx" in refusal["cause"]) == (False, True)
        (own_model / "embedder.onnx").write_bytes(whole)
        assert next_of("model")["ok"]
        tck.remove(own_model, "円柱 é")
        assert "no class '円柱 é'" in next_of("model")["cause"]
        shutil.rmtree(own_model)
        assert not next_of("model")["ok"]
        stop.set()
        assert not of_type("model", events)


def test_a_replaced_file_is_taken_up_whole_or_not_at_all(own_model, camera, tmp_path, monkeypatch):
    def next_of(kind):
        return next(event for event in events if event["type"] == kind)

    def exported(**options):
        return Path(tck.export(own_model, tmp_path / "new.onnx", **options)["path"]).read_bytes()

    monkeypatch.setattr("tck.live.rules.LABEL_SECONDS", 0.01)  # the camera fails every fifth frame
    (file := tmp_path / "parts.onnx").write_bytes(old := exported())
    tck.remove(own_model, "円柱 é")
    tck.rename(own_model, "plain", "renamed")
    new = exported()
    with closing(tck.watch(file, 0)) as events:
        assert next_of("label")["label"] == "plain"
        for content, cause in [
            (new[: len(new) // 2], "cut short"),
            (new[:-500] + old[-500:], "cut short or changed"),
            (exported(crop="0,0,97,97"), "reaches outside"),
        ]:
            file.write_bytes(content)
            assert cause in next_of("model")["cause"]
        file.write_bytes(new)
        assert "renamed" in next_of("model")["classes"]
        assert next_of("label")["label"] == "renamed"


def test_a_total_outlasts_a_new_password_and_follows_a_class_that_is_renamed(finding, belt, rtsp, tmp_path):
    def after_a_crossing_of(label):
        """The total of each class; and that no thing is missing from them."""
        for event in events:
            if event["type"] == "crossed":
                heard.append(event["label"])
                if event["label"] == label:
                    assert sum(event["counts"].values()) + event["unknown"] == len(heard)
                    return event["counts"]

    model = shutil.copytree(finding / "model", tmp_path / "model")
    heard = []
    stop = threading.Event()
    with rtsp.camera(belt):
        with closing(tck.watch(model, f"{rtsp.address()}?u=me&p=old", line=LINE, stop=stop)) as events:
            after_a_crossing_of("block-2")
            tck.rename(model, "block-2", "two")
            counts = after_a_crossing_of("two")
            assert "block-2" not in counts
            assert counts["two"] == heard.count("block-2") + 1
            stop.set()
            heard += [event["label"] for event in of_type("crossed", events)]
        tck.rename(model, "two", "2")
        with closing(tck.watch(tck.export(model)["path"], f"{rtsp.address()}?u=me&p=new", line=LINE)) as events:
            counts = after_a_crossing_of("2")
    assert counts.keys().isdisjoint({"block-2", "two"})
    assert counts["2"] == sum(map(heard.count, ("block-2", "two", "2")))


def test_nothing_is_lost_when_the_broker_the_camera_and_watch_are_killed(finding, belt, rtsp, broker, tmp_path):
    def crossings(further):
        wanted = len(watching.of_type("crossed")) + further
        rig.wait_for(lambda: len(watching.of_type("crossed")) >= wanted)

    watching = rig.Watching(finding / "model", rtsp.address(), "--line", LINE, "--mqtt", broker.address)
    with rig.Subscriber(broker) as subscriber, watching:
        rig.wait_for(lambda: watching.events)
        assert rig.fetch(watching.port, "/health")[0] == 503
        with rtsp.camera(belt):
            crossings(1)
            assert rig.fetch(watching.port, "/health")[0] == 200
            families = text_string_to_metric_families(rig.fetch(watching.port, "/metrics")[1])
            assert {each.name: each for each in families}["tck_crossings"].samples[0].labels["direction"] == "forward"
            broker.kill()
            crossings(2)
            assert watching.metric("tck_sink_waiting") >= 2
            watching.kill()
        broker.start()
        watching.start()
        with rtsp.camera(belt):
            crossings(1)
        # At half the size, the line would lie outside the picture if it did not keep its place there.
        with rtsp.camera(rig.as_a_camera_sends(belt, tmp_path / "small.mp4", "scale=iw/2:ih/2")):
            rig.wait_for(lambda: [event["online"] for event in watching.of_type("camera")][-3:] == [True, False, True])
            crossings(1)
        assert watching.stop() == 0
        rig.wait_for(lambda: all(event in [heard for _, heard in subscriber.events()] for event in watching.events))
        rig.wait_for(lambda: subscriber.said("tck/camera/availability")[-1] == b"offline")
    crossed = {event["id"]: event for _, event in subscriber.events() if event["type"] == "crossed"}.values()
    assert [sum(event["counts"].values()) + event["unknown"] for event in crossed] == list(range(1, len(crossed) + 1))
    assert "Traceback" not in watching.errors()


def test_sigterm_ends_it_well_while_the_camera_is_silent(model, web_server):
    asked = []
    released = threading.Event()
    silent = f"http://{rig.HOST}:{web_server(lambda request: asked.append(request.command) or released.wait(60))}"
    with rig.Watching(model, silent) as watching:
        rig.wait_for(lambda: asked)
        assert watching.stop() == 0
    released.set()
    assert "Traceback" not in watching.errors()


def test_the_broker_tells_of_a_killed_watch(model, files, run, broker):
    watching = rig.Watching(model, f"rtsp://me:s3cret@{rig.HOST}:{rig.free_port()}/a", "--mqtt", broker.address)
    with rig.Subscriber(broker) as subscriber, watching:
        rig.wait_for(subscriber.events)
        assert "cannot be used" in run.fails("watch", model, files / "video.mp4", "--port", watching.port)
        assert rig.fetch(watching.port, "/view", Host="elsewhere.test")[0] == 403
        shown = [rig.fetch(watching.port, path)[1] for path in ("/view", "/health", "/metrics")]
        watching.kill()
        rig.wait_for(lambda: subscriber.said("tck/camera/availability") == [b"online", b"offline"])
    assert "s3cret" not in repr([shown, watching.events, watching.errors(), subscriber.messages])
