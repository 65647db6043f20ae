"""A folder of decoded clips and descriptors, reused between runs and safe to delete."""

import dataclasses
import hashlib
import json
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import platformdirs

from tck.base.files import clear_stale_drafts, delete, replacing
from tck.base.leases import lease, leases_in
from tck.data.ingest import Clip, ingest
from tck.data.keeping import Keeping
from tck.errors import TckError
from tck.media.paths import existing, frames_in
from tck.media.video import Reader

VERSION = 5  # raise it whenever ingest or a descriptor would give something else for the same file
DEFAULT_LIMIT_GB = 10.0
CLEAR_WANTED = ".clear-wanted"
# Only names like these are ever deleted, so TCK_CACHE may point at a folder that holds other things.
OURS = re.compile(r"[0-9a-f]{32}\.(frames|npz|npy|unzipped)")
_LOADING = threading.Lock()  # NumPy parses a header with `ast`, which on Python 3.11 fails if two threads are in it


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr((VERSION, parts)).encode()).hexdigest()[:32]


def identity(path: Path) -> object:
    """Changes when the file does, even if it is copied over with its old date."""
    if path.is_dir():
        return [identity(frame) for frame in frames_in(path) if frame.exists()]
    status = existing(path).stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Cache:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(os.environ.get("TCK_CACHE") or platformdirs.user_cache_dir("tck"))
        setting = os.environ.get("TCK_CACHE_GB") or DEFAULT_LIMIT_GB
        try:
            self.limit = int(float(setting) * 1e9)
        except (ValueError, OverflowError) as error:
            raise TckError(f"TCK_CACHE_GB is {setting!r}, but must be a number of gigabytes.") from error

    def clip(self, source: Path | np.ndarray, name: str, keeping: Keeping) -> Clip:
        how = (keeping.frame_side, keeping.every_frame, keeping.framing)
        if isinstance(source, np.ndarray):
            key = fingerprint(hashlib.sha256(source.tobytes()).hexdigest(), source.shape, *how)
        else:
            key = fingerprint(identity(source), *how)
        frames = self.folder / f"{key}.frames"
        facts = self.folder / f"{key}.npz"
        clip = self._stored_clip(name, frames, facts)
        if clip is None:
            with replacing(frames) as draft:
                clip = dataclasses.replace(ingest(Reader(source, name), draft, *how), file=frames)
            rest = {key: value for key, value in vars(clip).items() if key not in ("name", "file", "kept")}
            with replacing(facts) as draft:
                np.savez(draft, kept=clip.kept, rest=json.dumps(rest))
        return clip

    def _stored_clip(self, name: str, frames: Path, facts: Path) -> Clip | None:
        try:
            with _LOADING, np.load(facts) as stored:
                clip = Clip(name, frames, stored["kept"], **json.loads(str(stored["rest"])))
            if frames.stat().st_size < clip.ends[-1]:
                return None
            frames.touch()
            facts.touch()
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None
        return clip

    def load_array(self, key: str) -> np.ndarray | None:
        path = self.folder / f"{key}.npy"
        try:
            with _LOADING:
                array = np.load(path)
            path.touch()
        except (OSError, ValueError, EOFError):
            return None
        return array

    def save_array(self, key: str, array: np.ndarray) -> None:
        with replacing(self.folder / f"{key}.npy") as draft:
            np.save(draft, array)

    def entries(self) -> Iterable[tuple[Path, int]]:
        """Each with its bytes, the most recently used first."""
        found = []
        for path in (path for path in self.folder.glob("*") if OURS.fullmatch(path.name)):
            with suppress(FileNotFoundError):  # another run got there first
                size = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
                found.append((path.stat().st_mtime, path, size))
        return [(path, size) for _, path, size in sorted(found, reverse=True)]

    def size(self) -> int:
        return sum(size for _, size in self.entries())

    def trim(self, everything: bool = False) -> None:
        """Deletes drafts that a killed run left, then the least recently used entries down to the limit.

        While a run is reading from the cache it does nothing, since each run trims it at its end.
        """
        if leases_in(self.folder):
            return
        clear_stale_drafts(self.folder)
        limit = -1 if everything or (self.folder / CLEAR_WANTED).exists() else self.limit
        total = 0
        for path, size in self.entries():
            if (total := total + size) > limit:
                delete(path)
        delete(self.folder / CLEAR_WANTED)

    def clear(self) -> None:
        """At once, or when the last run that is reading from it ends."""
        if leases_in(self.folder):
            (self.folder / CLEAR_WANTED).touch()
        self.trim(everything=True)


@contextmanager
def trimming() -> Iterator[None]:
    """Around work that reads through the cache, which may exceed its limit until the work is done."""
    cache = Cache()
    with ExitStack() as stack:
        stack.callback(cache.trim)
        with suppress(OSError):  # work that needs to write there says so itself
            cache.folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(lease(cache.folder))
        yield
