"""A camera that speaks RTSP."""

import logging
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

import av
import av.logging

from tck.base.addresses import Address
from tck.errors import TckError, first_line
from tck.media.certificates import tls_options
from tck.media.feed import LONGEST_SILENCE, Feed, RefusedLogin
from tck.media.packets import PROMPT, whole_frames
from tck.media.video import ANY_TAGS, Frame

OPEN_SECONDS = 10.0
STALL_SECONDS = 3.0  # of silence, after which a connection that is still open is taken for dead
BRISK = 10  # pictures a `STALL_SECONDS`, from which a camera is owed no more patience than that

OPTIONS = {
    # So that a reply cannot be a playlist that opens something else.
    "format_whitelist": "rtsp",
    "protocol_whitelist": "rtsp,rtsps,tcp,tls,rtp,udp",
    "allowed_media_types": "video",
    "reorder_queue_size": "64",  # without a queue, FFmpeg does not look for missing packets over TCP
    "probesize": "32",
}
# By what the user's address starts with: what FFmpeg calls that, and how it is carried.
SCHEMES = {
    "rtsp": ("rtsp", {"rtsp_flags": "prefer_tcp"}),
    "rtsps": ("rtsps", {"rtsp_transport": "tcp"}),
    "rtsp+udp": ("rtsp", {"rtsp_transport": "udp"}),
}


class RtspCamera(Feed):
    def __init__(self, address: Address) -> None:
        self._address = address
        self.name = str(address)
        self._is_slow = False  # whether it may send only a frame every few seconds
        self._was_brisk = False

    def connection(self) -> Generator[Frame, None, None]:
        # FFmpeg's errors hold the whole address, so ours are raised outside the handler, with no link to them.
        cause = "cannot be opened ({}). Check its address."
        pictures = 0
        was_slow = self._is_slow
        try:
            with tls_options(self._address, OPEN_SECONDS) as tls, _warnings() as said, self._opened(tls) as container:
                cause = "stopped sending pictures ({})."
                for frame in whole_frames(container, partial(_tells_of_loss, said)):
                    pictures += 1
                    self._was_brisk |= pictures >= BRISK * max(frame.time / STALL_SECONDS, 1)
                    self._is_slow &= not self._was_brisk
                    yield frame
            error: TckError | None = TckError(cause.format("no more came"))
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError) as refusal:
            error = RefusedLogin(first_line(refusal), self._address)
        except av.ExitError:
            self._is_slow = not self._was_brisk
            is_worth_waiting_for = pictures and self._is_slow and not was_slow
            error = None if is_worth_waiting_for else TckError(cause.format("timed out"))
        except (av.FFmpegError, OSError) as fault:
            error = TckError(cause.format(first_line(fault)))
        if error:
            raise error

    def _opened(self, tls: dict[str, str]) -> av.container.InputContainer:
        scheme, transport = SCHEMES[self._address.scheme]
        if tls and self._address.is_local():  # FFmpeg's TLS follows http_proxy, and only the environment can stop it
            hosts = [*filter(None, os.environ.get("no_proxy", "").split(",")), self._address.host]
            os.environ["no_proxy"] = ",".join(dict.fromkeys(hosts))
        url = self._address.revealed()._replace(scheme=scheme, fragment="").geturl()
        timeout = (LONGEST_SILENCE, LONGEST_SILENCE) if self._is_slow else (OPEN_SECONDS, STALL_SECONDS)
        return av.open(url, "r", options=OPTIONS | transport | PROMPT | tls, timeout=timeout, **ANY_TAGS)


@contextmanager
def _warnings() -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's, in this thread. They are its only word of a lost packet."""
    if (av.logging.get_level() or 0) < av.logging.WARNING:
        logging.getLogger("libav").propagate = False  # nobody asked for them, and they may quote a password
        av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    with av.logging.Capture(local=True) as said:
        yield said


def _tells_of_loss(said: list[tuple[int, str, str]]) -> bool:
    is_lost = any("RTP: missed" in text for _, _, text in said)
    said.clear()
    return is_lost
