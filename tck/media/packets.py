"""From a camera's packets to frames that are whole. What follows a loss is passed over until the next key frame."""

import math
import time
from collections.abc import Callable, Iterator

import av
from av.video.reformatter import VideoReformatter

from tck.errors import TckError
from tck.media.video import MAX_FRAME_PIXELS, Frame, displayed_shape

KEY_FRAME_SECONDS = 30.0  # the longest wait for a picture while data keeps coming
# Left alone, FFmpeg studies a stream for seconds before it gives the first frame.
PROMPT = {"analyzeduration": "100000", "fpsprobesize": "0", "max_pixels": str(MAX_FRAME_PIXELS)}
STRICT = {"max_pixels": str(MAX_FRAME_PIXELS), "err_detect": "explode"}  # or a decoder paints over what is missing


def whole_frames(container: av.container.InputContainer, has_lost: Callable[[], bool] = bool) -> Iterator[Frame]:
    """`has_lost` says whether any data went missing since it was last asked, which a decoder may not notice."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise TckError("has no video that can be decoded. Set the camera to H.264, H.265 or MJPEG.")
    stream.codec_context.options = dict(STRICT)
    stream.codec_context.thread_count = 1  # each further thread would hold a frame back
    converter = VideoReformatter()
    count = 0
    is_whole = was_lost = False
    last_picture = time.monotonic()
    for packet in container.demux(stream):
        arrived = time.time()
        is_lost = has_lost() or packet.is_corrupt
        # A loss is noticed while the packet before the damaged one is still being read.
        is_whole = (is_whole or packet.is_keyframe) and not is_lost and not was_lost
        was_lost = is_lost
        try:
            frames = stream.codec_context.decode(packet) if is_whole else []
        except av.FFmpegError:
            frames = []
            is_whole = False
        is_whole &= not any(frame.is_corrupt for frame in frames)
        for frame in frames if is_whole else ():
            stamp = math.nan if frame.pts is None else float(frame.pts * (stream.time_base or 0))
            yield Frame(count, stamp, displayed_shape(frame, stream), frame, converter, arrived=arrived)
            count += 1
            last_picture = time.monotonic()
        if time.monotonic() - last_picture > KEY_FRAME_SECONDS:
            raise TckError("sends no whole picture. Check its network, and set a key frame every second or two.")
