"""The outbox, and delivery to a real broker and a real web server."""

import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from paho.mqtt.publish import single

from tck.errors import TckError
from tck.live.events import Event, Happening
from tck.live.outbox import Outbox
from tck.live.settings import CameraSettings, MqttSettings, WebhookSettings
from tck.live.sinks.mqtt import Mqtt
from tck.live.sinks.sink import Courier
from tck.live.sinks.webhook import Webhook
from tck.live.state import State
from tools import rig

HOSTILE = "{{ 1 }}/#+"
CAMERA = CameraSettings(
    name="bench",
    source=0,
    line=[{"name": "exit", "points": [[0, 0], [0, 9]]}],
    zone=[{"name": "tray", "points": [[0, 0], [9, 0], [9, 9]], "expect": {"nut": 1}}],
)


def crossed(number, picture=None):
    details = {"line": "exit", "label": HOSTILE, "counts": {HOSTILE: number, "nut": 1}}
    return Event.of(Happening("crossed", details), "bench", 0, picture)


@contextmanager
def opened_outbox(file, sinks, limit):
    with closing(State(file)) as state:
        yield Outbox(state, sinks, limit)


@contextmanager
def delivering(sink, state=None):
    with opened_outbox(state, [sink.kind], 100) as outbox:
        courier = Courier(sink, outbox)
        sink.describe([HOSTILE, "nut"], "find")
        courier.start()
        try:
            yield courier
        finally:
            courier.finish(time.monotonic())


def drained(outbox, sink):
    events = []
    while event := outbox.oldest(sink, 0):
        events.append(event)
        outbox.done(sink, event)
    return events


def test_events_wait_across_a_restart_for_each_sink_up_to_the_limit(tmp_path):
    events = [crossed(number, b"jpeg") for number in range(5)]
    with opened_outbox(tmp_path / "state", ["a", "b"], 3) as outbox:
        for event in events:
            outbox.add(event, remember_totals=True)
        outbox.done("a", outbox.oldest("a", 0))
        assert outbox.dropped == {"a": 2, "b": 2}
        with pytest.raises(TckError, match="another tck watch"), opened_outbox(tmp_path / "state", [], 3):
            pass
    with opened_outbox(tmp_path / "state", ["a", "b"], 3) as outbox:
        assert (drained(outbox, "a"), drained(outbox, "b")) == (events[3:], events[2:])
        assert outbox.totals("bench") == {"exit": events[-1].record}


def test_events_raised_on_a_full_disk_go_on_and_are_saved_once_there_is_room(tmp_path, caplog):
    events = [crossed(number, bytes(50_000)) for number in range(3)]
    with opened_outbox(tmp_path / "state", ["a"], 9) as outbox:
        database = outbox.state._database
        assert database.execute("pragma synchronous").fetchone() == (2,)  # full: each commit waits for the disk
        database.execute("pragma max_page_count = 1")  # SQLite then fails as it does on a full disk
        for event in events:
            outbox.add(event, remember_totals=True)
        assert outbox.oldest("a", 0) == events[0]
        outbox.done("a", outbox.oldest("a", 0))
        outbox.tend()
        assert "disk is full" in outbox.state.fault
        database.execute("pragma max_page_count = 1000000")
        outbox.tend()
        assert outbox.state.fault is None
        shutil.copy(tmp_path / "state", tmp_path / "as-a-kill-leaves-it")
    with opened_outbox(tmp_path / "as-a-kill-leaves-it", ["a"], 9) as outbox:
        assert drained(outbox, "a") == events[1:]
        assert outbox.totals("bench") == {"exit": events[-1].record}


def test_a_state_that_cannot_be_made_yet_is_made_later_and_a_damaged_one_is_left_alone(tmp_path):
    (tmp_path / "folder").touch()
    with opened_outbox(tmp_path / "folder/state", ["a"], 9) as outbox:
        outbox.add(event := crossed(1), remember_totals=True)
        assert "cannot be saved" in outbox.state.fault
        (tmp_path / "folder").unlink()
        outbox.tend()
    with opened_outbox(tmp_path / "folder/state", ["a"], 9) as outbox:
        assert drained(outbox, "a") == [event]
    (tmp_path / "notes").write_text("no database " * 100)
    with pytest.raises(TckError, match="is damaged"), opened_outbox(tmp_path / "notes", [], 9):
        pass
    assert (tmp_path / "notes").read_text() == "no database " * 100


def test_a_webhook_is_tried_until_it_takes_each_event_in_order(web_server, caplog, run, tmp_path):
    replies = ["slow", 503, 307, 200, 400, 204, 200]
    heard = []

    def answer(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        heard.append((request.path, request.headers["Authorization"], json.loads(body)))
        if (reply := replies.pop(0)) == "slow":
            return time.sleep(1.5)
        request.send_response(reply)
        request.send_header("Location", "/elsewhere")
        request.end_headers()

    url = f"http://me:s3cret@{rig.HOST}:{web_server(answer)}/s3cret?é=1"
    events = [crossed(number) for number in range(3)]
    with delivering(Webhook(WebhookSettings(url=url, timeout=1)), state := tmp_path / "state") as courier:
        for event in events:
            courier.outbox.add(event, False)
        rig.wait_for(lambda: not courier.waiting)
    with delivering(Webhook(WebhookSettings(url=url)), state) as courier:
        courier.outbox.tend()
        assert (courier.waiting, courier.outbox.refused("webhook")) == (0, 1)
        listed = json.loads(run("refused", state, "--resend").stdout)
        assert (listed["event"], listed["cause"].endswith("status 400")) == (events[1].record, True)
        courier.outbox.tend()
        rig.wait_for(lambda: not courier.waiting)
    assert (run("refused", state).stdout, courier.outbox.dropped) == ("", {})
    assert heard == [("/s3cret?%C3%A9=1", "Basic bWU6czNjcmV0", events[at].record) for at in (0, 0, 0, 0, 1, 2, 1)]
    assert all(text in caplog.text for text in ("timed out", "status 503", f"set aside; see: tck refused {state}"))
    assert "s3cret" not in caplog.text


def test_home_assistant_finds_each_entity_and_its_state_on_the_broker(broker):
    kit = {"zone": "tray", "counts": {}, "complete": False}
    single("tck/bench/picture/gone", b"jpeg", qos=1, retain=True, hostname=rig.HOST, port=broker.port)
    with delivering(Mqtt(MqttSettings(url=broker.address), [CAMERA], "test")) as courier:
        courier.outbox.add(Event.of(Happening("camera", {"online": True}), "bench", 0), False)
        courier.outbox.add(crossed(7), False)
        courier.outbox.add(Event.of(Happening("zone", kit), "bench", 0, b"jpeg"), False)
        rig.wait_for(lambda: not courier.waiting)
    with rig.Subscriber(broker) as late:  # as after a restart of Home Assistant
        rig.wait_for(lambda: late.said("tck/bench/availability"))
        time.sleep(0.2)
    assert b"jpeg" not in [payload for *_, payload in late.messages]
    entities = [json.loads(payload) for _, topic, payload in late.messages if topic.startswith("homeassistant/")]
    assert {each["name"]: late.said(each.get("state_topic") or each["image_topic"]) for each in entities} == {
        "Camera": [b"ON"],
        "Problem": [b"none"],
        "exit": [b"8"],
        f"exit {HOSTILE}": [b"7"],
        "exit nut": [],
        "tray": [b"0"],
        "tray incomplete": [b"ON"],
        "tray picture": [],
    }
    assert not any(is_available(each, late) for each in entities)
    assert len({each["unique_id"] for each in entities}) == 8


def is_available(entity, subscriber):
    sources = entity.get("availability") or [{"topic": entity["availability_topic"]}]
    return all(subscriber.said(each["topic"])[-1:] == [b"online"] for each in sources)


def shown(subscriber):
    """What Home Assistant shows of each entity that has a state, by its name."""
    last = {topic: payload for _, topic, payload in list(subscriber.messages)}
    entities = [json.loads(payload) for topic, payload in last.items() if topic.endswith("/config") and payload]
    return {
        each["name"]: last.get(each["state_topic"]) if is_available(each, subscriber) else "unavailable"
        for each in entities
        if "state_topic" in each
    }


def told(courier, kind, **details):
    courier.outbox.add(Event.of(Happening(kind, details), "bench", 0), False)


def test_nothing_is_claimed_while_the_camera_cannot_see_nor_what_was_so_before(broker):
    with rig.Subscriber(broker) as home, delivering(Mqtt(MqttSettings(url=broker.address), [CAMERA], "a")) as courier:
        for lost in ({"online": True, "problem": "moved"}, {"online": False}):
            told(courier, "camera", online=True)
            told(courier, "zone", zone="tray", counts={"nut": 1}, complete=True)
            rig.wait_for(lambda: shown(home).get("tray incomplete") == b"OFF")
            told(courier, "camera", **lost)
            rig.wait_for(lambda: shown(home)["tray incomplete"] == shown(home)["exit"] == "unavailable")
            assert shown(home)["Problem"] == lost.get("problem", "none").encode()
        told(courier, "camera", online=True, problem=None)
        rig.wait_for(lambda: shown(home)["exit"] != "unavailable")
        assert shown(home)["tray incomplete"] == "unavailable"


def test_all_is_told_again_to_a_broker_that_has_forgotten_and_to_a_home_assistant_that_starts(mosquitto, tmp_path):
    with (
        rig.Broker(tmp_path, saves=False) as broker,
        delivering(Mqtt(MqttSettings(url=broker.address), [CAMERA], "a")) as courier,
    ):
        told(courier, "camera", online=True)
        told(courier, "zone", zone="tray", counts={"nut": 1}, complete=True)
        rig.wait_for(lambda: not courier.waiting)
        broker.restart()
        with rig.Subscriber(broker) as home:
            rig.wait_for(lambda: shown(home).get("tray") == b"1")
            time.sleep(0.3)
            home.messages.clear()
            single("homeassistant/status", "online", hostname=rig.HOST, port=broker.port)
            rig.wait_for(lambda: shown(home).get("tray") == b"1")


def test_what_has_left_the_settings_is_withdrawn_and_another_watchers_is_not(broker):
    def announced(home):
        last = {topic: text for _, topic, text in list(home.messages) if "/tck_" in topic and topic.endswith("/config")}
        return Counter(json.loads(text)["device"]["name"] for text in last.values() if text)

    def run(identity, cameras, expected):
        with (
            delivering(Mqtt(MqttSettings(url=broker.address), cameras, identity)) as courier,
            rig.Subscriber(broker) as home,
        ):
            told(courier, "zone", zone="tray", counts={}, complete=False)
            rig.wait_for(lambda: announced(home) == expected)
            time.sleep(0.3)  # for any withdrawal too many
            assert announced(home) == expected
            assert home.said("homeassistant/sensor/lamp/config") == [b"not even JSON"]

    def named(name, **changes):
        return CAMERA.model_copy(update={"name": name, **changes})

    single("homeassistant/sensor/lamp/config", "not even JSON", retain=True, hostname=rig.HOST, port=broker.port)
    run("ours", [CAMERA, named("रसोई")], {"bench": 8, "रसोई": 8})
    run("theirs", [named("shed")], {"bench": 8, "रसोई": 8, "shed": 8})
    run("ours", [named("bench", zone=())], {"bench": 5, "shed": 8})
    with rig.Subscriber(broker) as late:  # which hears only what the broker has kept
        rig.wait_for(lambda: announced(late).total() >= 13)
        time.sleep(0.3)
    assert announced(late) == {"bench": 5, "shed": 8}


def test_tls_and_a_password_are_both_checked(mosquitto, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    certificate, key, passwords = (tmp_path / name for name in ("ca.pem", "key.pem", "passwords"))
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:{rig.HOST}"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "me", "s3cret/"], check=True)
    port = rig.free_port()
    lines = [f"listener {port} {rig.HOST}", f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"]

    def fault(password, ca):
        settings = MqttSettings(url=f"mqtts://me:{password}@{rig.HOST}:{port}", ca=ca)
        with delivering(Mqtt(settings, [CAMERA], "test")) as courier:
            courier.outbox.add(crossed(1), False)
            rig.wait_for(lambda: "(" in (courier.fault or "") or not courier.waiting)
            return courier.fault

    with rig.Broker(tmp_path, lines) as broker, rig.Subscriber(broker) as subscriber:
        assert "certificate verify failed" in fault("s3cret%2F", None)
        assert "Not authorized" in fault("wrong", certificate)
        assert fault("s3cret%2F", certificate) is None
        assert len(rig.wait_for(subscriber.events)) == 1


def test_a_denied_topic_waits_holds_up_no_other_and_arrives_once_allowed(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr("tck.live.sinks.sink.LONGEST_PAUSE", 0.2)
    (rules := tmp_path / "acl").write_text("topic readwrite #\ntopic deny tck/bench/crossed\n")
    events = [crossed(1), Event.of(Happening("camera", {"online": True}), "bench", 0), crossed(2)]
    with (
        rig.Broker(tmp_path, [f"acl_file {rules}"]) as broker,
        rig.Subscriber(broker) as subscriber,
        delivering(Mqtt(MqttSettings(url=broker.address), [CAMERA], "test")) as courier,
    ):
        for event in events:
            courier.outbox.add(event, False)
        rig.wait_for(lambda: courier.waiting == 2)
        assert "denies the topic tck/bench/crossed (Not authorized)" in courier.fault
        rules.write_text("topic readwrite #\n")
        broker.process.send_signal(signal.SIGHUP)
        rig.wait_for(lambda: len(subscriber.events()) == 3 and not courier.fault)
    assert [heard for _, heard in subscriber.events()] == [events[at].record for at in (1, 0, 2)]


@pytest.mark.parametrize("refusal", [b"\x20\2\0\1", b""])
def test_a_broker_without_mqtt_5_is_spoken_to_in_3_1_1(broker, refusal):
    class OldBroker(BaseRequestHandler):
        """Refuses version 5 as the standard says or by hanging up, and joins any other client to the real broker."""

        def handle(self):
            if b"MQTT\5" in self.request.recv(64, socket.MSG_PEEK):
                self.request.recv(4096)
                return self.request.sendall(refusal)
            with socket.create_connection((rig.HOST, broker.port)) as far:
                rig.join(self.request, far)

    with ThreadingTCPServer((rig.HOST, 0), OldBroker) as old, rig.Subscriber(broker) as subscriber:
        old.daemon_threads = True
        threading.Thread(target=old.serve_forever, args=(0.02,), daemon=True).start()
        with delivering(Mqtt(MqttSettings(url=f"mqtt://{rig.HOST}:{old.server_address[1]}"), [CAMERA], "t")) as courier:
            courier.outbox.add(event := crossed(1), False)
            assert rig.wait_for(subscriber.events)[0][1] == event.record
        old.shutdown()
