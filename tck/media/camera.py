"""A camera that is plugged into this computer."""

import time
from collections.abc import Generator
from itertools import count
from typing import Any

import cv2

from tck.errors import TckError
from tck.media.feed import Feed
from tck.media.video import Frame


class Camera(Feed):
    def __init__(self, number: int) -> None:
        self.number = number
        self.name = f"camera {number}"

    def connection(self) -> Generator[Frame, None, None]:
        # Each driver that it tries would complain. Older OpenCVs have this function at the top.
        logging: Any = getattr(cv2.utils, "logging", cv2)
        logging.setLogLevel(0)
        camera = cv2.VideoCapture(self.number)
        try:
            if self.number < 0 or not camera.isOpened():
                raise TckError(
                    "cannot be opened. Check that it is plugged in, that no other program has it, "
                    "and that this one may use it. The first camera is 0."
                )
            for index in count():
                arrived, image = camera.read()
                if not arrived:
                    raise TckError("stopped sending pictures. Check its cable.")
                pixels = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
                yield Frame(index, time.monotonic(), image.shape[:2], pixels, arrived=time.time())
        finally:
            camera.release()
