"""Network cameras: mediamtx fed by ffmpeg for RTSP, and ffmpeg's own server for MJPEG."""

import re
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing, suppress
from itertools import count, islice

import cv2
import numpy as np
import pytest

import tck
from tck.media.inputs import source_of
from tck.media.source import Outage, Sample
from tck.media.video import Frame
from tools import rig


def online(source):
    """Its arrivals, from the first frame on."""
    arrivals = source_of(source).watched(None, Frame.pixels, stop := threading.Event())
    timer = threading.Timer(rig.PATIENCE, stop.set)
    timer.daemon = True
    timer.start()
    next_of(Sample, arrivals)
    return closing(arrivals)


def next_of(kind, arrivals):
    return next(arrival for arrival in arrivals if isinstance(arrival, kind))


@pytest.fixture
def clip(files, ffmpeg, tmp_path):
    return rig.as_a_camera_sends(files / "video.mp4", tmp_path / "clip.mp4")


def test_a_stream_is_taken_up_again_after_it_ends_stalls_or_changes_size(rtsp, clip, tmp_path):
    larger = rig.as_a_camera_sends(clip, tmp_path / "larger.mp4", "scale=160:120")
    with rtsp.camera(clip) as camera, online(rtsp.address()) as arrivals:
        first = next(each for each in arrivals if each.time > 1.5)  # by when it is known to be no slow camera
        camera.process.send_signal(signal.SIGSTOP)
        assert "timed out" in next_of(Outage, arrivals).cause
        camera.process.send_signal(signal.SIGCONT)
        second = next_of(Sample, arrivals)
        camera.kill()
        rtsp.kill()
        next_of(Outage, arrivals)
        rtsp.start()
        with rtsp.camera(larger):
            third = next_of(Sample, arrivals)
    assert first.shot < second.shot < third.shot
    assert first.time + 3 < second.time < third.time
    assert (first.shape, third.shape) == ((96, 96), (120, 160))


@pytest.mark.parametrize("scheme", ["rtsp", "rtsp+udp"])
def test_a_slow_reader_gets_the_newest_frame(rtsp, clip, scheme):
    with rtsp.camera(clip), online(rtsp.address().replace("rtsp", scheme)) as arrivals:
        before = next(arrivals)
        time.sleep(1.5)
        assert next(arrivals).time - before.time > 1


def test_mjpeg_is_answered_as_it_comes(model, files, names, ffmpeg):
    address = f"http://{rig.HOST}:{rig.free_port()}/video"
    command = ["ffmpeg", "-re", "-i", files / "video.mp4", "-q:v", 2, "-f", "mpjpeg", "-listen", 1, address]
    recogniser = tck.load(model)

    def answers():
        try:
            return list(islice(recogniser.stream(address), 13))
        except tck.TckError:  # ffmpeg serves one client, so nothing else may ask whether it is ready
            return None

    with rig.Running(command):
        found = rig.wait_for(answers)
    assert {answer.ranking[0][0] for answer in found} == {names[1]}
    assert found[-1].time > 0.7  # by the clock, and not at the 25 frames a second that FFmpeg would assume


def relayed(server, handle):
    """A port at which a function stands between the viewer and the server, and may change what the server sends."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((rig.HOST, server.port)) as upstream, suppress(OSError):
                replies = upstream.makefile("rb")
                threading.Thread(target=pass_on, args=(self.request, upstream), daemon=True).start()
                while first := replies.read(1):
                    if first == b"$":
                        head = replies.read(3)
                        packet = first + head + replies.read(int.from_bytes(head[1:]))
                        self.request.sendall(handle(packet))
                    else:
                        head = first + b"".join(iter(replies.readline, b"\r\n")) + b"\r\n"
                        length = re.search(rb"Content-Length: (\d+)", head)
                        self.request.sendall(head + replies.read(int(length[1]) if length else 0))

    def pass_on(viewer, upstream):
        with suppress(OSError):
            while data := viewer.recv(4096):
                upstream.sendall(data)

    relay = socketserver.ThreadingTCPServer((rig.HOST, 0), Relay)
    relay.daemon_threads = True
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    return relay


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_no_frame_is_given_that_a_lost_packet_has_damaged(rtsp, ffmpeg, tmp_path, codec):
    # Each frame is grainy, so that it takes many packets, and of one even grey that tells whether it is whole.
    grainy = "color=gray:160x120:10:4,geq='64+128*mod(N,2)':128:128,noise=alls=30:allf=t"
    coding = ("-c:v", codec, "-preset", "ultrafast", "-tune", "zerolatency", "-crf", 12, "-g", 4, "-pix_fmt", "yuv420p")
    ffmpeg(
        "-f", "lavfi", "-i", grainy, *coding, "-x265-params", "open-gop=0:log-level=none", clip := tmp_path / "a.mp4"
    )
    packets = count()
    with (
        rtsp.camera(clip),
        online(rtsp.address()),
        relayed(rtsp, lambda each: each * (next(packets) % 97 != 96)) as relay,
    ):
        with closing(source_of(f"rtsp://{rig.HOST}:{relay.server_address[1]}/cam").frames()) as frames:
            cells = [cv2.resize(frame.pixels(), (4, 4), interpolation=cv2.INTER_AREA) for frame in islice(frames, 25)]
        relay.shutdown()
    assert next(packets) > 3 * 97
    assert max(map(np.ptp, cells)) < 12


def test_a_camera_that_offers_only_udp_is_watched_at_its_usual_address(mediamtx, clip, tmp_path):
    with rig.RtspServer(tmp_path, transport="udp") as server, server.camera(clip), online(server.address()) as arrivals:
        assert next(arrivals).shape == (96, 96)


def test_a_raw_file_is_video_whatever_its_suffix_and_is_timed_by_its_own_rate(model, files, ffmpeg, tmp_path):
    ffmpeg("-i", files / "video.mp4", "-r", 5, "-frames:v", 6, "-f", "h264", recording := tmp_path / "channel1.rec")
    assert [each["time"] for each in tck.predict(model, recording)] == [0, 0.2, 0.4, 0.6, 0.8, 1]


def test_a_password_opens_the_camera_and_is_shown_nowhere(mediamtx, model, clip, run, tmp_path):
    with rig.RtspServer(tmp_path, password="s3cret@#") as server, server.camera(clip):
        address = server.address(credentials="viewer:s3cret@%23@")
        with online(address):
            process = run.process("predict", model, f"{address}?token=s3cret", "--json")
            line = process.stdout.readline()
            process.kill()
            assert f'"path": "{server.address("...")}"' in line
            assert "s3cret" not in line + "".join(process.communicate())
        with pytest.raises(tck.TckError, match="refuses the user or the password") as refusal:
            next(tck.load(model).stream(server.address(credentials="viewer:s3cret@")))
    assert "s3cret" not in "".join(traceback.format_exception(refusal.value, limit=0))


@pytest.mark.parametrize(
    "address",
    [
        "rtps://me:s3cret@127.0.0.1:{port}/a",
        "rtsp:/me:s3cret@127.0.0.1:{port}/a",
        "rtsp://127.0.0.1:s3cret/x@127.0.0.1:{port}/a",
        "rtsp://127.0.0.1:{port}#s3cret@127.0.0.1:{port}/a",
        "rtsp://me:s3cret [@127.0.0.1:{port}/a",
        "rtsp://127.0.0.1:{port}/user=me&password=s3cret",
        "http://127.0.0.1:{port}/video?pwd=s3cret",
        "http://127.0.0.1:{port}/video?pwd=Admin@s3cret",
        "rtsp://127.0.0.1:{port}/user=me&password=a@s3cret",
    ],
)
def test_a_wrong_address_gets_one_line_without_its_password(model, run, address):
    result = run.raw("predict", model, address.format(port=rig.free_port()))
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert "s3cret" not in result.stderr


def test_a_function_that_returns_a_list_opens_no_address(model, files, web_server):
    asked = []
    address = f"http://{rig.HOST}:{web_server(lambda request: asked.append(request.path))}/a.jpg"
    refusals = []
    assert len(tck.predict(model, [address, files / "photos/plain"], on_error=refusals.append)) == 1
    assert (len(refusals), asked) == (1, [])


@pytest.mark.parametrize("path", ["/moved", "/list.m3u8", "/session.sdp"])
def test_only_the_address_that_was_typed_is_opened(web_server, path):
    asked = []
    elsewhere = f"http://{rig.HOST}:{web_server(lambda request: asked.append(request.path))}/a.ts"
    bodies = {
        "/moved": "",
        "/list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{elsewhere}\n#EXT-X-ENDLIST\n",
        "/session.sdp": f"v=0\nc=IN IP4 {rig.HOST}\nm=video {rig.free_port()} RTP/AVP 96\na=control:{elsewhere}\n",
    }

    def answer(request):
        request.send_response(302 if path == "/moved" else 200)
        request.send_header("Location" if path == "/moved" else "Link", elsewhere)
        request.end_headers()
        request.wfile.write(bodies[path].encode())

    with pytest.raises(tck.TckError, match="cannot be opened"):
        next(source_of(f"http://{rig.HOST}:{web_server(answer)}{path}").frames())
    assert asked == []


LEFT_OPEN = """
import atexit, sys, threading
atexit.register(lambda: print(threading.active_count()))  # the last to run
from tck.media import rtsp
from tck.media.inputs import source_of
rtsp.OPEN_SECONDS = 3.0
stop = threading.Event()
threading.Timer(0.3, stop.set).start()
list(source_of(sys.argv[1]).watched(None, None, stop))
"""


def test_python_does_not_shut_down_under_a_thread_that_waits_for_a_camera():
    with socket.create_server((rig.HOST, 0)) as silent:
        address = f"rtsp://{rig.HOST}:{silent.getsockname()[1]}"
        ended = subprocess.run([sys.executable, "-P", "-c", LEFT_OPEN, address], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "1\n")
