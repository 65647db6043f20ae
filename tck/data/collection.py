"""The Collection: every picture that the user gave, with its role and labels, and nothing that training made."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tck.data.marks import Marks, Role, labels_of, updated, with_labels
from tck.data.pictures import Picture
from tck.data.rows import Columns, Names, Rows, track_ids
from tck.data.runs import runs

Subject = tuple[int, int]
"""A picture's key and what it was given for. A photo that is both taught and tested on is two subjects."""


@dataclass(frozen=True)
class Collection(Rows):
    """The only home of labels. A scene's are those of its marks; a test picture's make no class."""

    COLUMNS: ClassVar[Columns] = {
        **Rows.COLUMNS,
        "role": (np.int8, Role.THING),
        "marks": (object, ()),
        "answered": (bool, False),
    }

    role: np.ndarray  # of Role
    marks: np.ndarray  # a tuple of Mark for each row
    answered: (
        np.ndarray
    )  # whether the user named it on being asked: footage that came with no label, or a doubted photo

    @classmethod
    def of(cls, names: Sequence[Names], order: Iterable[str] = (), multi_label: bool = False, **columns: Any) -> Self:
        """Keeps roles and labels in step: a THING is an UNLABELLED picture that has a label."""
        roles = np.array(np.broadcast_to(columns.get("role", Role.THING), len(names)), np.int8)
        marks = columns.get("marks", [()] * len(names))
        names = list(names)
        shows_one = np.isin(roles, (Role.THING, Role.UNLABELLED))
        roles[shows_one] = np.where(np.array([*map(bool, names)], bool), Role.THING, Role.UNLABELLED)[shows_one]
        for row in np.flatnonzero(~shows_one & (roles != Role.REGION)).tolist():
            names[row] = labels_of(marks[row]) if roles[row] == Role.SCENE else ()
        return super().of(names, order, multi_label, **{**columns, "role": roles})

    def has_role(self, *roles: Role) -> np.ndarray:
        return np.isin(self.role, roles)

    def rows_of(self, *roles: Role) -> np.ndarray:
        return np.flatnonzero(self.has_role(*roles))

    @cached_property
    def identities(self) -> list[Hashable]:
        """For each row, all but its labels. While that stays the same, what was made from the row still holds."""
        places = [tuple((mark.box, mark.point, mark.zone) for mark in marks) if marks else () for marks in self.marks]
        lengths = [picture.length for picture in self.picture]
        return list(zip(self.track.tolist(), self.key.tolist(), self.role.tolist(), lengths, places, strict=True))

    @cached_property
    def taught(self) -> dict[str, list[int]]:
        """For each class, a number for each photo, track or box that teaches it. They outlast its name."""
        numbers: dict[str, set[int]] = {name: set() for name in self.classes}
        for track, names, marks in zip(self.track.tolist(), self.names, self.marks, strict=True):
            for at, name in enumerate([mark.label for mark in marks] if names and labels_of(marks) else names):
                if name:
                    numbers[name].add(track + at)
        return {name: sorted(each) for name, each in numbers.items()}

    def places_of(self, other: "Collection") -> np.ndarray:
        """For each row of `other`, the row that it is here, or -1."""
        rows = {identity: row for row, identity in enumerate(self.identities)}
        return np.array([rows.get(identity, -1) for identity in other.identities], np.int64)

    def with_track_labelled(self, track: int, name: str) -> Self:
        inside = self.track == track
        return self.relabelled([(name,) if at else row for at, row in zip(inside, self.names, strict=True)])

    def with_marks(self, row: int, marks: Marks) -> Self:
        every = list(self.marks)
        every[row] = marks
        return self._rebuilt(self.names, self.classes, {**self.columns(), "marks": every})

    def ordered(self, classes: Iterable[str]) -> Self:
        """With the classes numbered in this order, and nothing pinned."""
        return self._rebuilt(self.names, classes, {**self.columns(), "pinned": False})

    def renamed(self, old: str, new: str) -> Self:
        """If `new` is a class already, the two become one."""
        return self._with_classes(lambda name: new if name == old else name)

    def without(self, classes: Iterable[str]) -> Self:
        """Pictures that showed only these classes go. In a scene that shows others, their marks lose their labels."""
        gone = set(classes)
        left = self._with_classes(lambda name: None if name in gone else name)
        return left.take(np.flatnonzero(left._is_labelled() | ~self._is_labelled()))

    def _with_classes(self, new_name: Callable[[str], str | None]) -> Self:
        def changed(names: Names) -> Names:
            return tuple(filter(None, map(new_name, names)))

        marks = [with_labels(row, new_name) for row in self.marks]
        return self._rebuilt([*map(changed, self.names)], changed(self.classes), {**self.columns(), "marks": marks})

    def _is_labelled(self) -> np.ndarray:
        return (self.given[:, 0] >= 0) | np.array([bool(labels_of(marks)) for marks in self.marks], bool)

    def followed_by(self, other: "Collection") -> Self:
        """All our rows, then all of `other`'s."""
        ours = self.columns()
        theirs = other.columns()
        for name in ("clip", "shot"):
            theirs[name] = np.where(theirs[name] < 0, -1, theirs[name] + ours[name].max(initial=-1) + 1)
        theirs["track"] = track_ids(other.key, other.track, self.track)
        columns = {name: np.concatenate([ours[name], theirs[name]]) for name in self.COLUMNS}
        return self._rebuilt(self.names + other.names, self.classes + other.classes, columns)

    def merged(self, other: "Collection") -> Self:
        """Adds `other`, but a track that we hold already only gains its labels, and takes its marks if it has any.

        Where a row may have just one label, the same picture under another is a row of its own.
        """
        names = list(self.names)
        pictures = self.picture.copy()
        marks = self.marks.copy()
        is_new = np.ones(len(other), bool)
        held: dict[Subject, list[np.ndarray]] = {}
        for track in runs(self.track):
            for row in track:
                held.setdefault(self._subjects[row], []).append(track)
        for track in runs(other.track):
            first = track[0]
            labels = other.names[first]
            twins = {twin[0]: twin for row in track for twin in held.get(other._subjects[row], ())}
            marks_by_key = dict(zip(other.key[track].tolist(), other.marks[track], strict=True))
            for twin in twins.values():
                if not self.multi_label and other.role[first] != Role.SCENE and len({*names[twin[0]], *labels}) > 1:
                    continue
                is_new[track] = False
                for row in twin:
                    names[row] = tuple(dict.fromkeys(names[row] + labels))
                    marks[row] = updated(marks[row], marks_by_key.get(int(self.key[row]), ()))
                if len(twin) == len(track) == 1 and other.picture[first].length > pictures[twin[0]].length:
                    pictures[twin[0]] = other.picture[first]  # the original of a thumbnail
        restated = self._rebuilt(names, self.classes, {**self.columns(), "picture": pictures, "marks": marks})
        return restated.followed_by(other.take(np.flatnonzero(is_new)))

    def holds_the_same(self, other: "Collection") -> bool:
        """The same pictures under the same labels and marks."""
        return self._statements() == other._statements()

    def with_changes(self, before: "Collection", after: "Collection") -> Self:
        """Makes here the edits that turned `before` into `after`, as far as we hold the same pictures."""
        old = before._statements()
        new = after._statements()
        changed = {subject for subject in old.keys() | new.keys() if old.get(subject) != new.get(subject)}
        first_row = {subject: row for row, subject in reversed(list(enumerate(after._subjects)))}
        names = list(self.names)
        marks = list(self.marks)
        for row, subject in enumerate(self._subjects):
            if subject in changed and subject in new:
                names[row] = after.names[first_row[subject]]
                marks[row] = after.marks[first_row[subject]]
        kept = np.flatnonzero([subject in new or subject not in changed for subject in self._subjects])
        statements = zip(after._subjects, after.names, after.marks, strict=True)
        added = np.flatnonzero([tuple(said) not in old.get(subject, ()) for subject, *said in statements])
        edited = self._rebuilt(names, self.classes, {**self.columns(), "marks": marks})
        return edited.take(kept).merged(after.take(added))

    @cached_property
    def _subjects(self) -> list[Subject]:
        purposes = np.where(self.role == Role.UNLABELLED, Role.THING, self.role)
        return list(zip(self.key.tolist(), purposes.tolist(), strict=True))

    def _statements(self) -> dict[Subject, set[tuple[Names, Marks]]]:
        found: dict[Subject, set[tuple[Names, Marks]]] = {}
        for subject, names, marks in zip(self._subjects, self.names, self.marks, strict=True):
            found.setdefault(subject, set()).add((names, marks))
        return found


def of_pictures(pictures: Sequence[Picture], keys: Sequence[int], names: Sequence[Names], **columns: Any) -> Collection:
    """Photos, unless `columns` give clips and tracks."""
    track = track_ids(np.array(keys), np.asarray(columns.pop("track", np.arange(len(keys)))))
    return Collection.of(names, picture=list(pictures), key=keys, track=track, **columns)
