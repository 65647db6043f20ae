"""A table of labelled pictures: what the Collection and the Examples have in common."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tck.data.runs import bounded_sample, runs
from tck.media.images import thumbnail

SAMPLE_FRAMES = 8000  # labels spread over, and training leaves a model with, at most about this many frames
Names = tuple[str, ...]
Columns = Mapping[str, tuple[Any, Any]]
"""Each column with its type, and the value of a row that does not state it."""


@dataclass(frozen=True)
class Rows:
    """A row for each picture, in parallel arrays. Edits return a new table.

    A track is a run of rows that show one thing, in order of time; a photo is a track of one row.
    """

    COLUMNS: ClassVar[Columns] = {
        "picture": (object, None),
        "key": (np.int64, 0),
        "source": (object, ""),
        "clip": (np.int64, -1),
        "shot": (np.int64, -1),
        "track": (np.int64, 0),
        "time": (np.float64, np.nan),
        "seam": (np.float32, 0),
        "pinned": (bool, False),
    }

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
    pinned: np.ndarray  # whether it corrects an answer, and so must sway the vote until training has learned it

    def __post_init__(self) -> None:
        if not np.array_equal(np.unique(self.given[self.given >= 0]), np.arange(len(self.classes))):
            raise ValueError("its classes are not those of its labels")
        if any(len(getattr(self, name)) != len(self) for name in self.COLUMNS):
            raise ValueError("its columns differ in length")

    @classmethod
    def of(cls, names: Sequence[Names], order: Iterable[str] = (), multi_label: bool = False, **columns: Any) -> Self:
        """`names` are each row's labels. The classes come as in `order`, then as they turn up.

        A column is a list or an array with a value for each row, or one value for them all.
        """
        kinds = {row: at for at, row in enumerate(dict.fromkeys(names))}  # few, however many the rows
        used = dict.fromkeys(name for row in kinds for name in row)
        classes = tuple(name for name in dict.fromkeys([*order, *used]) if name in used)
        number = {name: at for at, name in enumerate(classes)}
        given = np.full((len(kinds), max([1, *map(len, kinds)])), -1, np.int32)
        for row, at in kinds.items():
            for place, name in enumerate(dict.fromkeys(row)):
                given[at, place] = number[name]
        arrays = {
            name: _column(columns.get(name, usual), kind, len(names)) for name, (kind, usual) in cls.COLUMNS.items()
        }
        return cls(classes, multi_label, given[[kinds[row] for row in names]], **arrays)

    def __len__(self) -> int:
        return len(self.given)

    @cached_property
    def names(self) -> list[Names]:
        """The user's own labels of each row."""
        rows = list(map(tuple, self.given.tolist()))
        named = {row: tuple(self.classes[number] for number in row if number >= 0) for row in set(rows)}
        return [named[row] for row in rows]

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

    def thumbnail(self, row: int) -> bytes:
        return thumbnail(self.picture[row].image())

    def images(self, rows: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        return (self.picture[row].image() for row in (range(len(self)) if rows is None else rows))

    def columns(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        return {name: getattr(self, name)[rows] for name in self.COLUMNS}

    def take(self, rows: np.ndarray) -> Self:
        """Ascending `rows`. A class with no row left is gone, and a seam between two rows carries to the later."""
        if len(rows) == len(self):
            return self
        columns = self.columns(rows)
        if len(rows):
            columns["seam"] = np.maximum.reduceat(self.seam[: rows[-1] + 1], np.concatenate([[0], rows[:-1] + 1]))
        return self._rebuilt([self.names[row] for row in rows], self.classes, columns)

    def relabelled(self, names: Sequence[Names]) -> Self:
        return self._rebuilt(names, self.classes, self.columns())

    def _rebuilt(self, names: Sequence[Names], order: Iterable[str], columns: Mapping[str, Any]) -> Self:
        return self.of(names, order, self.multi_label, **columns)


def _column(values: Any, kind: Any, length: int) -> np.ndarray:
    column = np.empty(length, kind)
    if kind is not object or isinstance(values, np.ndarray):
        column[:] = values
    elif isinstance(values, list):
        column[:] = np.fromiter(values, object, len(values))  # plain assignment would unpack a tuple of marks
    else:
        column.fill(values)
    return column


def track_ids(key: np.ndarray, track: np.ndarray, taken: Iterable[int] = ()) -> np.ndarray:
    """An id for each run of `track`: its first picture's key, or the next number that is free."""
    used = set(map(int, taken))
    ids = np.empty(len(track), np.int64)
    for run in runs(track):
        candidate = int(key[run[0]])
        while candidate in used:
            candidate += 1
        used.add(candidate)
        ids[run] = candidate
    return ids
