"""A camera that speaks HTTP: a snapshot for each request, MJPEG, or a stream of FLV or MPEG-TS."""

import hashlib
import logging
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import chain
from typing import Any

import av
import requests
from av.video.reformatter import VideoReformatter
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth, HTTPDigestAuth
from urllib3.exceptions import HTTPError, ReadTimeoutError

from tck.base.addresses import Address
from tck.errors import TckError, first_line
from tck.media.certificates import trusted
from tck.media.feed import LONGEST_SILENCE, Feed, RefusedLogin
from tck.media.given import as_rgb
from tck.media.jpegs import MOST_BYTES, START, jpegs_in
from tck.media.packets import PROMPT, STRICT, whole_frames
from tck.media.video import ANY_TAGS, Frame, displayed_shape

SCHEMES = ("http", "https")
CONNECT_SECONDS = 5.0
SILENCE = 5.0  # seconds after which the camera is asked again, since it may send only what has changed
POLL_SECONDS = 0.5  # between snapshots
PATIENCE = 2.0  # seconds after the last whole snapshot, for which bad ones are passed over
CHUNK = 2**16  # bytes
SIGNATURE = 4  # bytes
CONTAINERS = (b"FLV", b"G", b"\0\0\1", b"\0\0\0\1")  # how FLV, MPEG-TS and raw H.264 or H.265 start
# No playlists and no protocols, so that a reply cannot open anything else.
STREAMS = {"format_whitelist": "flv,live_flv,mpegts,h264,hevc", "protocol_whitelist": "none"}

# Its warning of a malformed reply, which cameras often send, quotes the address with any password in its query.
logging.getLogger("urllib3.connection").addFilter(lambda record: "Failed to parse headers" not in str(record.msg))


class PinnedAdapter(HTTPAdapter):
    """Takes only the certificate that has been accepted."""

    def __init__(self, certificate: bytes) -> None:
        self._fingerprint = hashlib.sha256(certificate).hexdigest()
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **options, assert_fingerprint=self._fingerprint)


class Chunks:
    """A file for FFmpeg to read, which waits for no more than has come."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._held = b""

    def read(self, most: int) -> bytes:
        held = self._held or next(self._chunks, b"")
        self._held = held[most:]
        return held[:most]


class HttpCamera(Feed):
    def __init__(self, address: Address) -> None:
        self._address = address
        self.name = str(address)
        parts = address.revealed()
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
        self._silence = SILENCE
        self._is_quiet = False  # whether it fell silent after the last picture

    def connection(self) -> Generator[Frame, None, None]:
        # The libraries' errors quote the address, so ours are raised outside the handler, with no link to them.
        pictures = 0
        was_quiet, self._is_quiet = self._is_quiet, False
        try:
            with self._session() as session:
                for frame in self._frames(session):
                    frame.is_repeat = was_quiet and not pictures  # such a camera starts with its last picture
                    pictures += 1
                    yield frame
            detail = "no more came"
        except (ReadTimeoutError, requests.Timeout):
            if pictures:
                self._is_quiet = True
                return
            self._silence = min(2 * self._silence, LONGEST_SILENCE)
            detail = "timed out"
        except (HTTPError, OSError, av.FFmpegError, ValueError, KeyError) as error:  # the last two, of odd logins
            detail = _cause_of(error)
        if pictures:
            raise TckError(f"stopped sending pictures ({detail}).")
        raise TckError(f"cannot be opened ({detail}). Check that its address is that of a stream or a snapshot.")

    def _session(self) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.headers["Accept-Encoding"] = "identity"
        if self._address.scheme == "https":
            session.mount("https://", PinnedAdapter(trusted(self._address, CONNECT_SECONDS)[0]))
            session.verify = False  # the pin does that
        elif not self._address.is_local():
            session.proxies = requests.utils.get_environ_proxies(self._url)
        if login := self._address.login():
            session.auth = HTTPDigestAuth(*login)
        return session

    def _reply(self, session: requests.Session) -> requests.Response:
        get = partial(
            session.get, self._url, stream=True, allow_redirects=False, timeout=(CONNECT_SECONDS, self._silence)
        )
        reply = get()
        challenge = reply.headers.get("WWW-Authenticate", "").lower()
        wants_basic = reply.status_code == HTTPStatus.UNAUTHORIZED and "digest" not in challenge
        if wants_basic and isinstance(session.auth, HTTPDigestAuth):
            reply.close()
            session.auth = HTTPBasicAuth(*(part.encode() for part in self._address.login() or ()))
            reply = get()
        if reply.status_code == HTTPStatus.OK:
            return reply
        reply.close()
        is_unanswered = "digest" in challenge and session.auth and "Authorization" not in reply.request.headers
        if is_unanswered:
            raise TckError("asks for a kind of digest login that tck lacks. Set it to MD5, SHA-256 or basic.")
        if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise RefusedLogin(f"HTTP {reply.status_code}", self._address)
        raise TckError(f"cannot be opened (HTTP {reply.status_code}). Check its address.")

    def _frames(self, session: requests.Session) -> Iterator[Frame]:
        """A reply that is one whole picture is asked for again and again. A busy camera may then fail now and then."""
        patient_until = 0.0
        while True:
            asked = time.monotonic()
            count = 0
            try:
                with self._reply(session) as reply:
                    for frame in _frames_in(reply):
                        count += 1
                        yield frame
            except TckError as error:
                if isinstance(error, RefusedLogin) or asked > patient_until:
                    raise
            if count == 1:
                patient_until = time.monotonic() + PATIENCE
            elif count or asked > patient_until:
                return
            time.sleep(max(asked + POLL_SECONDS - time.monotonic(), 0))


def _frames_in(reply: requests.Response) -> Iterator[Frame]:
    """By how the reply starts, since cameras say of it what they like."""
    kind = reply.headers.get("Content-Type", "").lower()
    first = reply.raw.read(SIGNATURE, decode_content=True)
    chunks = chain([first], iter(partial(reply.raw.read1, CHUNK, decode_content=True), b""))
    if first.startswith(CONTAINERS) and not kind.startswith("image/"):
        with av.open(Chunks(chunks), "r", options=STREAMS | PROMPT, **ANY_TAGS) as container:
            yield from whole_frames(container)
    elif kind.startswith("image/") and not first.startswith(START):
        pixels = as_rgb(first + reply.raw.read(MOST_BYTES, decode_content=True))
        yield Frame(0, time.monotonic(), pixels.shape[:2], pixels, arrived=time.time())
    else:
        yield from _decoded(jpegs_in(chunks))


def _decoded(jpegs: Iterator[bytes]) -> Iterator[Frame]:
    """They have no stamps, so each is timed as it comes."""
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = dict(STRICT)
    decoder.thread_count = 1
    converter = VideoReformatter()
    for index, jpeg in enumerate(jpegs):
        frames = []
        with suppress(av.FFmpegError):  # the next may be whole
            frames = decoder.decode(av.Packet(jpeg))
        for frame in frames:
            yield Frame(index, time.monotonic(), displayed_shape(frame), frame, converter, arrived=time.time())


def _cause_of(error: BaseException) -> str:
    """The system's own words, from the bottom of the libraries' errors, which alone do not quote the address."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return first_line(error) if getattr(error, "strerror", None) else type(error).__name__
