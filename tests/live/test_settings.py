"""A wrong setting is named, with its cause, before anything starts."""

import unicodedata

import pytest

from tck.live.settings import CameraSettings
from tck.live.settings_file import load_settings

CAMERA = '[[camera]]\nsource = "rtsp://me:s3cret@127.0.0.1:1/a"\n'
ZONE = f"{CAMERA}[[camera.zone]]\npoints = [[0, 0], [9, 0], [9, 9]]\n"
LINE = "[[camera.line]]\npoints = [[0, 0], [0, 9]]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to watch"),
        ("[[camera", "cannot be read as UTF-8 TOML"),
        ("[camera]\nsource = 0", "double brackets"),
        ("[[camera]]\nname = 'a'", "camera[1].source: is missing"),
        ("[[camera]]\nsorce = 'rtsp://me:s3cret@127.0.0.1:1/a'", "camera[1].sorce: is no setting"),
        ("[[camera]]\nsource = 'gone.mp4'", "gone.mp4: no such file"),
        ("[[camera]]\nsource = ['rtsp://me:s3cret@127.0.0.1:1/a']", "camera[1].source: input should be"),
        ("[[camera]]\nsource = 'ftp://me:s3cret@127.0.0.1:1/a'", "source: ftp://127.0.0.1:1/...: must start with"),
        ("[[camera]]\nsource = '${TCK_UNSET}'", "camera[1].source: the environment has no variable TCK_UNSET"),
        (CAMERA * 2, "two cameras are named 'camera'"),
        (f"{CAMERA}name = '../up'", "camera[1].name: '../up' must be"),
        (f"{CAMERA}name = 'a/#'", "camera[1].name"),
        (f"{CAMERA}fps = 0", "camera[1].fps: input should be greater than 0"),
        (CAMERA + LINE * 2, "camera[1]: two lines are named 'line'"),
        (CAMERA + LINE.replace("9", "0"), "camera[1].line[1]: points must be two different points"),
        (CAMERA + LINE.replace("9", "nan"), "camera[1].line[1].points[2][2]"),
        (f"{CAMERA}[camera.line]\npoints = []", "camera[1].line: must be a list"),
        (ZONE.replace("9, 9", "5, 0"), "camera[1].zone[1]: points must be three or more corners"),
        (ZONE + "expect = { plain = -1 }", "camera[1].zone[1].expect.plain: input should be greater"),
        (ZONE + "expect = { nut = 1 }", "camera[1].zone[1].expect: the model has no class 'nut'. It has"),
        (ZONE + "expect = { plain = 2 }", "names one thing a zone"),
        (CAMERA + LINE, "tck train --find"),
        (f"mqtt = 'me:s3cret@127.0.0.1'\n{CAMERA}", "mqtt.url"),
        (f"mqtt = {{ url = 'mqtt://127.0.0.1:1', ca = 'a.pem' }}\n{CAMERA}", "must start with mqtts://"),
        (f"mqtt = {{ url = 'mqtts://127.0.0.1:1', ca = 'a.pem' }}\n{CAMERA}", "mqtt.ca"),
        (f"webhook = 'mqtt://127.0.0.1:1'\n{CAMERA}", "webhook.url"),
        (f"keep = 'watch.toml'\n{CAMERA}", "is a file"),
        (f"state = '.'\n{CAMERA}", "is a folder"),
        (f"port = 70000\n{CAMERA}", "port: input should be less"),
    ],
)
def test_a_wrong_file_gets_its_key_and_the_cause(model, run, tmp_path, text, message):
    (tmp_path / "watch.toml").write_text(text)
    refusal = run.fails("watch", model, "--config", tmp_path / "watch.toml")
    assert message in refusal
    assert "s3cret" not in refusal


def test_flags_override_the_file_whose_paths_are_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "a/b@c")
    monkeypatch.setenv("BROKER", "mqtt://127.0.0.1:1")
    (file := tmp_path / "watch.toml").write_text(
        "mqtt = { url = '${BROKER}', prefix = 'shop' }\nkeep = 'clips'\n" + ZONE.replace("s3cret", "${PASSWORD}")
    )
    settings = load_settings(file, {})
    assert (settings.camera[0].source.login(), str(settings.mqtt.url)) == (("me", "a/b@c"), "mqtt://127.0.0.1:1")
    assert settings.keep.folder == tmp_path / "clips"
    settings = load_settings(file, {"source": "0", "line": (1, 2, 3, 4), "mqtt": "mqtt://127.0.0.1:2", "fps": 5})
    (camera,) = settings.camera
    assert (camera.source, camera.fps, camera.line[0].points, len(camera.zone)) == (0, 5, ((1, 2), (3, 4)), 1)
    assert (str(settings.mqtt.url), settings.mqtt.prefix) == ("mqtt://127.0.0.1:2", "shop")


@pytest.mark.parametrize("name", ["रसोई", "entre\u0301e", "می\u200cشود", "倉庫・北", "ห้องครัว", "Bob's door (2)"])
def test_a_name_may_be_in_any_script(name):
    assert CameraSettings(name=name, source=0).name == unicodedata.normalize("NFC", name)
