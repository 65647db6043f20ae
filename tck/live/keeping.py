"""Short clips to learn from: of what the model was unsure of, and a random few of the rest."""

import logging
import math
import random
import re
import shutil
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np

from tck.base.files import clear_stale_drafts
from tck.errors import TckError, first_line
from tck.live.seeing import Seen
from tck.live.settings import KeepSettings
from tck.media.encode import writing_video
from tck.media.source import Sample
from tck.media.stillness import changed_cells
from tck.media.video import Clock

log = logging.getLogger(__name__)

SECONDS_BEFORE = 0.5
SECONDS_AFTER = 1.5
REST = 10.0  # seconds from one unsure clip to the next, so that one hard minute does not fill the folder
FIRST_SAMPLE = 5.0  # seconds within which the first random clip starts, so that even a short run has one
NOVELTY = 0.005  # the share of the picture that must differ from the last clip for another to be worth keeping
RESERVE = 200e6  # bytes left free on the disk, for counts, waiting events and other programs
# Only files with such a name are ever deleted.
CLIP = re.compile(r"\d{8}T\d{6}\.\d{6}Z-(unsure|sample)\.mp4")


class ClipFolder:
    """`folder/CAMERA/TIME-REASON.mp4`. The oldest clips make room for new ones."""

    def __init__(self, settings: KeepSettings) -> None:
        self.settings = settings
        self.fault: str | None = None  # why the last clip was not saved
        self.saved = 0
        self._writing = threading.Lock()

    def save(self, camera: str, reason: str, samples: list[Sample]) -> None:
        start = datetime.fromtimestamp(samples[0].arrived or time.time(), UTC)
        file = self.settings.folder / camera / f"{start:%Y%m%dT%H%M%S.%f}Z-{reason}.mp4"
        with self._writing:
            try:
                self._write(file, samples)
            except (OSError, TckError, av.FFmpegError) as error:
                self.fault = first_line(error.__cause__ or error)
                log.warning("%s: clips cannot be kept (%s). Watching goes on.", self.settings.folder, self.fault)
            else:
                self.fault = None
                self.saved += 1

    def _write(self, file: Path, samples: list[Sample]) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        clear_stale_drafts(file.parent)
        if shutil.disk_usage(file.parent).free < RESERVE:
            raise TckError("the disk is nearly full")
        with writing_video(file, crf=18, light=True) as writer:
            for sample in samples:
                writer.write(sample.picture, sample.time - samples[0].time)
        room = self.settings.megabytes * 1e6
        clips = [path for path in self.settings.folder.glob("*/*.mp4") if CLIP.fullmatch(path.name)]
        for clip in sorted(clips, key=lambda path: path.name, reverse=True):
            with suppress(FileNotFoundError):  # someone has taken it away
                room -= clip.stat().st_size
                if room < 0:
                    clip.unlink()


class Keeper:
    """Chooses one camera's clips. They are written by another thread, so that no answer waits for the disk."""

    def __init__(self, folder: ClipFolder, camera: str) -> None:
        self._folder = folder
        self._camera = camera
        self._clock = Clock()
        self._samples = deque[Sample]()
        self._reason: str | None = None  # of the clip that is being recorded
        self._end = 0.0
        self._due = {"unsure": -math.inf, "sample": random.uniform(0, FIRST_SAMPLE)}
        self._last_kept: dict[str, np.ndarray] = {}  # a thumbnail, by reason
        self._writers: list[threading.Thread] = []

    def see(self, seen: Seen) -> None:
        sample = seen.sample
        if not self._clock.takes(sample.time):
            return
        if self._samples and (sample.shot != self._samples[-1].shot or (self._reason and sample.time > self._end)):
            self.end_clip()
        self._samples.append(sample)
        if self._reason:
            return
        while self._samples[0].time < sample.time - SECONDS_BEFORE and len(self._samples) > 2:
            self._samples.popleft()
        reason = "unsure" if seen.unsure else "sample"
        if sample.time >= self._due[reason] and self._is_new(sample, reason) and len(self._busy_writers()) < 2:
            self._reason = reason
            self._end = sample.time + SECONDS_AFTER
            self._last_kept[reason] = sample.thumbnail
            wait = REST if seen.unsure else random.expovariate(1 / self._folder.settings.sample_every)
            self._due[reason] = sample.time + wait

    def end_clip(self) -> None:
        if self._reason and len(self._samples) > 1:  # training refuses a clip of one frame
            clip = (self._camera, self._reason, list(self._samples))
            self._writers = [*self._busy_writers(), threading.Thread(target=self._folder.save, args=clip)]
            self._writers[-1].start()
        self._reason = None
        self._samples.clear()

    def close(self) -> None:
        self.end_clip()
        for writer in self._writers:
            writer.join()

    def _is_new(self, sample: Sample, reason: str) -> bool:
        return bool(changed_cells(sample.thumbnail, self._last_kept.get(reason)).mean() > NOVELTY)

    def _busy_writers(self) -> list[threading.Thread]:
        return [writer for writer in self._writers if writer.is_alive()]
