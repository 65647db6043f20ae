"""Frames as they arrive, from a camera or a file."""

import math
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import cv2

from tck.base.progress import Progress, silent
from tck.errors import TckError
from tck.media.paths import existing
from tck.media.video import Clock, Frame, sampled_frames


def frames_from(source: Path | int, fps: float | None, progress: Progress = silent) -> Iterator[Frame]:
    """`source` is a video or a camera's number. With no `fps`, every frame comes."""
    if fps is not None and not 0 < fps < math.inf:
        raise TckError(f"fps is {fps}, but must be above 0.")
    rate = fps or math.inf
    return _camera_frames(source, rate) if isinstance(source, int) else sampled_frames(existing(source), rate, progress)


def _camera_frames(number: int, rate: float) -> Iterator[Frame]:
    # Each driver that it tries would complain. Older OpenCVs have this function at the top.
    logging: Any = getattr(cv2.utils, "logging", cv2)
    logging.setLogLevel(0)
    camera, clock, start = cv2.VideoCapture(number), Clock(rate), None
    try:
        if number < 0 or not camera.isOpened():
            raise TckError(
                f"Camera {number} cannot be opened. Check that it is plugged in, that no other program has it, "
                "and that this one may use it. The first camera is 0."
            )
        camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # a slow reader then gets the newest frame, not a backlog
        for index in count():
            arrived, image = camera.read()
            if not arrived:
                raise TckError(f"Camera {number} stopped sending pictures. Check its cable.")
            start = time.monotonic() if start is None else start
            if clock.takes(seconds := time.monotonic() - start):
                yield Frame(index, seconds, image.shape[:2], cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
    finally:
        camera.release()
