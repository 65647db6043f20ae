"""Writing frames as an H.264 file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from tck.base.files import replacing

BT601 = 6  # as FFmpeg numbers it


class VideoWriter:
    def __init__(self, container: av.container.OutputContainer, rate: int, crf: int, light: bool) -> None:
        self.container = container
        effort = {"preset": "superfast", "threads": "1"} if light else {"preset": "fast"}
        # Without this, x264's AVX-512 code gives other pixels from one run to the next.
        repeatable = {"x264-params": "cpu-independent=1"}
        self.stream = container.add_stream("libx264", rate, {"crf": str(crf), **effort, **repeatable})
        self.stream.codec_context.time_base = self.time_base = Fraction(1, 1000 * rate)
        self.stream.codec_context.colorspace = BT601  # or players would read a large frame as BT.709
        self.count = 0

    def write(self, image: np.ndarray, time: float | None = None) -> None:
        """The first image sets the video's size. Without `time`, frames come at the writer's rate."""
        coder = self.stream.codec_context
        if not self.count:  # 4:2:0 needs even sides
            coder.height, coder.width = (side + side % 2 for side in image.shape[:2])
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
        flags = av.video.reformatter.Interpolation
        frame = frame.reformat(coder.width, coder.height, "yuv420p", interpolation=flags.BICUBIC | flags.ACCURATE_RND)
        frame.pts = 1000 * self.count if time is None else round(time / self.time_base)
        frame.time_base = self.time_base
        self.container.mux(self.stream.encode(frame))
        self.count += 1


@contextmanager
def writing_video(path: Path, rate: int = 12, crf: int = 14, light: bool = False) -> Iterator[VideoWriter]:
    """A `light` writer makes a larger file, and leaves the processor and memory to other work."""
    with replacing(path) as draft:
        # FFmpeg opens the file itself: PyAV would print a traceback for each failed write to one of Python's.
        container = av.open(f"file:{draft}", "w", format="mp4")
        try:
            writer = VideoWriter(container, rate, crf, light)
            yield writer
            container.mux(writer.stream.encode(None))
        except BaseException:
            with suppress(av.FFmpegError):  # closing writes too, and its failure would hide the first
                container.close()
            raise
        container.close()
