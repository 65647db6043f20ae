"""The Collection: every photo, track and label that a model knows. Labels live nowhere else."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tck.data.pictures import Picture
from tck.data.runs import bounded_sample, runs
from tck.media.images import thumbnail

SAMPLE_FRAMES = 8000  # labels spread over, and training leaves a model with, at most about this many frames
Names = tuple[str, ...]

# Each column with its type, and the value of a row that does not state it.
COLUMNS: dict[str, tuple[Any, Any]] = {
    "picture": (object, None),
    "key": (np.int64, 0),
    "source": (object, ""),
    "clip": (np.int64, -1),
    "shot": (np.int64, -1),
    "track": (np.int64, 0),
    "time": (np.float64, np.nan),
    "seam": (np.float32, 0),
    "reached": (np.int32, -1),
    "sureness": (np.float32, 0),
    "suspicion": (np.float32, 0),
    "pinned": (bool, False),
}


@dataclass(frozen=True)
class Collection:
    """A row for each photo and frame, in parallel arrays. Edits return a new one.

    A track is a run of frames that show one thing, in order of time; a photo is a track of one row.
    """

    classes: Names
    multi_label: bool
    given: np.ndarray  # [rows, labels a row]: the user's own labels as class numbers, padded with -1
    picture: np.ndarray  # of Picture
    key: np.ndarray  # of the picture's content, so equal for a photo that was given twice
    source: np.ndarray  # the file that it came from
    clip: np.ndarray  # -1 for a photo
    shot: np.ndarray  # -1 for a photo
    track: np.ndarray  # an id that no edit changes
    time: np.ndarray  # seconds; NaN for a photo
    seam: np.ndarray  # how like a cut the way from the row before is
    reached: np.ndarray  # the class that has spread to a row without a label of its own, or -1
    sureness: np.ndarray  # the chance that `reached` is right
    suspicion: np.ndarray  # how wrong the label looked early in training
    pinned: np.ndarray  # whether it corrects an answer, and so must sway the vote until training has learned it

    def __post_init__(self) -> None:
        if not np.array_equal(np.unique(self.given[self.given >= 0]), np.arange(len(self.classes))):
            raise ValueError("its classes are not those of its labels")
        if any(len(getattr(self, name)) != len(self) for name in COLUMNS):
            raise ValueError("its columns differ in length")

    @classmethod
    def of(
        cls, names: Sequence[Names], order: Iterable[str] = (), multi_label: bool = False, **columns: Any
    ) -> "Collection":
        """`names` are each row's labels. The classes come as in `order`, then as they turn up."""
        used = dict.fromkeys(name for row in names for name in row)
        classes = tuple(name for name in dict.fromkeys([*order, *used]) if name in used)
        number = {name: at for at, name in enumerate(classes)}
        given = np.full((len(names), max([1, *map(len, names)])), -1, np.int32)
        for at, row in enumerate(names):
            for place, name in enumerate(dict.fromkeys(row)):
                given[at, place] = number[name]
        arrays = {name: np.empty(len(names), kind) for name, (kind, _) in COLUMNS.items()}
        for name, array in arrays.items():
            array[:] = columns.get(name, COLUMNS[name][1])
        return cls(classes, multi_label, given, **arrays)

    def __len__(self) -> int:
        return len(self.given)

    @cached_property
    def names(self) -> list[Names]:
        """The user's own labels of each row."""
        return [tuple(self.classes[number] for number in row if number >= 0) for row in self.given.tolist()]

    @cached_property
    def labels(self) -> np.ndarray:
        """`given`, with what has spread filled in."""
        return np.column_stack([np.where(self.given[:, 0] >= 0, self.given[:, 0], self.reached), self.given[:, 1:]])

    @cached_property
    def is_frame(self) -> np.ndarray:
        return self.clip >= 0

    @cached_property
    def sample_rows(self) -> np.ndarray:
        return self.bounded_rows(SAMPLE_FRAMES)

    def bounded_rows(self, frames: int) -> np.ndarray:
        """Every photo and about so many frames, but never so few that a class loses its last row."""
        firsts = np.unique(self.given, return_index=True)[1] // self.given.shape[1]
        return np.union1d(bounded_sample(self.track, self.is_frame, frames), firsts).astype(np.int64)

    def frames_a_class(self) -> dict[str, int]:
        labels = self.labels[self.is_frame]
        return dict(
            zip(self.classes, np.bincount(labels[labels >= 0], minlength=len(self.classes)).tolist(), strict=True)
        )

    def thumbnail(self, row: int) -> bytes:
        return thumbnail(self.picture[row].image())

    def images(self, rows: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        return (self.picture[row].image() for row in (range(len(self)) if rows is None else rows))

    def _rebuilt(self, names: Sequence[Names], order: Iterable[str], columns: dict[str, np.ndarray]) -> "Collection":
        """`order` starts with a name for each of our classes, and spread labels follow those names."""
        order = list(order)
        result = Collection.of(names, order, self.multi_label, **columns)
        number = {name: at for at, name in enumerate(result.classes)}
        renumber = np.array([*(number.get(name, -1) for name in order), -1], np.int32)
        return result.with_reach(renumber[result.reached], result.sureness)

    def _columns(self, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        return {name: getattr(self, name)[rows] for name in COLUMNS}

    def with_reach(self, reached: np.ndarray, sureness: np.ndarray | float = 1.0) -> "Collection":
        reached = np.where(self.given[:, 0] < 0, reached, -1).astype(np.int32)
        return dataclasses.replace(self, reached=reached, sureness=np.where(reached < 0, 0, sureness).astype("f4"))

    def take(self, rows: np.ndarray) -> "Collection":
        """Ascending `rows`. A class with no row left is gone, and a seam between two rows carries to the later."""
        columns = self._columns(rows)
        if len(rows):
            columns["seam"] = np.maximum.reduceat(self.seam[: rows[-1] + 1], np.concatenate([[0], rows[:-1] + 1]))
        return self._rebuilt([self.names[row] for row in rows], self.classes, columns)

    def relabelled(self, names: Sequence[Names]) -> "Collection":
        return self._rebuilt(names, self.classes, self._columns())

    def with_track_labelled(self, track: int, name: str) -> "Collection":
        return self.relabelled(
            [(name,) if at else row for at, row in zip(self.track == track, self.names, strict=True)]
        )

    def ordered(self, classes: Iterable[str]) -> "Collection":
        """With the classes numbered in this order, and nothing spread or pinned."""
        return Collection.of(
            self.names, classes, self.multi_label, **{**self._columns(), "reached": -1, "pinned": False}
        )

    def renamed(self, old: str, new: str) -> "Collection":
        """If `new` is a class already, the two become one."""

        def swapped(names: Names) -> Names:
            return tuple(new if name == old else name for name in names)

        return self._rebuilt([*map(swapped, self.names)], swapped(self.classes), self._columns())

    def without(self, classes: Iterable[str]) -> "Collection":
        """Rows that had only these labels go. Footage that they had spread to stays, unlabelled."""
        gone = set(classes)
        left = [tuple(name for name in row if name not in gone) for row in self.names]
        kept = [bool(after or not before) for before, after in zip(self.names, left, strict=True)]
        return self.relabelled(left).take(np.flatnonzero(kept))

    def followed_by(self, other: "Collection") -> "Collection":
        """All our rows, then all of `other`'s."""
        ours, theirs = self._columns(), other._columns()
        for name in ("clip", "shot"):
            theirs[name] = np.where(theirs[name] < 0, -1, theirs[name] + ours[name].max(initial=-1) + 1)
        theirs["track"] = track_ids(other.key, other.track, self.track)
        theirs["reached"] = np.full(len(other), -1)
        columns = {name: np.concatenate([ours[name], theirs[name]]) for name in COLUMNS}
        return self._rebuilt(self.names + other.names, self.classes + other.classes, columns)

    def merged(self, other: "Collection") -> "Collection":
        """Adds `other`, but a track that we hold already only gains its labels.

        Where a row may have just one label, the same picture under another is a row of its own.
        """
        names, new, pictures = list(self.names), np.ones(len(other), bool), self.picture.copy()
        held: dict[int, list[np.ndarray]] = {}
        for track in runs(self.track):
            for key in self.key[track].tolist():
                held.setdefault(key, []).append(track)
        for track in runs(other.track):
            labels = other.names[track[0]]
            twins = {twin[0]: twin for key in other.key[track].tolist() for twin in held.get(key, ())}
            for twin in twins.values():
                if self.multi_label or len({*names[twin[0]], *labels}) < 2:
                    new[track] = False
                    if len(twin) == len(track) == 1 and other.picture[track[0]].length > pictures[twin[0]].length:
                        pictures[twin[0]] = other.picture[track[0]]  # the original of a thumbnail
                    for row in twin:
                        names[row] = tuple(dict.fromkeys(names[row] + labels))
        return (
            dataclasses.replace(self, picture=pictures).relabelled(names).followed_by(other.take(np.flatnonzero(new)))
        )

    def holds_the_same(self, other: "Collection") -> bool:
        """The same pictures under the same labels."""
        return self._names_by_key() == other._names_by_key()

    def with_changes(self, before: "Collection", after: "Collection") -> "Collection":
        """Makes here the edits that turned `before` into `after`, as far as we hold the same pictures."""
        old, new = before._names_by_key(), after._names_by_key()
        changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
        keys, first = self.key.tolist(), dict(zip(after.key.tolist()[::-1], after.names[::-1], strict=True))
        names = [first.get(key, row) if key in changed else row for key, row in zip(keys, self.names, strict=True)]
        kept = np.flatnonzero([key in new or key not in changed for key in keys])
        added = np.flatnonzero(
            [row not in old.get(key, ()) for key, row in zip(after.key.tolist(), after.names, strict=True)]
        )
        return self.relabelled(names).take(kept).merged(after.take(added))

    def _names_by_key(self) -> dict[int, set[Names]]:
        found: dict[int, set[Names]] = {}
        for key, names in zip(self.key.tolist(), self.names, strict=True):
            found.setdefault(key, set()).add(names)
        return found


def track_ids(key: np.ndarray, track: np.ndarray, taken: Iterable[int] = ()) -> np.ndarray:
    """An id for each run of `track`: its first picture's key, or the next number that is free."""
    used, ids = set(map(int, taken)), np.empty(len(track), np.int64)
    for run in runs(track):
        candidate = int(key[run[0]])
        while candidate in used:
            candidate += 1
        used.add(candidate)
        ids[run] = candidate
    return ids


def of_pictures(pictures: Sequence[Picture], keys: Sequence[int], names: Sequence[Names], **columns: Any) -> Collection:
    """Photos, unless `columns` give clips and tracks."""
    track = track_ids(np.array(keys), np.asarray(columns.pop("track", np.arange(len(keys)))))
    return Collection.of(names, picture=pictures, key=keys, track=track, **columns)
