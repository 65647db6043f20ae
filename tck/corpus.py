"""Labelled items and footage, gathered into one frame store with a label for each index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tck.errors import TckError
from tck.gallery.samples import Samples, bounded_sample, carried_seams
from tck.media.cache import Cache
from tck.media.images import fit, thumbnail
from tck.media.ingest import Clip
from tck.media.labels import Item, label_matrix, read_stills
from tck.media.store import FrameStore, read_clips, usable_clips
from tck.media.video import frames_at
from tck.progress import Progress

SAMPLE_FRAMES = 8000  # labels spread over, and a model keeps, at most about this many frames


@dataclass(frozen=True)
class Corpus:
    store: FrameStore
    given: np.ndarray  # [index, labels an item]
    classes: list[str]
    stills: list[Item]  # the store's photos

    @cached_property
    def sample_rows(self) -> np.ndarray:
        return bounded_sample(self.store.span, self.store.clip >= 0, SAMPLE_FRAMES)

    def pictures(self, rows: np.ndarray, full_size: bool = False) -> Iterator[np.ndarray]:
        """RGB at ascending `rows`: from the store or, with `full_size`, read again from the user's files."""
        store = self.store
        if not full_size:
            yield from (store.read(row[None])[0, ..., :3] for row in rows)
            return
        yield from read_stills([self.stills[row] for row in rows[store.clip[rows] < 0]])
        for clip in np.unique(store.clip[rows][store.clip[rows] >= 0]):
            times = store.time[rows[store.clip[rows] == clip]].tolist()
            yield from (image for _, image in frames_at(Path(store.clips[clip].name), times))

    def samples(self, rows: np.ndarray, embedding: np.ndarray, with_pictures: bool = True) -> Samples:
        store = self.store
        shown = rows if with_pictures else rows[:0]
        return Samples(
            embedding=embedding,
            given=self.given[rows],
            source=np.array([store.source(row) for row in rows], str),
            clip=store.clip[rows],
            shot=store.shot[rows],
            span=store.span[rows],
            time=store.time[rows],
            seam=carried_seams(store.seam, rows),
            thumbnail=np.array([*map(thumbnail, self.pictures(shown))], bytes),
            suspicion=np.zeros(len(rows), np.float32),
        )

    def for_every_frame(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Extends the labels of sampled `rows` to each index, from the nearest of them in its span."""
        everything, span = np.arange(len(self.store)), self.store.span
        after = np.minimum(np.searchsorted(rows, everything), len(rows) - 1)
        choices = np.stack([np.maximum(after - 1, 0), after])
        gaps = np.where(span[rows[choices]] == span, np.abs(rows[choices] - everything), np.inf)
        nearest = choices[gaps.argmin(axis=0), everything]
        return np.where(np.isfinite(gaps.min(axis=0)), labels[nearest], self.given[:, 0])


def gather(
    items: Sequence[Item],
    classes: list[str],
    footage: Sequence[Path],
    size: int,
    progress: Progress,
    every_frame: bool = False,
    datasets: Iterable[Any] = (),
) -> Corpus:
    stills = [item for item in items if not item.is_clip]
    photos = np.empty((len(stills), size, size, 3), np.uint8)
    for at, image in enumerate(read_stills(stills)):
        photos[at] = fit(image, size)
        progress("Reading photos", at + 1, len(stills), "")

    filmed = {item.path: item.labels for item in items if item.is_clip}
    # A video that is labelled at single moments is footage too.
    others = [*footage, *(item.path for item in stills if item.time is not None)]
    sources = {path.resolve(): path for path in reversed([*filmed, *others])}
    found = usable_clips(read_clips(reversed(sources.values()), size, every_frame, progress))
    clips = [*found.values(), *_dataset_clips(datasets, size, every_frame)]

    labels = [item.labels for item in stills]
    for path, clip in found.items():
        labels += [filmed.get(path, ())] * len(clip.kept)
    store = FrameStore(photos, [item.name for item in stills], clips)
    given = label_matrix(labels + [()] * (len(store) - len(labels)), classes)
    for item in items:
        if item.is_clip and not (given == classes.index(item.labels[0])).any():
            raise TckError(f"{item.path}: has no usable frame, which leaves {item.labels[0]!r} empty. Add a photo.")
    return Corpus(store, given, classes, stills)


def _dataset_clips(datasets: Iterable[Any], size: int, every_frame: bool) -> list[Clip]:
    cache, clips = Cache(), list[Clip]()
    for dataset in datasets:
        for element in dataset:
            name = f"dataset clip {len(clips) + 1}"
            frames = None if isinstance(element, tuple | dict) else np.asarray(element)
            if frames is None or frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[3] not in (1, 3):
                found = type(element).__name__ if frames is None else f"{frames.dtype} {list(frames.shape)}"
                raise TckError(f"{name}: expected uint8 [frames, height, width, 1 or 3], received {found}.")
            clips.append(cache.clip(np.repeat(frames, 3 // frames.shape[3], axis=3), name, size, every_frame))
    return clips
