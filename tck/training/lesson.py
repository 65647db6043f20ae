"""Lessons: what an embedder or a locator is to be fitted on, and how."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from tck.base.progress import Progress, silent
from tck.config import Config
from tck.config.sections import AugmentConfig
from tck.data.cache import fingerprint
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.rows import Rows
from tck.data.store import FrameStore
from tck.training.augment import augment
from tck.training.checkpoint import Checkpoint


def _checkpoint(file: Path | None, resume: bool, rows: Rows, config: Config, *more: object) -> Checkpoint | None:
    """It fits only a run on the very same pictures, labels and settings."""
    if file is None:
        return None
    photos = (picture.packed() for picture in rows.picture[~rows.is_frame])
    columns = (rows.key, rows.track, rows.given)  # a frame's key covers all its clip's pixels
    data = [hashlib.sha256(part).digest() for part in chain(photos, (column.tobytes() for column in columns))]
    settings = config.model_dump(exclude={"time_limit"})
    return Checkpoint(file, fingerprint(data, rows.classes, settings, *more), resume and file.exists())


@dataclass(frozen=True)
class LocatorLesson:
    collection: Collection
    config: Config  # with all defaults filled in
    progress: Progress = silent
    checkpoint_file: Path | None = None
    resume: bool = False

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        collection = self.collection
        said = (collection.role.tolist(), collection.marks.tolist())
        return _checkpoint(self.checkpoint_file, self.resume, collection, self.config, said)


@dataclass(frozen=True)
class Lesson:
    """An embedder's."""

    examples: Examples
    config: Config  # with all defaults filled in
    progress: Progress = silent
    checkpoint_file: Path | None = None
    resume: bool = False
    chosen_from: Examples | None = None  # if the examples are only some of those that the run depends on

    @property
    def size(self) -> int:
        return self.config.size

    @cached_property
    def store(self) -> FrameStore:
        return FrameStore(self.examples, self.size, self.config.framing)

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        return _checkpoint(self.checkpoint_file, self.resume, self.chosen_from or self.examples, self.config)

    def plain(self, rows: np.ndarray) -> np.ndarray:
        return self.store.read(rows)[..., :3]

    def changed(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return augment(self.store.read(rows), self.config.augment, rng, closer=self.store.aspects(rows))

    def varied(self, rows: np.ndarray, rng: np.random.Generator, mild: np.ndarray | bool = False) -> np.ndarray:
        """As `changed`, but even for a preset that trains on no changes."""
        changes = self.config.augment if any(vars(self.config.augment).values()) else AugmentConfig(mirror=False)
        return augment(self.store.read(rows), changes, rng, mild, self.store.aspects(rows))
