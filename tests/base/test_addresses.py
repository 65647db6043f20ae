"""An address shows no secret, wherever the secret is and wherever the address is typed."""

from pathlib import Path

import pytest

import tck
from tck.base.addresses import Address, shown
from tck.cli import main

NAMING = Path(__file__).parents[1] / "released/format-3/naming"
WHOLE = [
    "rtsp://me:s3cret@127.0.0.1:1/a",
    "http://127.0.0.1:1/a?u=me&p=s3cret",
    "rtsps://127.0.0.1:1/s3cret",
    "rtsp://s3cret@127.0.0.1:1",
    "rtsp://127.0.0.1:1/user=me_password=s3cret_channel=1",
]
BROKEN = [
    "me:s3cret@127.0.0.1/a",
    "u:s3cret@127.0.0.1",
    "127.0.0.1/a?p=s3cret",
    "rtsp://me:s3cret",
    "rtsp://me:1/s3cret @a",
]


@pytest.mark.parametrize("text", WHOLE)
def test_however_it_is_printed_it_shows_only_where_it_leads(text):
    address = Address.parse(text, ("rtsp", "rtsps", "http"))
    assert {str(address), repr(address), f"{address}"} == {shown(text)}
    assert shown(text).removesuffix("/...") == f"{address.scheme}://127.0.0.1:1"
    assert address.revealed().geturl() == text


@pytest.mark.parametrize(
    "path", ["photos/a@2x.png", "C:\\photos\\a@2x.png", "C:/photos/a.png", "why?.png", "12:30.mp4"]
)
def test_a_path_is_shown_whole(path):
    assert shown(path) == path


@pytest.mark.parametrize("text", WHOLE + BROKEN)
def test_no_command_echoes_one_or_names_a_file_for_it(text, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photos = NAMING.parents[1] / "format-2/pictures"
    lines = [[name, text, *[NAMING] * extra] for name in main.commands.keys() - {"studio"} for extra in (0, 1)]
    lines += [[name, NAMING, text] for name in ("predict", "evaluate", "add", "calibrate", "improve", "remove")]
    lines += [[text], ["predict", NAMING, photos, "--fps", text], ["train", photos, "--config", text, "-o", "m"]]
    lines += [["watch", NAMING, f"--config={text}"], ["train", "--video", text, "-o", "m"]]
    if text in BROKEN:
        lines += [["watch", NAMING, text], *(["watch", NAMING, photos, flag, text] for flag in ("--mqtt", "--webhook"))]
    lines += [["export", NAMING, "-o", text], ["watch", NAMING, photos, "--keep", text], ["studio", text]]
    for line in lines:
        result = run.raw(*line)
        assert result.exit_code, line
        assert "s3cret" not in result.output, line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", WHOLE + BROKEN)
def test_no_function_raises_one(text):
    for call in (tck.load, tck.info, tck.Config.load, lambda given: tck.watch(NAMING, config=given)):
        with pytest.raises(tck.TckError) as refusal:
            call(text)
        assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "pattern",
    [
        "rtsp://me:{password}@cam/{stream}",
        "http://cam/video?u=me&p={password}&channel={stream}",
        "http://cam/video?src=s{stream}&loginpas={password}",
        "http://cam/{stream}?pass_code={password}&password1={password}",
        "rtsp://cam/user=me&password={password}&channel={stream}",
        "rtsp://cam/user=me_password={password}_channel={stream}_stream=0.sdp",
        "rtsps://cam/{stream}#sha256={password}",
    ],
)
def test_a_stream_is_the_same_under_another_password_and_differs_from_its_neighbour(pattern):
    first, again, other = (
        Address.parse(pattern.format(password=password, stream=stream), ("rtsp", "rtsps", "http")).without_login()
        for password, stream in (("old", 1), ("new_1", 1), ("old", 2))
    )
    assert first == again != other
