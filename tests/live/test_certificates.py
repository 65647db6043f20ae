"""A camera's TLS certificate is checked, whichever PyAV is installed."""

import re
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from tck.errors import TckError
from tck.media.inputs import source_of
from tools import rig

JPEG = cv2.imencode(".jpg", np.full((48, 64, 3), 90, np.uint8))[1].tobytes()
PART = b"--edge\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(JPEG), JPEG)


@pytest.fixture
def certificate(tmp_path):
    """Makes one as a camera does for itself, in one file with its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")

    def make(name, *options):
        file = tmp_path / f"{name}.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=IPCamera -keyout - -out -"
        file.write_bytes(subprocess.run([*request.split(), *options], check=True, capture_output=True).stdout)
        return file

    return make


@pytest.fixture
def https_camera():
    """Each connection gets the next of its `certificates`, and the last stays."""

    class Camera(BaseHTTPRequestHandler):
        def setup(self):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(server.certificates.pop(0) if server.certificates[1:] else server.certificates[0])
            self.request = context.wrap_socket(self.request, server_side=True)
            super().setup()

        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=edge")
            self.end_headers()
            self.wfile.write(PART * 20)

    with ThreadingHTTPServer((rig.HOST, 0), Camera) as server:
        server.handle_error = lambda *_: None  # a client that does not trust it hangs up
        server.asked = []
        server.address = f"https://{rig.HOST}:{server.server_port}/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def first_frame(address):
    return next(source_of(address).frames())


def pin_in_refusal(address):
    with pytest.raises(TckError, match="certificate that is not trusted") as refusal:
        first_frame(address)
    assert "s3cret" not in str(refusal.value)
    return re.search(r"#sha256=\w{64}$", str(refusal.value))[0]


def test_a_cameras_own_certificate_is_refused_until_it_is_named_and_then_no_other_will_do(https_camera, certificate):
    own, impostor = certificate("own"), certificate("impostor")
    https_camera.certificates = [own]
    pinned = https_camera.address + pin_in_refusal(https_camera.address)
    https_camera.certificates = [impostor]
    with pytest.raises(TckError, match="another certificate"):
        first_frame(pinned)
    https_camera.certificates = [own, own, impostor]  # it steps in only for the connection that has the secret
    with pytest.raises(TckError, match="cannot be opened"):
        first_frame(pinned)
    assert https_camera.asked == []
    https_camera.certificates = [own]
    assert first_frame(pinned).shape == (48, 64)
    assert set(https_camera.asked) == {"/s3cret"}


def test_one_that_the_system_trusts_needs_no_setting_if_it_is_made_out_to_that_host(
    https_camera, certificate, monkeypatch
):
    for host, is_trusted in (("127.0.0.2", False), (rig.HOST, True)):
        https_camera.certificates = [file := certificate(host, "-addext", f"subjectAltName=IP:{host}")]
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert first_frame(https_camera.address) if is_trusted else pin_in_refusal(https_camera.address)


def test_rtsps_is_checked_in_the_same_way(mediamtx, certificate, files, tmp_path):
    clip = rig.as_a_camera_sends(files / "video.mp4", tmp_path / "clip.mp4")
    with rig.RtspServer(tmp_path, certificate=certificate("own")) as server, server.camera(clip, "s3cret"):
        rig.wait_for(lambda: rig.is_listening(server.tls_port))
        address = f"rtsps://{rig.HOST}:{server.tls_port}/s3cret"
        pinned = address + pin_in_refusal(address)

        def frame_once_published():
            with suppress(TckError):
                return first_frame(pinned)

        assert rig.wait_for(frame_once_published, 20).shape == (96, 96)
