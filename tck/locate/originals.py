"""What a model that finds keeps of the user's files: whole pictures, large enough to cut things from again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection, of_pictures
from tck.data.gather import footage_of, photos_of, unlabelled_items
from tck.data.inputs import Boxed, Inputs, Item, marks_of
from tck.data.marks import Mark, Role
from tck.data.pictures import Picture, content_key, photo_key
from tck.data.runs import evenly, runs
from tck.media.images import read_image
from tck.media.paths import existing, media_under
from tck.media.video import Reader, sampled_frames

PHOTO_SIDE = 768  # pixels; the most that a photo, or a frame of a labelled clip, keeps of its longer side
FOOTAGE_SIDE = 640  # pixels; the longer side of an unlabelled frame
FRAMES_A_CLIP = 36  # of a labelled clip: at most, and at least half as many
FRAMES_AN_EMPTY_CLIP = 11  # likewise
MOST_FOOTAGE = 1536  # unlabelled frames, and as many unlabelled photos; about 150 MB
RUN = 48  # consecutive frames that are kept or dropped together, since a tracker needs neighbours


def gather_originals(inputs: Inputs, progress: Progress) -> Collection:
    clips = [item for item in inputs.items if item.is_clip]
    filmed = {clip.path for clip in clips}
    marked = [item for item in inputs.items if item.path in filmed and (item.point or item.box)]
    stills = [item for item in inputs.items if not item.is_clip and item not in marked]
    empties = [Item(file, ()) for path in inputs.empty for file in _media_in(path)]
    parts = [
        photos_of(stills, _kept, progress),
        *(_marked_clip(clip, marked) for clip in counted(clips, len(clips), "Reading video", progress)),
        _scenes(inputs.boxes, progress),
        photos_of([item for item in empties if not item.is_clip], _kept, progress, role=Role.EMPTY),
        *(_spaced_frames(item, FRAMES_AN_EMPTY_CLIP, role=Role.EMPTY) for item in empties if item.is_clip),
        photos_of([item for item in inputs.other if not item.is_clip], _kept, progress, role=Role.OTHER),
        *(_spaced_frames(item, FRAMES_A_CLIP, role=Role.OTHER) for item in inputs.other if item.is_clip),
        photos_of(evenly(unlabelled_items(inputs), MOST_FOOTAGE), _kept, progress),
        with_bounded_footage(footage_of(inputs.footage, FOOTAGE_SIDE, progress)),
    ]
    collection = Collection.of([])
    for part in parts:
        collection = collection.followed_by(part)
    return collection.ordered(inputs.classes)


def with_bounded_footage(collection: Collection) -> Collection:
    """Unlabelled photos are thinned evenly, and long footage by whole runs of frames."""
    is_unlabelled = collection.has_role(Role.UNLABELLED)
    photos = evenly(np.flatnonzero(is_unlabelled & ~collection.is_frame).tolist(), MOST_FOOTAGE)
    frames = np.flatnonzero(is_unlabelled & collection.is_frame)
    shots = [frames[shot] for shot in runs(collection.shot[frames])]
    pieces = [shot[start : start + RUN] for shot in shots for start in range(0, len(shot), RUN)]
    if len(frames) > MOST_FOOTAGE:
        pieces = evenly(pieces, max(1, len(pieces) * MOST_FOOTAGE // len(frames)))
    kept = np.concatenate([np.flatnonzero(~is_unlabelled), photos, *pieces])
    return collection if len(kept) == len(collection) else collection.take(np.sort(kept).astype(np.int64))


def _kept(image: np.ndarray) -> Picture:
    return Picture.at_most(image, PHOTO_SIDE)


def _media_in(path: Path) -> list[Path]:
    return media_under(path) if existing(path).is_dir() else [path]


def _marked_clip(clip: Item, marked: Sequence[Item]) -> Collection:
    """A point or a box for one moment of a labelled clip goes to the nearest of the frames that are kept."""
    frames = _spaced_frames(clip, FRAMES_A_CLIP)
    for moment in (moment for moment in marked if moment.path == clip.path):
        mark = Mark.in_pixels(next(iter(Reader(clip.path))).shape, box=moment.box, point=moment.point)
        frames = frames.with_marks(int(np.abs(frames.time - (moment.time or 0)).argmin()), (mark,))
    return frames


def _spaced_frames(clip: Item, most: int, **columns: Any) -> Collection:
    """One track, evenly through a clip of unknown length, in one pass."""
    kept: list[tuple[Picture, float]] = []
    step = 1
    for number, frame in enumerate(sampled_frames(clip.path)):
        if number % step == 0:
            kept.append((_kept(frame.pixels(PHOTO_SIDE)), frame.time))
        if len(kept) > most:
            kept = kept[::2]
            step *= 2
    pictures = [picture for picture, _ in kept]
    # As in the cache, keys depend on the whole clip: two clips that start on the same bare table share none.
    whole = content_key(b"".join(picture.packed() for picture in pictures))
    return of_pictures(
        pictures,
        [content_key(f"{whole} {at}".encode()) for at in range(len(kept))],
        [clip.labels] * len(kept),
        source=clip.name,
        clip=0,
        shot=0,
        track=np.zeros(len(kept), np.int64),
        time=[time for _, time in kept],
        **columns,
    )


def _scenes(drawn: Sequence[Boxed], progress: Progress) -> Collection:
    """A picture that has no box is an empty scene."""
    pictures = []
    keys = []
    marks = []
    for scene in counted(drawn, len(drawn), "Reading photos", progress):
        image = read_image(scene.path)
        pictures.append(_kept(image))
        keys.append(photo_key(image))
        marks.append(marks_of(scene, image.shape))
    roles = [Role.SCENE if own else Role.EMPTY for own in marks]
    sources = [str(scene.path) for scene in drawn]
    return of_pictures(pictures, keys, [()] * len(drawn), role=roles, marks=marks, source=sources)
