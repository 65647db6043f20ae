"""Decoding a video file, a folder of frames or an array into timed frames, as they are displayed."""

import logging
import os
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, VideoReformatter

from tck.base.progress import Progress, silent
from tck.errors import TckError, first_line
from tck.media.hdr import HLG, PQ, tone_mapped
from tck.media.images import Framing, animation_frames, fit, fitted_shape, framed, read_image
from tck.media.paths import frames_in, is_animation

log = logging.getLogger(__name__)

RATE = 12  # frames a second that are sampled, and that a folder of frames is taken to have
MAX_FRAME_PIXELS = 36_000_000  # 8K
# No playlists and no protocols: either could make FFmpeg open another file or a connection.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,ogg,dv,nut,rm,wtv,ivf,yuv4mpegpipe,dhav,ifv"
RAW_STREAMS = "h264,hevc,obu,m4v,mpegvideo,mjpeg,jpeg_pipe"
LOCAL_ONLY = {"protocol_whitelist": "file", "format_whitelist": f"{CONTAINERS},{RAW_STREAMS}"}
# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8 unless told. Later ones take no such word.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
# As FFmpeg numbers them.
BT709 = 1
UNSTATED = 2
# A wait for a frame is a gap if it is longer than both of these.
GAP_SECONDS = 0.5
GAP_FRAMES = 5


@dataclass(eq=False)
class Frame:
    index: int  # among the frames that decode
    time: float
    shape: tuple[int, int]  # displayed height and width
    source: Any  # an array, or a decoded frame that is converted only when asked for
    converter: VideoReformatter | None = None
    after_gap: bool = False  # frames before it were damaged or are missing
    arrived: float | None = None  # by the wall clock, for a frame that was waited for
    is_repeat: bool = False  # of the last that came, which stands while the camera is silent
    is_damaged: bool = False  # or built on one that was
    frozen: bool = False  # whether the camera has long sent nothing new
    still: str | None = None  # the file, for one from a folder

    def pixels(self, longest: int | None = None) -> np.ndarray:
        """Upright RGB. With `longest`, the decoder may scale down to that first."""
        if self.converter is None:
            return self.source
        height, width = fitted_shape(*self.shape, min(longest or max(self.shape), max(self.shape)))
        swap, rows, columns = _orientation(self.source)
        if swap:
            height, width = width, height
        transfer = self.source.color_trc
        unstated = self.source.colorspace == UNSTATED
        is_hd = max(self.source.width, self.source.height) >= 1280 or min(self.source.width, self.source.height) >= 720
        rgb = self.converter.reformat(
            self.source,
            width,
            height,
            "gbrp16le" if transfer in (PQ, HLG) else "rgb24",  # swscale garbles packed 16-bit RGB with these flags
            src_colorspace=Colorspace.ITU709 if unstated and is_hd else None,  # as players assume
            interpolation=_SCALING,
            threads=1,
        ).to_ndarray()
        if transfer in (PQ, HLG):
            rgb = tone_mapped(rgb, transfer, wide_gamut=self.source.color_primaries != BT709)
        return np.ascontiguousarray((rgb.swapaxes(0, 1) if swap else rgb)[::rows, ::columns])

    def fitted(self, size: int, framing: Framing = "whole") -> np.ndarray:
        return fit(framed(self.pixels(3 * size), framing), size, self.framed_shape(framing))

    def framed_shape(self, framing: Framing) -> tuple[int, int]:
        return framed(np.empty((*self.shape, 0)), framing).shape[:2]


_FLAGS = av.video.reformatter.Interpolation
# Without the two flags, swscale's fast path darkens by more than a grey level.
_SCALING = _FLAGS.AREA | _FLAGS.ACCURATE_RND | _FLAGS.FULL_CHR_H_INT


def _orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """By its display matrix: whether rows and columns change places, and then the direction of each."""
    # Not `frame.side_data`, which ties the frame in a cycle: its pixels would then wait for the garbage collector.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swap = abs(b) > abs(a)
    return swap, -1 if (b if swap else d) < 0 else 1, -1 if (c if swap else a) < 0 else 1


def displayed_shape(frame: av.VideoFrame, stream: av.VideoStream | None = None) -> tuple[int, int]:
    width = max(1, round(frame.width * float((stream and stream.sample_aspect_ratio) or 1)))
    return (width, frame.height) if _orientation(frame)[0] else (frame.height, width)


class Reader:
    """Iterates over one clip's frames. Afterwards, `warnings()` says what was wrong with it."""

    def __init__(self, source: Path | np.ndarray, name: str | None = None) -> None:
        self.source = source
        self.name = name or str(source)
        self.decoded = 0
        self.damaged = False
        self.seconds = 0.0  # as far as the file says

    def __iter__(self) -> Iterator[Frame]:
        frames: Iterable[Frame]
        if isinstance(self.source, np.ndarray):
            frames = (Frame(at, at / RATE, image.shape[:2], image) for at, image in enumerate(self.source))
        elif is_animation(self.source):
            shown = enumerate(animation_frames(self.source))
            frames = (Frame(at, time, image.shape[:2], image) for at, (time, image) in shown)
        else:
            frames = self._folder(self.source) if self.source.is_dir() else self._file(self.source)
        waits = deque[float](maxlen=25)
        last_time = 0.0
        for frame in frames:
            wait = frame.time - last_time
            if waits and wait > GAP_SECONDS and wait > GAP_FRAMES * statistics.median(waits):
                frame.after_gap = True
            if self.decoded:
                waits.append(wait)
            last_time = frame.time
            self.decoded += 1
            yield frame
        if not self.decoded:
            raise TckError(f"{self.name}: has no frame that decodes. Replace or remove it.")

    def report(self, frame: Frame, progress: Progress) -> None:
        progress("Seconds of video", int(frame.time), int(max(self.seconds, frame.time + 1)), "")

    def warnings(self) -> list[str]:
        return [f"is cut short or damaged; using the {self.decoded} frames that decode"] if self.damaged else []

    def _folder(self, folder: Path) -> Iterator[Frame]:
        missed = False
        for position, path in enumerate(frames_in(folder)):
            try:
                image = read_image(path)
            except TckError:
                self.damaged = missed = True
                continue
            yield Frame(self.decoded, position / RATE, image.shape[:2], image, after_gap=missed, still=str(path))
            missed = False

    def _file(self, path: Path) -> Iterator[Frame]:
        try:
            container = av.open(
                f"file:{os.path.abspath(path)}",
                container_options=LOCAL_ONLY,
                options={"max_pixels": str(MAX_FRAME_PIXELS)},
                **ANY_TAGS,
            )
        except av.FFmpegError as error:
            raise TckError(f"{path}: is not a readable video ({first_line(error)}). Save it again as MP4.") from error
        with container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise TckError(f"{path}: has no video track that can be decoded. Replace or remove it.")
            if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
                raise TckError(f"{path}: has more than {MAX_FRAME_PIXELS:,} pixels a frame. Scale it down.")
            stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
            stream.codec_context.thread_type = "AUTO"
            self.seconds = (container.duration or 0) / av.time_base
            yield from self._timed(container, stream)

    def _timed(self, container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[Frame]:
        # A stream with no container has a rate only in its own headers; FFmpeg's average for it is always 25.
        stated = stream.codec_context.framerate if container.format.name in RAW_STREAMS.split(",") else None
        interval = 1 / float(stated or stream.average_rate or stream.guessed_rate or RATE)
        is_damaged = False
        converter = VideoReformatter()
        start = None
        time = -interval
        last_length = interval
        for frame, after_damage in self._decode(container, stream):
            if start is None and frame.time is not None:
                start = frame.time
            stamp = None if frame.time is None or start is None else frame.time - start
            # Stamps can be missing, or restart where two recordings were joined.
            time = stamp if stamp is not None and stamp > time else time + interval
            last_length = float((frame.duration or 0) * (stream.time_base or 0))
            is_damaged = frame.is_corrupt or ((is_damaged or after_damage) and not frame.key_frame)
            shape = displayed_shape(frame, stream)
            yield Frame(self.decoded, time, shape, frame, converter, after_damage, is_damaged=is_damaged)
        # A file that was cut off ends without an error; only its header knows how long it was.
        promised = _promised_seconds(container, stream)
        self.damaged |= promised - time - last_length > max(4 * interval, 0.25)

    def _decode(
        self, container: av.container.InputContainer, stream: av.VideoStream
    ) -> Iterator[tuple[av.VideoFrame, bool]]:
        missed = False
        for packet in self._packets(container, stream):
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError:  # later packets may still decode
                self.damaged = missed = True
                continue
            for frame in frames:
                self.damaged |= frame.is_corrupt
                frame.time_base = frame.time_base or stream.time_base
                yield frame, missed
                missed = False

    def _packets(self, container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[Any]:
        try:
            for packet in container.demux(stream):
                # Where two transport streams were joined, their counters jump; real damage shows in the frames.
                self.damaged |= packet.is_corrupt and container.format.name != "mpegts"
                if packet.size:
                    yield packet
        except av.FFmpegError:
            self.damaged = True
        yield None  # drains the decoder


def _promised_seconds(container: av.container.InputContainer, stream: av.VideoStream) -> float:
    if container.format.name not in ("avi", "mxf", "matroska,webm") and "mp4" not in container.format.name:
        return 0.0  # no header states it; FFmpeg only estimates
    if container.format.name == "avi" and stream.average_rate:
        return float(stream.frames / stream.average_rate)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if "DURATION" in stream.metadata:  # Matroska
        try:
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        except ValueError:
            return 0.0
        return hours * 3600 + minutes * 60 + seconds - float((stream.start_time or 0) * (stream.time_base or 0))
    return 0.0


class Clock:
    """Says which frames to keep so that `rate` a second remain, or all of them if they come more slowly."""

    def __init__(self, rate: float = RATE) -> None:
        self.interval = 1 / rate
        self.due = 0.0

    def takes(self, time: float) -> bool:
        # The slack absorbs stamps that were rounded to milliseconds, or that jitter.
        if time < self.due - min(self.interval / 10, 0.01):
            return False
        # Lateness is made up for by the next frame, but a long pause earns no burst.
        self.due = max(self.due, time - self.interval * 0.9) + self.interval
        return True


def frames_at(path: Path, times: Iterable[float]) -> Iterator[tuple[float, np.ndarray]]:
    """The full-size frame on screen at each time, earliest first, in one pass over the clip."""
    wanted = sorted(set(times), reverse=True)
    shown = None
    interval = 1 / RATE
    for frame in Reader(path):
        while shown and wanted and wanted[-1] < frame.time - 0.006:
            yield wanted.pop(), shown.pixels()
        if not wanted:
            return
        if shown:
            interval = frame.time - shown.time
        shown = frame
    assert shown is not None
    if wanted[0] > shown.time + interval + 0.05:
        raise TckError(f"{path}: ends at {shown.time + interval:.2f} s, so has no frame at {wanted[0]:g} s.")
    for time in reversed(wanted):
        yield time, shown.pixels()


def sampled_frames(path: Path, rate: float = RATE, progress: Progress = silent) -> Iterator[Frame]:
    reader = Reader(path)
    clock = Clock(rate)
    after_gap = False
    for frame in reader:
        after_gap |= frame.after_gap
        if clock.takes(frame.time):
            frame.after_gap = after_gap
            after_gap = False
            yield frame
            reader.report(frame, progress)
    for warning in reader.warnings():
        log.warning("%s: %s.", path, warning)
