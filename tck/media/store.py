"""The frame store: photos and frames at training size, read by index."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tck.errors import TckError, WriteError
from tck.media.cache import Cache
from tck.media.ingest import CHANNELS, Clip
from tck.progress import Progress

log = logging.getLogger(__name__)


class FrameStore:
    """Photos come first, then each clip's frames in order of time. Frames stay on disk until asked for.

    `clip` is -1 for a photo. `shot` and `span` are numbered across the whole store, and a photo has its own.
    """

    def __init__(self, photos: np.ndarray, photo_names: Sequence[str], clips: Sequence[Clip]) -> None:
        self.photos, self.photo_names, self.clips = photos, photo_names, clips
        self.size = photos.shape[1]
        count = len(photos)
        self.clip = np.concatenate([np.full(count, -1), *(np.full(len(c.kept), at) for at, c in enumerate(clips))])
        self.time = self._column("time", np.full(count, np.nan))
        self.seam = self._column("seam", np.zeros(count, np.float32))
        self._slot = self._column("slot", np.arange(count))
        self.shot = self._numbered(self._column("shot", np.arange(count)))
        self.span = self._numbered(self._column("span", np.arange(count)))

    def _column(self, name: str, for_photos: np.ndarray) -> np.ndarray:
        return np.concatenate([for_photos, *(clip.kept[name] for clip in self.clips)])

    def _numbered(self, within_clip: np.ndarray) -> np.ndarray:
        return np.cumsum((np.diff(self.clip, prepend=-2) != 0) | (np.diff(within_clip, prepend=-1) != 0)) - 1

    def __len__(self) -> int:
        return len(self.clip)

    def source(self, index: int) -> str:
        return self.photo_names[index] if self.clip[index] < 0 else self.clips[self.clip[index]].name

    def read(self, indices: np.ndarray) -> np.ndarray:
        """uint8 [n, size, size, 4]: RGB, and a mask that is 0 on backdrop."""
        frames = np.empty((len(indices), self.size, self.size, CHANNELS), np.uint8)
        for frame, clip, slot in zip(frames, self.clip[indices].tolist(), self._slot[indices].tolist(), strict=True):
            if clip < 0:
                frame[..., :3], frame[..., 3] = self.photos[slot], 255
                continue
            # Plain reads, not a memory map: mapped pages would count as the process's own memory.
            try:
                with open(self.clips[clip].file, "rb", buffering=0) as file:
                    file.seek(slot * frame.nbytes)
                    file.readinto(frame.data)
            except FileNotFoundError as error:
                raise TckError(
                    f"{self.clips[clip].name}: its frames left the cache during this run. "
                    "Raise TCK_CACHE_GB or leave the cache alone, and run again with --resume."
                ) from error
        return frames


def read_clips(
    sources: Iterable[Path], size: int, every_frame: bool, progress: Progress
) -> dict[Path, Clip | TckError]:
    """Decodes in parallel, through the cache. A clip that cannot be used maps to the reason."""
    cache, paths = Cache(), list(dict.fromkeys(sources))

    def read(path: Path) -> Clip | TckError:
        try:
            return cache.clip(path, str(path), size, every_frame)
        except WriteError:
            raise
        except TckError as error:
            return error

    results: dict[Path, Clip | TckError] = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        for path, result in zip(paths, pool.map(read, paths), strict=True):
            results[path] = result
            progress("Reading video", len(results), len(paths), "")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


def usable_clips(results: dict[Path, Clip | TckError]) -> dict[Path, Clip]:
    """Warns about each damaged or unusable clip; fails if that leaves none."""
    failures = [result for result in results.values() if isinstance(result, TckError)]
    if failures and len(failures) == len(results):
        raise failures[0]
    for failure in failures:
        log.warning("Skipped %s", failure)
    clips = {path: result for path, result in results.items() if isinstance(result, Clip)}
    for clip in clips.values():
        for warning in clip.warnings:
            log.warning("%s: %s.", clip.name, warning)
    return clips
