"""Cameras that speak HTTP, as they really do."""

import hashlib
import io
import threading
import time
from contextlib import closing, suppress
from itertools import islice
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import tck
from tck.media.inputs import source_of
from tck.media.jpegs import jpegs_in
from tck.media.source import Outage
from tck.media.video import Frame
from tools import rig


def picture(level, kind="JPEG", **options):
    Image.new("RGB", (64, 48), (level,) * 3).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def begin(request, kind, status=200, **headers):
    request.send_response(status)
    for name, value in {"Content-Type": kind, **headers}.items():
        request.send_header(name.replace("_", "-"), value)
    request.end_headers()


def levels(address, count):
    with closing(source_of(address).frames()) as frames:
        return [round(frame.pixels().mean() / 10) * 10 for frame in islice(frames, count)]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 900))
def test_jpegs_are_found_however_they_are_cut_up_and_whatever_is_between(size):
    with_thumbnail = picture(20, exif=b"Exif\0\0" + picture(99))
    whole = [picture(10), with_thumbnail, picture(30, progressive=True)]
    sent = b"--edge\r\n\r\n".join([b"", whole[0], picture(50)[:-20], *whole[1:]])
    assert list(jpegs_in(sent[at : at + size] for at in range(0, len(sent), size))) == whole


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_snapshot_is_asked_for_again_and_again_with_its_password(web_server, kind):
    shown = iter(range(10, 250, 10))

    def answer(request):
        if request.headers["Authorization"] != "Basic bWU6czNjcmV0":
            return begin(request, "text/plain", 401, WWW_Authenticate='Basic realm="camera"')
        begin(request, f"image/{kind.lower()}")
        request.wfile.write(picture(next(shown), kind))

    assert levels(f"http://me:s3cret@{rig.HOST}:{web_server(answer)}/now", 3) == [10, 20, 30]


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_a_digest_login_opens_a_stream_whose_boundary_comes_last(web_server, algorithm):
    def digest(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def answer(request):
        said = parse_keqv_list(parse_http_list((request.headers["Authorization"] or "")[7:]))
        middle = ["once", said.get("nc", ""), said.get("cnonce", ""), "auth"]
        if said.get("response") != digest(digest("me", "camera", "s3cret"), *middle, digest("GET", "/video")):
            challenge = f'Digest realm="camera", nonce="once", qop="auth", algorithm={algorithm}'
            return begin(request, "text/plain", 401, WWW_Authenticate=challenge)
        begin(request, "multipart/x-mixed-replace;boundary=edge")
        request.wfile.write(b"Content-Type: image/jpeg\r\n\r\n%b\r\n--edge\r\n" % picture(70) * 3)

    assert levels(f"http://me:s3cret@{rig.HOST}:{web_server(answer)}/video", 1) == [70]


def arrivals_for(seconds, address):
    threading.Timer(seconds, (stop := threading.Event()).set).start()
    return list(source_of(address).watched(None, Frame.pixels, stop))


def test_a_camera_that_sends_only_what_has_changed_stays_online_and_its_picture_stands(web_server, monkeypatch):
    def answer(request):
        begin(request, "multipart/x-mixed-replace;boundary=edge")
        request.wfile.write(b"--edge\r\nContent-Type: image/jpeg\r\n\r\n" + picture(70))
        time.sleep(2)

    monkeypatch.setattr("tck.media.http.SILENCE", 1.5)
    arrivals = arrivals_for(3.5, f"http://{rig.HOST}:{web_server(answer)}")
    assert not [each for each in arrivals if isinstance(each, Outage)]
    assert {each.shot for each in arrivals} == {0}
    assert arrivals[-1].time > 2


def test_a_refused_password_is_named_and_not_tried_again_soon(web_server):
    tries = []

    def answer(request):
        tries.extend(filter(None, [request.headers["Authorization"]]))
        begin(request, "text/plain", 401, WWW_Authenticate='Basic realm="camera"')

    port = web_server(answer)
    (outage,) = arrivals_for(1.5, f"http://me:s3cret@{rig.HOST}:{port}")
    assert (len(tries), "refuses the user or the password" in outage.cause) == (1, True)
    with pytest.raises(tck.TckError, match="wants a user and a password"):
        levels(f"http://{rig.HOST}:{port}", 1)


def test_a_local_camera_is_not_sent_through_the_proxy(web_server, monkeypatch):
    def answer(request):
        begin(request, "image/jpeg")
        request.wfile.write(picture(70))

    proxied = []
    monkeypatch.setenv("http_proxy", f"http://{rig.HOST}:{web_server(lambda request: proxied.append(request.path))}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (levels(f"http://localhost:{web_server(answer)}", 1), proxied) == ([70], [])


@pytest.mark.parametrize("container", ["flv", "mpegts"])
def test_a_stream_in_a_container_is_watched(web_server, files, ffmpeg, tmp_path, container):
    ffmpeg("-i", files / "video.mp4", "-c:v", "libx264", "-bf", 0, "-f", container, stream := tmp_path / "stream")

    def answer(request):
        begin(request, "application/octet-stream")
        with suppress(OSError):
            request.wfile.write(stream.read_bytes())

    with closing(source_of(f"http://{rig.HOST}:{web_server(answer)}").frames()) as frames:
        assert np.shape(next(frames).pixels()) == (96, 96, 3)


def test_a_busy_cameras_bad_snapshot_is_passed_over(web_server):
    replies = iter([(200, picture(10)), (503, b""), (200, picture(20)[:90]), (200, picture(30))])

    def answer(request):
        status, content = next(replies, (200, picture(30)))
        begin(request, "image/jpeg", status)
        request.wfile.write(content)

    arrivals = arrivals_for(2.2, f"http://{rig.HOST}:{web_server(answer)}")
    assert not [each for each in arrivals if isinstance(each, Outage)]
    assert {round(each.picture.mean()) for each in arrivals} == {10, 30}
