"""Where the finder suspects things in the unlabelled pictures, and which of those are one thing through a clip."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.marks import Role
from tck.data.runs import evenly, runs
from tck.locate.boxes import without_room
from tck.locate.student.proposer import Proposer
from tck.locate.tracking import Tracker

FAINT = 0.03  # the objectness below which a box is not worth the teacher's time
GAP = 1.0  # seconds between kept frames, as thinning leaves, over which no thing is followed
MOST_PHOTOS = 300  # unlabelled ones that are looked at
STUDYING = "Studying the unlabelled scenes"

# In place of a class.
UNSURE = -1
NOTHING = -2


@dataclass(frozen=True)
class Proposals:
    """The finder's boxes and their pseudo-labels, as parallel arrays in order of `track` and then of time."""

    row: np.ndarray  # of the collection
    box: np.ndarray  # in pixels of that picture
    side: np.ndarray  # the picture's longer one
    objectness: np.ndarray  # 0 where the finder missed a thing that it saw before and after
    track: np.ndarray  # numbered from 0; a box in a photo is a track of its own
    label: np.ndarray  # a class, UNSURE or NOTHING
    sureness: np.ndarray  # of a class

    def take(self, chosen: np.ndarray) -> "Proposals":
        return Proposals(**{name: column[chosen] for name, column in vars(self).items()})


def looked_at(collection: Collection) -> list[np.ndarray]:
    """The unlabelled rows that are studied: a run for each unbroken stretch of video, and for each photo."""
    rows = collection.rows_of(Role.UNLABELLED)
    frames = rows[collection.is_frame[rows]]
    photos = evenly(rows[~collection.is_frame[rows]].tolist(), MOST_PHOTOS)
    is_new_shot = np.diff(collection.shot[frames], prepend=-1) != 0
    is_after_gap = np.diff(collection.time[frames], prepend=0) > GAP
    unbroken = runs(np.cumsum(is_new_shot | is_after_gap))
    return [*(np.array([photo]) for photo in photos), *(frames[run] for run in unbroken)]


def proposals_in(collection: Collection, proposer: Proposer, progress: Progress) -> Proposals:
    """All of them UNSURE."""
    shots = looked_at(collection)
    tracks = []
    for shot in counted(shots, len(shots), STUDYING, progress):
        tracks += [_without_gaps(track, shot) for track in _tracks_in(collection, shot, proposer)]
    table = np.vstack([np.zeros((0, 7)), *tracks]).astype(np.float32)
    return Proposals(
        row=table[:, 0].astype(np.int64),
        box=table[:, 1:5],
        side=table[:, 5],
        objectness=table[:, 6],
        track=np.repeat(np.arange(len(tracks)), [*map(len, tracks)]).astype(np.int64),
        label=np.full(len(table), UNSURE),
        sureness=np.zeros(len(table), np.float32),
    )


def _tracks_in(collection: Collection, shot: np.ndarray, proposer: Proposer) -> list[np.ndarray]:
    """A table for each, of the row, the box's four edges, the picture's side and the objectness."""
    tracker = Tracker()
    alone = count(-1, -1)
    tracks: dict[int, list[list[float]]] = {}
    for row in shot.tolist():
        image = collection.picture[row].image()
        found = proposer(image, FAINT)
        numbers = tracker.update(float(np.nan_to_num(collection.time[row])), found.boxes, found.objectness)
        for number, box, objectness in zip(numbers, without_room(found.boxes), found.objectness, strict=True):
            tracks.setdefault(number or next(alone), []).append([row, *box, max(image.shape[:2]), objectness])
    return [*map(np.array, tracks.values())]


def _without_gaps(track: np.ndarray, shot: np.ndarray) -> np.ndarray:
    """The frames in which the finder lost a thing are those that it has most to learn from."""
    seen = track[:, 0]
    rows = shot[(shot >= seen[0]) & (shot <= seen[-1])]
    between = [np.interp(rows, seen, column) for column in track.T[1:]]
    between[-1] *= np.isin(rows, seen)
    return np.column_stack([rows, *between])
