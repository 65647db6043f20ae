"""What the user has said of a picture beside its label: what it is for, and where things are in it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np


class Role(IntEnum):
    """The numbers are saved in models."""

    THING = 0  # shows one thing; a mark, if it has one, says where
    SCENE = 1  # has a mark for every thing in it, or for some of its zones
    EMPTY = 2  # the place of use, with nothing in it
    UNLABELLED = 3
    OTHER = 4  # shows something that is none of the user's
    TEST = 5  # is never learned from; its marks hold its labels
    REGION = 6  # one thing as a finder cropped it, perhaps with a mask; with no label, as OTHER


@dataclass(frozen=True)
class Mark:
    """A box or a point, in shares of the picture's width and height, or a zone. With none, it is the whole picture.

    A scene's mark that has no label is a crowd, or was of a class that is gone. It is neither a thing nor backdrop.
    """

    label: str | None = None
    box: tuple[float, ...] | None = None  # left, top, right, bottom
    point: tuple[float, ...] | None = None  # x, y
    zone: str | None = None  # of a fixed camera, whose state the label is
    crowd_of: str | None = field(default=None, repr=False, compare=False)  # what a file says lies there; not saved

    @classmethod
    def in_pixels(
        cls,
        shape: Sequence[int],
        label: str | None = None,
        box: Sequence[float] | np.ndarray | None = None,
        point: Sequence[float] | None = None,
    ) -> "Mark":
        """From pixels of a picture whose array has this `shape`."""
        sides = np.array([shape[1], shape[0]], np.float64)
        box_shares = None if box is None else tuple((np.asarray(box) / np.tile(sides, 2)).tolist())
        point_shares = None if point is None else tuple((np.asarray(point) / sides).tolist())
        return cls(label, box_shares, point_shares)

    def box_in(self, shape: Sequence[int]) -> np.ndarray:
        """In pixels of a picture whose array has this `shape`."""
        return (np.array(self.box or (0, 0, 1, 1)) * np.tile([shape[1], shape[0]], 2)).astype(np.float32)

    def point_in(self, shape: Sequence[int]) -> np.ndarray:
        """The point, or else the middle of the box, in pixels."""
        if self.point is None:
            return self.box_in(shape).reshape(2, 2).mean(axis=0)
        return (np.array(self.point) * [shape[1], shape[0]]).astype(np.float32)


Marks = tuple[Mark, ...]


def labels_of(marks: Marks) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mark.label for mark in marks if mark.label is not None))


def updated(old: Marks, new: Marks) -> Marks:
    """New marks replace the old, but for those of zones that they say nothing of."""
    restated = {mark.zone for mark in new}
    return (*(mark for mark in old if mark.zone and mark.zone not in restated), *new) if new else old


def with_labels(marks: Marks, new_label: Callable[[str], str | None]) -> Marks:
    return tuple(dataclasses.replace(mark, label=mark.label and new_label(mark.label)) for mark in marks)
