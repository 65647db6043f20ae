"""From the user's files to a Collection."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.cache import Cache
from tck.data.collection import Collection, of_pictures
from tck.data.hours import in_order_of_time
from tck.data.ingest import Clip
from tck.data.inputs import File, Inputs, pictures_in
from tck.data.keeping import Keeping
from tck.data.marks import Role
from tck.data.pictures import Picture, content_key, photo_key
from tck.data.runs import evenly
from tck.errors import TckError, WriteError
from tck.media.video import sampled_frames

log = logging.getLogger(__name__)
TEST_RATE = 2.0  # frames a second of a clip to test on; nearer ones would test the same
FRAMES_A_TEST_CLIP = 20


def gather(inputs: Inputs, keeping: Keeping, progress: Progress) -> Collection:
    """Photos come first, then each clip's frames, which stay in the cache until they are asked for; then tests."""
    files = _to_learn_from(inputs, keeping)
    most = _frames_a_clip(files, keeping)
    whole = [file for file in files if file.is_clip and most[file.role]]
    marked = [
        file
        for file in files
        if file.role == Role.THING and file.marks and file.source in {clip.source for clip in whole}
    ]
    footage = [file for file in files if file.is_clip and file not in whole]
    found = usable_clips(read_clips([file.path for file in footage], keeping, progress))
    clips = [(found[file.path], file) for file in footage if file.path in found]
    clips += [(clip, File(clip.name, Role.UNLABELLED)) for clip in _dataset_clips(inputs.datasets, keeping)]
    parts = [
        _photos(
            [file for file in files if not file.is_clip and file not in marked],
            keeping.photo_side,
            progress,
            keeping.over_hours,
        ),
        *(
            _spaced_frames(clip, marked, keeping.photo_side, most[clip.role])
            for clip in counted(whole, len(whole), "Reading video", progress)
        ),
        frames_of(clips),
        _photos(inputs.having(Role.TEST), keeping.test_side, progress),
    ]
    nothing = Collection.of([], multi_label=inputs.multi_label)
    collection = reduce(Collection.followed_by, parts, nothing).ordered(inputs.classes)
    for file in footage:
        for name in set(file.labels) - set(collection.classes):
            raise TckError(f"{file.path}: has no usable frame, which leaves {name!r} empty. Add a photo.")
    return keeping.bounded(collection)


def _frames_a_clip(files: Sequence[File], keeping: Keeping) -> dict[Role, int]:
    """By its role: how many frames of a clip are kept, evenly spaced; or 0, for those that differ, shot by shot."""
    footage = sum(file.is_clip and file.role == Role.UNLABELLED for file in files)
    unlabelled = max(keeping.most_unlabelled // max(footage, 1), 2) if keeping.over_hours else 0
    return dict.fromkeys(Role, keeping.frames_a_clip) | {Role.UNLABELLED: unlabelled}


def _to_learn_from(inputs: Inputs, keeping: Keeping) -> list[File]:
    """In order of their roles. A file that is given both with and without a label counts as labelled."""
    labelled = inputs.having(Role.THING, Role.SCENE)
    unlabelled = inputs.having(Role.UNLABELLED)
    if keeping.over_hours or not keeping.frames_a_clip:  # a video that is labelled at single moments is footage too
        unlabelled += [File(file.source, Role.UNLABELLED, is_clip=True) for file in labelled if file.time is not None]
    taken = {file.path.resolve() for file in labelled if file.time is None} if unlabelled else set()
    distinct: dict[Path, File] = {}
    for file in unlabelled:
        distinct.setdefault(file.path.resolve(), file)
    photos = [file for path, file in distinct.items() if path not in taken and not file.is_clip]
    clips = [file for path, file in distinct.items() if path not in taken and file.is_clip]
    photos = evenly(photos, keeping.most_unlabelled or len(photos))
    return [*labelled, *inputs.having(Role.EMPTY), *photos, *clips, *inputs.having(Role.OTHER)]


def _photos(files: Sequence[File], side: int, progress: Progress, over_hours: bool = False) -> Collection:
    read = []
    pictures = []
    keys = []
    failures: list[TckError] = []
    # As with footage, one bad photo among unlabelled ones is passed over, unless all are bad.
    loose = [file for file in files if file.role == Role.UNLABELLED]
    rest = [file for file in files if file.role != Role.UNLABELLED]
    images = chain(pictures_in(rest, None, TEST_RATE, FRAMES_A_TEST_CLIP), pictures_in(loose, failures.append))
    for file, image in counted(images, len(files), "Reading photos", progress):
        read.append(file)
        pictures.append(Picture.at_most(image, side))
        keys.append(photo_key(image))
    _pass_over(failures, len(loose))
    order = np.arange(len(read))
    if over_hours:
        stills = np.flatnonzero([file.role == Role.UNLABELLED for file in read])
        order[stills] = stills[in_order_of_time([read[at].path for at in stills], [pictures[at] for at in stills])]
    read = [read[at] for at in order]
    return of_pictures(
        [pictures[at] for at in order],
        [keys[at] for at in order],
        [file.labels for file in read],
        source=[file.name for file in read],
        role=[file.role for file in read],
        marks=[file.marks for file in read],
    )


def _spaced_frames(clip: File, marked: Sequence[File], side: int, most: int) -> Collection:
    """One track, evenly through a clip of unknown length. A moment's marks go to the nearest frame that is kept."""
    kept: list[tuple[Picture, float]] = []
    step = 1
    for number, frame in enumerate(sampled_frames(clip.path)):
        if number % step == 0:
            kept.append((Picture.at_most(frame.pixels(side), side), frame.time))
        if len(kept) > most:
            kept = kept[::2]
            step *= 2
    pictures = [picture for picture, _ in kept]
    # As in the cache, keys depend on the whole clip: two clips that start on the same bare table share none.
    whole = content_key(b"".join(picture.packed() for picture in pictures))
    frames = of_pictures(
        pictures,
        [content_key(f"{whole} {at}".encode()) for at in range(len(kept))],
        [clip.labels] * len(kept),
        source=clip.source,
        role=clip.role,
        marks=[clip.marks if clip.role == Role.SCENE else ()] * len(kept),
        clip=0,
        shot=0,
        track=np.zeros(len(kept), np.int64),
        time=[time for _, time in kept],
    )
    for moment in (moment for moment in marked if moment.source == clip.source):
        frames = frames.with_marks(int(np.abs(frames.time - (moment.time or 0)).argmin()), moment.marks)
    return frames


def frames_of(clips: Sequence[tuple[Clip, File]]) -> Collection:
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
        [clips[at][1].labels for at in number.tolist()],
        source=[clips[at][0].name for at in number.tolist()],
        clip=number,
        shot=numbered(facts["shot"]),
        track=numbered(facts["track"]),
        time=facts["time"],
        seam=facts["seam"],
        role=[clips[at][1].role for at in number.tolist()],
    )


def _dataset_clips(datasets: Iterable[Any], keeping: Keeping) -> list[Clip]:
    cache = Cache()
    clips: list[Clip] = []
    for dataset in datasets:
        for element in dataset:
            name = f"dataset clip {len(clips) + 1}"
            frames = None if isinstance(element, tuple | dict) else np.asarray(element)
            if frames is None or frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[3] not in (1, 3):
                found = type(element).__name__ if frames is None else f"{frames.dtype} {list(frames.shape)}"
                raise TckError(f"{name}: expected uint8 [frames, height, width, 1 or 3], received {found}.")
            clips.append(cache.clip(np.repeat(frames, 3 // frames.shape[3], axis=3), name, keeping))
    return clips


def read_clips(inputs: Iterable[Path], keeping: Keeping, progress: Progress) -> dict[Path, Clip | TckError]:
    """Decodes in parallel, through the cache. A clip that cannot be used maps to the reason."""
    cache = Cache()
    paths = list(dict.fromkeys(inputs))

    def read(path: Path) -> Clip | TckError:
        try:
            return cache.clip(path, str(path), keeping)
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
    _pass_over([result for result in results.values() if isinstance(result, TckError)], len(results))
    clips = {path: result for path, result in results.items() if isinstance(result, Clip)}
    for clip in clips.values():
        for warning in clip.warnings:
            log.warning("%s: %s.", clip.name, warning)
    return clips


def _pass_over(failures: Sequence[TckError], total: int) -> None:
    if failures and len(failures) == total:
        raise failures[0]
    for failure in failures:
        log.warning("Skipped %s", failure)
