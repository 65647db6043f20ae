"""A camera on the network: RTSP, or MJPEG over HTTP."""

import math
import time
from collections.abc import Generator, Iterator
from contextlib import suppress

import av
from av.video.reformatter import VideoReformatter

from tck.base.addresses import Address
from tck.errors import TckError, first_line
from tck.media.certificates import tls_options
from tck.media.feed import Feed
from tck.media.video import ANY_TAGS, MAX_FRAME_PIXELS, Frame, displayed_shape

OPEN_SECONDS = 10.0
STALL_SECONDS = 3.0  # of silence, after which a connection that is still open is taken for dead
KEY_FRAME_SECONDS = 30.0  # the longest wait for a picture while data keeps coming

# Each kind names its formats and protocols, so that a reply cannot be a playlist that opens something else.
_RTSP = {
    "format_whitelist": "rtsp",
    "protocol_whitelist": "rtsp,rtsps,tcp,tls,rtp,udp",
    "allowed_media_types": "video",
    "rtsp_transport": "tcp",
}
_MJPEG = {
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe",
    "protocol_whitelist": "http,https,tcp,tls",
    "max_redirects": "0",
    "use_wallclock_as_timestamps": "1",  # it has no stamps, and FFmpeg would make up 25 a second
}
# By what the user's address starts with: what FFmpeg calls that, and its options.
SCHEMES = {
    "rtsp": ("rtsp", _RTSP),
    "rtsps": ("rtsps", _RTSP),
    "rtsp+udp": ("rtsp", _RTSP | {"rtsp_transport": "udp"}),
    "http": ("http", _MJPEG),
    "https": ("https", _MJPEG),
}
# Left alone, FFmpeg studies a stream for seconds before it gives the first frame.
_PROMPT = {"analyzeduration": "100000", "fpsprobesize": "0", "max_pixels": str(MAX_FRAME_PIXELS)}


class Stream(Feed):
    def __init__(self, address: Address) -> None:
        self._address = address
        self.name = str(address)

    def connection(self) -> Generator[Frame, None, None]:
        # FFmpeg's errors hold the whole address, so ours are raised outside the handler, with no link to them.
        cause = "cannot be opened ({}). Check its address and password, and that it sends RTSP or MJPEG."
        pictures = 0
        try:
            with tls_options(self._address, OPEN_SECONDS) as tls, self._opened(tls) as container:
                cause = "stopped sending pictures ({})."
                for frame in _frames(container):
                    pictures += 1
                    if pictures > 1:  # only a second shows that it is a stream; a snapshot would come and go for ever
                        yield frame
            detail = "no more came"
        except av.ExitError:
            detail = "timed out"
        except (av.FFmpegError, OSError) as error:
            detail = first_line(error)
        if pictures == 1:
            raise TckError("sends only one picture. Give the address of the camera's stream, not of a snapshot.")
        raise TckError(cause.format(detail))

    def _opened(self, tls: dict[str, str]) -> av.container.InputContainer:
        scheme, options = SCHEMES[self._address.scheme]
        url = self._address.revealed()._replace(scheme=scheme, fragment="").geturl()
        return av.open(url, "r", options=options | _PROMPT | tls, timeout=(OPEN_SECONDS, STALL_SECONDS), **ANY_TAGS)


def _frames(container: av.container.InputContainer) -> Iterator[Frame]:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise TckError("has no video that can be decoded. Set the camera to H.264, H.265 or MJPEG.")
    stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    stream.codec_context.thread_count = 1  # each further thread would hold a frame back
    converter = VideoReformatter()
    count = 0
    whole = False  # frames before the first key frame would be mostly grey
    last_picture = time.monotonic()
    for packet in container.demux(stream):
        arrived = time.time()
        whole |= packet.is_keyframe
        frames = []
        with suppress(av.FFmpegError):  # later packets may still decode
            frames = stream.codec_context.decode(packet) if whole else []
        for frame in frames:
            stamp = math.nan if frame.pts is None else float(frame.pts * (stream.time_base or 0))
            yield Frame(count, stamp, displayed_shape(frame, stream), frame, converter, arrived=arrived)
            count += 1
            last_picture = time.monotonic()
        if time.monotonic() - last_picture > KEY_FRAME_SECONDS:
            return
