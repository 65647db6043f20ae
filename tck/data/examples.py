"""Examples: the pictures that an embedder is shown. A locator makes them from a Collection, which gives the labels."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tck.data.collection import Collection
from tck.data.marks import Role
from tck.data.others import shows_other
from tck.data.pictures import Picture, content_key
from tck.data.rows import Columns, Names, Rows
from tck.data.runs import runs

FULL_LENGTH = 12  # frames; a longer track teaches little more than one of a second
OWN_TRACK_SEAM = 100.0  # far above any cut's: the track before is of another thing, so no label may cross


@dataclass(frozen=True)
class Made:
    """A picture that a locator made from a row of the Collection."""

    picture: Picture
    origin: int  # that row
    mark: int = -1  # which of a scene's marks it shows
    is_copy: bool = False  # pasted or otherwise changed, and not as a camera saw it
    is_other: bool = False  # shows none of the user's things, such as backdrop, whatever its origin is labelled
    reached: int = -1  # the class that it is taken for, if its origin has no label
    sureness: float = 0.0
    zone: int = -1  # which of a fixed camera's it shows
    in_new_light: bool = False  # whether its whole frame differs from the one before


@dataclass(frozen=True)
class Examples(Rows):
    COLUMNS: ClassVar[Columns] = {
        **Rows.COLUMNS,
        "origin": (np.int64, 0),
        "mark": (np.int32, -1),
        "zone": (np.int32, -1),
        "in_new_light": (bool, False),
        "is_copy": (bool, False),
        "is_other": (bool, False),
        "reached": (np.int32, -1),
        "sureness": (np.float32, 0),
        "suspicion": (np.float32, 0),
    }

    origin: np.ndarray  # as in Made
    mark: np.ndarray
    zone: np.ndarray
    in_new_light: np.ndarray
    is_copy: np.ndarray
    is_other: np.ndarray  # such a row has no label and takes none, and what lies nearest to it is unknown
    reached: np.ndarray  # the class that has spread to a row without a label of its own, or -1
    sureness: np.ndarray  # the chance that `reached` is right
    suspicion: np.ndarray  # how wrong the label looked early in training

    @classmethod
    def whole(cls, collection: Collection, rows: np.ndarray | None = None) -> Self:
        """These rows of the collection as they are; by default, all that show one thing and may be learned from."""
        rows = collection.rows_of(Role.THING, Role.UNLABELLED, Role.REGION, Role.OTHER) if rows is None else rows
        names = [collection.names[row] for row in rows]
        columns = {**collection.columns(rows), "origin": rows, "is_other": shows_other(collection)[rows]}
        return cls.of(names, collection.classes, collection.multi_label, **columns)

    @classmethod
    def made(cls, collection: Collection, tracks: Iterable[Sequence[Made]]) -> Self:
        """Each of `tracks` shows one thing: first as the camera saw it, in order of time, and then in any copies."""
        tracks = [track for track in tracks if track]
        every = [each for track in tracks for each in track]
        lengths = np.array([*map(len, tracks)], np.int64)
        origin = np.array([each.origin for each in every], np.int64)
        is_copy = np.array([each.is_copy for each in every], bool)
        columns: dict[str, Any] = collection.columns(origin)
        columns["picture"] = [each.picture for each in every]
        columns["key"] = [_key_of(each, collection) for each in every]
        columns["track"] = np.repeat(np.array([_track_id(track[0], collection) for track in tracks], np.int64), lengths)
        columns["pinned"] = columns["pinned"] & ~is_copy
        columns["clip"] = np.where(is_copy, -1, columns["clip"])
        columns["shot"] = np.where(columns["clip"] < 0, -1, columns["track"])
        columns["time"] = np.where(is_copy, np.nan, columns["time"])
        columns["seam"] = np.where(np.diff(columns["track"], prepend=-1) != 0, OWN_TRACK_SEAM, 0)
        mark = np.array([each.mark for each in every], np.int32)
        columns["is_other"] = np.array([each.is_other for each in every], bool) | shows_other(collection)[origin]
        columns["zone"] = [each.zone for each in every]
        columns["in_new_light"] = [each.in_new_light for each in every]
        columns["reached"] = [each.reached for each in every]
        columns["sureness"] = [each.sureness for each in every]
        names = _names_from(collection, origin, mark, columns["is_other"])
        return cls.of(
            names, collection.classes, collection.multi_label, origin=origin, mark=mark, is_copy=is_copy, **columns
        )

    @cached_property
    def is_frame(self) -> np.ndarray:
        """To an embedder a copy is as good as a frame: one more view of the thing in its track."""
        return self.is_filmed | self.is_copy

    @cached_property
    def is_filmed(self) -> np.ndarray:
        return self.clip >= 0

    @cached_property
    def is_open(self) -> np.ndarray:
        """Whether the user has said nothing of a row, so that a label may spread to it."""
        return (self.given[:, 0] < 0) & ~self.is_other

    @cached_property
    def labels(self) -> np.ndarray:
        """`given`, with what has spread filled in."""
        return np.column_stack([np.where(self.given[:, 0] >= 0, self.given[:, 0], self.reached), self.given[:, 1:]])

    @cached_property
    def worth(self) -> np.ndarray:
        """Below 1 for the frames of a long track, which would else crowd out a short one from another place."""
        # A missed cut leaves pieces of one track in several classes.
        piece = np.unique(np.column_stack([self.track, self.labels[:, 0]]), axis=0, return_inverse=True)[1].ravel()
        length = np.bincount(piece, self.is_filmed)[piece]
        return np.where(self.is_filmed, FULL_LENGTH / np.maximum(length, FULL_LENGTH), 1)

    def frames_a_class(self) -> dict[str, int]:
        labels = self.labels[self.is_filmed]
        counts = np.bincount(labels[labels >= 0], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @cached_property
    def is_stand_in(self) -> np.ndarray:
        """A removal takes the copies' pictures, which may show what was removed. Their vectors stay."""
        rows = np.flatnonzero(self.is_copy)
        keys = [content_key(picture.packed()) for picture in self.picture[rows]]
        return np.isin(np.arange(len(self)), rows[self.key[rows] != keys])

    def with_reach(self, reached: np.ndarray, sureness: np.ndarray | float = 1.0) -> Self:
        reached = np.where(self.is_open, reached, -1).astype(np.int32)
        return dataclasses.replace(self, reached=reached, sureness=np.where(reached < 0, 0, sureness).astype("f4"))

    def carried_over(self, old: Collection, new: Collection, renamed: Mapping[str, str] | None = None) -> Self:
        """Those of ours, made from `old`, whose origin `new` still holds; under the labels that it has there."""
        places = new.places_of(old)[self.origin]
        rows = np.flatnonzero(places >= 0)
        is_other = (self.is_other & ~shows_other(old)[self.origin])[rows] | shows_other(new)[places[rows]]
        names = _names_from(new, places[rows], self.mark[rows], is_other)
        still_named = np.array([bool(row) for row in names], bool) | (self.mark[rows] < 0) | is_other
        rows = rows[still_named]
        columns = {
            **self.columns(rows),
            "seam": self.take(rows).seam,
            "origin": places[rows],
            "pinned": new.pinned[places[rows]] & ~self.is_copy[rows],
            "is_other": is_other[still_named],
        }
        names = [row for row, kept in zip(names, still_named, strict=True) if kept]
        result = self.of(names, new.classes, new.multi_label, **columns)
        return result._with_reach_from([(renamed or {}).get(name, name) for name in self.classes])

    def joined(self, other: "Examples", collection: Collection) -> Self:
        """Ours and `other`'s, which has nothing spread, both made from `collection`; tracks come in its order."""
        columns = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in self.COLUMNS}
        first_origin = np.zeros(len(self) + len(other), np.int64)
        for track in runs(columns["track"]):
            first_origin[track] = columns["origin"][track[0]]
        order = np.argsort(first_origin, kind="stable")
        names = self.names + other.names
        columns = {name: column[order] for name, column in columns.items()}
        result = self.of([names[row] for row in order], collection.classes, self.multi_label, **columns)
        return result._with_reach_from(self.classes)

    def _rebuilt(self, names: Sequence[Names], order: Iterable[str], columns: Mapping[str, Any]) -> Self:
        return super()._rebuilt(names, order, columns)._with_reach_from(self.classes)

    def _with_reach_from(self, classes: Sequence[str]) -> Self:
        """For a table whose `reached` still counts in these classes."""
        number = {name: at for at, name in enumerate(self.classes)}
        renumber = np.array([*(number.get(name, -1) for name in classes), -1], np.int32)
        return self.with_reach(renumber[self.reached], self.sureness)


def _names_from(collection: Collection, origins: np.ndarray, marks: np.ndarray, others: np.ndarray) -> list[Names]:
    names = []
    for origin, mark, is_other in zip(origins.tolist(), marks.tolist(), others.tolist(), strict=True):
        labels = collection.names[origin] if mark < 0 else [collection.marks[origin][mark].label]
        is_unmarked = mark < 0 and collection.role[origin] == Role.SCENE
        names.append(() if is_other or is_unmarked else tuple(filter(None, labels)))
    return names


def _key_of(made: Made, collection: Collection) -> int:
    if made.picture is collection.picture[made.origin]:
        return int(collection.key[made.origin])
    return content_key(made.picture.packed())


def _track_id(first: Made, collection: Collection) -> int:
    """That of its origin, if that shows just this thing, so that either id names both."""
    track = int(collection.track[first.origin])
    if collection.role[first.origin] in (Role.THING, Role.REGION) and not first.is_other:
        return track
    return content_key(f"{track} {first.origin} {first.mark} {_key_of(first, collection)}".encode())
