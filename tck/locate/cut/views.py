"""What cutting out takes, and what it gives."""

from dataclasses import dataclass

import numpy as np

from tck.data.pictures import Picture
from tck.errors import Remedy
from tck.locate.boxes import box_of, longer_sides

Point = tuple[float, ...]
"""X and y, in shares of the picture."""

SMALLEST = 16  # pixels of a thing's longer side; less holds too little to learn from
LARGEST = 0.9  # of the picture; more is the scene itself

# Each reads on from "In photo.jpg, ".
UNCLEAR = "nothing stands out from the surface"
ABSENT = "there is nothing but the empty scene"
TINY = "the thing is too small. Move closer"
SKIPPED = "other frames of the clip show the thing as well or better"
UNLIKE = "the outline is unlike the others of its class"


@dataclass(frozen=True)
class View:
    """A photo or a frame that shows one thing. A `point` or `box` is the user's word, in shares of the picture."""

    picture: Picture
    label: str
    clip: int  # equal for the frames of one clip, which come in order, and unique for a photo
    point: Point | None = None
    box: tuple[float, ...] | None = None  # left, top, right, bottom

    @property
    def is_marked(self) -> bool:
        return self.point is not None or self.box is not None


@dataclass(frozen=True)
class Cut:
    """Has either a `mask` or a `fault`."""

    mask: np.ndarray | None = None  # bool, at the picture's size
    bare: Picture | None = None  # the picture without the thing, if other pictures show what lies behind it
    fault: str | None = None
    doubt: str | None = None
    is_crop: bool = False  # whether the picture was cropped to the thing, and so is no scene

    @property
    def remedy(self) -> Remedy | None:
        return Remedy.POINT_AT_THING if self.fault == UNCLEAR or self.doubt else None

    @classmethod
    def of(cls, mask: np.ndarray, bare: Picture | None = None) -> "Cut":
        if not mask.any() or mask.mean() > LARGEST:
            return cls(fault=UNCLEAR)
        if longer_sides(box_of(mask)) < SMALLEST:
            return cls(fault=TINY)
        return cls(mask, bare)


def cell_at(point: Point, shape: tuple[int, ...]) -> tuple[int, int]:
    """The row and column, in a map of this shape, of a point in shares of the picture."""
    row, column = np.clip(np.multiply(point[::-1], shape[:2]), 0, np.subtract(shape[:2], 1)).astype(int)
    return int(row), int(column)
