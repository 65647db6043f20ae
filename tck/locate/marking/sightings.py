"""Where the finder suspects things in the unlabelled pictures, and which of those are one thing through a clip."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import count, pairwise

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.marks import Role
from tck.data.runs import evenly, runs
from tck.locate.boxes import without_room
from tck.locate.student.proposer import Proposer
from tck.locate.tracking import Tracker

FAINT = 0.03  # the presence below which a box is not worth the teacher's time
GAP = 1.0  # seconds between kept frames, as thinning leaves, over which no thing is followed
MOST_PHOTOS = 300  # unlabelled ones that are looked at


@dataclass(frozen=True)
class Sightings:
    """Parallel arrays, in order of `track` and then of time."""

    row: np.ndarray  # of the collection
    box: np.ndarray  # in pixels of that picture
    side: np.ndarray  # the picture's longer one
    presence: np.ndarray  # 0 where the finder missed a thing that it saw before and after
    track: np.ndarray  # numbered from 0; a sighting in a photo is a track of its own

    def take(self, chosen: np.ndarray) -> "Sightings":
        return Sightings(*(getattr(self, column.name)[chosen] for column in fields(self)))


Seen = tuple[int, np.ndarray, int, float]  # a row, a box, the picture's side and the presence


def looked_at(collection: Collection) -> list[np.ndarray]:
    """The unlabelled rows that are marked: a run for each unbroken stretch of video, and for each photo."""
    rows = collection.rows_of(Role.UNLABELLED)
    frames = rows[collection.is_frame[rows]]
    photos = evenly(rows[~collection.is_frame[rows]].tolist(), MOST_PHOTOS)
    is_new_shot = np.diff(collection.shot[frames], prepend=-1) != 0
    is_after_gap = np.diff(collection.time[frames], prepend=0) > GAP
    unbroken = runs(np.cumsum(is_new_shot | is_after_gap))
    return [*(np.array([photo]) for photo in photos), *(frames[run] for run in unbroken)]


def sightings_in(collection: Collection, proposer: Proposer, progress: Progress) -> Sightings:
    shots = looked_at(collection)
    tracks = []
    for shot in counted(shots, len(shots), "Looking at the unlabelled scenes", progress):
        tracks += _tracks_in(collection, shot, proposer)
    seen = [each for track in tracks for each in track]
    return Sightings(
        np.array([row for row, *_ in seen], np.int64),
        np.array([box for _, box, *_ in seen], np.float32).reshape(-1, 4),
        np.array([side for *_, side, _ in seen], np.float32),
        np.array([presence for *_, presence in seen], np.float32),
        np.repeat(np.arange(len(tracks)), [*map(len, tracks)]).astype(np.int64),
    )


def _tracks_in(collection: Collection, shot: np.ndarray, proposer: Proposer) -> list[list[Seen]]:
    tracker = Tracker()
    alone = count(-1, -1)
    tracks: dict[int, list[Seen]] = {}
    for row in shot.tolist():
        image = collection.picture[row].image()
        found = proposer(image, FAINT)
        numbers = tracker.update(float(np.nan_to_num(collection.time[row])), found.boxes, found.presence)
        for number, box, presence in zip(numbers, without_room(found.boxes), found.presence.tolist(), strict=True):
            tracks.setdefault(number or next(alone), []).append((row, box, max(image.shape[:2]), presence))
    return [list(_without_gaps(track, shot)) for track in tracks.values()]


def _without_gaps(track: list[Seen], shot: np.ndarray) -> Iterator[Seen]:
    """The frames in which the finder lost a thing are those that it has most to learn from."""
    yield track[0]
    for (first_row, first_box, side, _), seen in pairwise(track):
        last_row, last_box, *_ = seen
        missed = shot[(shot > first_row) & (shot < last_row)].tolist()
        for row, box in zip(missed, np.linspace(first_box, last_box, len(missed) + 2)[1:-1], strict=True):
            yield row, box, side, 0.0
        yield seen
