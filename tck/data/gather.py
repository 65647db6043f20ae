"""From the user's labelled files and footage to a Collection."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.cache import Cache
from tck.data.collection import Collection, of_pictures
from tck.data.ingest import Clip
from tck.data.inputs import Inputs, Item, class_names, read_stills
from tck.data.marks import Mark, Marks, Role
from tck.data.pictures import Picture, kept_photo, photo_key
from tck.data.rows import Names
from tck.errors import TckError, WriteError
from tck.media.images import Framing

log = logging.getLogger(__name__)


def gather(
    inputs: Inputs, size: int, progress: Progress, every_frame: bool = False, framing: Framing = "whole"
) -> Collection:
    """Photos come first, then each clip's frames, which stay in the cache until they are asked for."""
    stills = [item for item in inputs.items if not item.is_clip]
    photos = photos_of(
        [*stills, *unlabelled_items(inputs)], partial(kept_photo, size=size), progress, multi_label=inputs.multi_label
    )

    filmed = {item.path: item.labels for item in inputs.items if item.is_clip}
    # A video that is labelled at single moments is footage too.
    footage = [*inputs.footage, *(item.path for item in stills if item.time is not None)]
    paths = {path.resolve(): path for path in reversed([*filmed, *footage])}
    found = usable_clips(read_clips(reversed(paths.values()), size, every_frame, progress, framing))
    clips = [(clip, filmed.get(path, ())) for path, clip in found.items()]
    clips += [(clip, ()) for clip in _dataset_clips(inputs.datasets, size, every_frame, framing)]
    others = _others(inputs.other, size, every_frame, progress, framing)
    collection = photos.followed_by(frames_of(clips)).followed_by(others).ordered(class_names(inputs.items))
    for path, labels in filmed.items():
        for name in set(labels) - set(collection.classes):
            raise TckError(f"{path}: has no usable frame, which leaves {name!r} empty. Add a photo.")
    return collection


def _others(items: Sequence[Item], size: int, every_frame: bool, progress: Progress, framing: Framing) -> Collection:
    stills = [item for item in items if not item.is_clip]
    photos = photos_of(stills, partial(kept_photo, size=size), progress, role=Role.OTHER)
    clips = usable_clips(
        read_clips([item.path for item in items if item.is_clip], size, every_frame, progress, framing)
    )
    return photos.followed_by(frames_of([(clip, ()) for clip in clips.values()], role=Role.OTHER))


def unlabelled_items(inputs: Inputs) -> list[Item]:
    """A photo that is labelled too counts as that."""
    paths = [item.path for item in inputs.items] + [scene.path for scene in inputs.boxes]
    labelled = {path.resolve() for path in paths} if inputs.unlabelled else set()
    return [Item(path, ()) for path in inputs.unlabelled if path.resolve() not in labelled]


def photos_of(
    items: Sequence[Item], keep: Callable[[np.ndarray], Picture], progress: Progress, **columns: Any
) -> Collection:
    pictures = []
    keys = []
    marks: list[Marks] = []
    for item, image in zip(items, counted(read_stills(items), len(items), "Reading photos", progress), strict=True):
        pictures.append(keep(image))
        keys.append(photo_key(image))
        marks.append((Mark.in_pixels(image.shape, box=item.box, point=item.point),) if item.box or item.point else ())
    names = [item.labels for item in items]
    return of_pictures(pictures, keys, names, source=[item.name for item in items], marks=marks, **columns)


def footage_of(paths: Iterable[Path], size: int, progress: Progress) -> Collection:
    return frames_of([(clip, ()) for clip in usable_clips(read_clips(paths, size, False, progress)).values()])


def frames_of(clips: Sequence[tuple[Clip, Names]], **columns: Any) -> Collection:
    if not clips:
        return Collection.of([])
    counts = [len(clip.kept) for clip, _ in clips]
    number = np.repeat(np.arange(len(clips)), counts)
    facts = np.concatenate([clip.kept for clip, _ in clips])

    def numbered(within_clip: np.ndarray) -> np.ndarray:
        return np.cumsum((np.diff(number, prepend=-1) != 0) | (np.diff(within_clip, prepend=-1) != 0)) - 1

    return of_pictures(
        [picture for clip, _ in clips for picture in clip.pictures()],
        facts["key"].tolist(),
        [clips[at][1] for at in number.tolist()],
        source=[clips[at][0].name for at in number.tolist()],
        clip=number,
        shot=numbered(facts["shot"]),
        track=numbered(facts["track"]),
        time=facts["time"],
        seam=facts["seam"],
        **columns,
    )


def _dataset_clips(datasets: Iterable[Any], size: int, every_frame: bool, framing: Framing) -> list[Clip]:
    cache = Cache()
    clips: list[Clip] = []
    for dataset in datasets:
        for element in dataset:
            name = f"dataset clip {len(clips) + 1}"
            frames = None if isinstance(element, tuple | dict) else np.asarray(element)
            if frames is None or frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[3] not in (1, 3):
                found = type(element).__name__ if frames is None else f"{frames.dtype} {list(frames.shape)}"
                raise TckError(f"{name}: expected uint8 [frames, height, width, 1 or 3], received {found}.")
            clips.append(cache.clip(np.repeat(frames, 3 // frames.shape[3], axis=3), name, size, every_frame, framing))
    return clips


def read_clips(
    inputs: Iterable[Path], size: int, every_frame: bool, progress: Progress, framing: Framing = "whole"
) -> dict[Path, Clip | TckError]:
    """Decodes in parallel, through the cache. A clip that cannot be used maps to the reason."""
    cache = Cache()
    paths = list(dict.fromkeys(inputs))

    def read(path: Path) -> Clip | TckError:
        try:
            return cache.clip(path, str(path), size, every_frame, framing)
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
