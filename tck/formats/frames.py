"""From the picture that boxes were drawn on to the picture as displayed, which may be resized or turned by EXIF."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tck.errors import Remedy
from tck.formats.drawn import SHARES, Drawing, Remarks
from tck.formats.geometry import Size, box_around
from tck.media.images import displayed_size, orientation, read_image

SAME_SHAPE = 0.02  # the share by which resizing may change a picture's proportions through rounding
ROUNDING = 2  # pixels by which a box may overhang the picture that it was drawn on
MOST_COMPARED = 20  # pictures that are decoded to see which way their boxes fit
SWAPPED = "left boxes as they are on pictures whose width and height are stated swapped, as if EXIF once turned them"
AMBIGUOUS = "photos that EXIF turns, whose boxes are ambiguous and were taken to be drawn on the picture as {}"
# For each EXIF orientation, what displays the stored picture: whether to swap x and y, then mirror x, then mirror y.
TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def as_displayed(drawings: Sequence[Drawing], remarks: Remarks) -> list[Drawing]:
    """The drawings in pixels of their pictures as displayed, each with that size as its stated one."""
    sizes = {path: displayed_size(path) for path in dict.fromkeys(drawing.path for drawing in drawings)}
    placed = []
    swapped = []  # only these can show that a tool drew on stored pictures: any other fits its stated size either way
    turned: dict[int, Drawing] = {}  # where the boxes would be if they were drawn on the picture as stored
    for at, drawing in enumerate(drawings):
        size = sizes[drawing.path]
        stated = drawing.stated_size or size
        if drawing.shapes and drawing.stated_size not in (None, SHARES):
            turn = TURNS.get(orientation(drawing.path))
            if turn and _same_shape(stated[::-1] if turn[0] else stated, size):
                turned[at] = _moved(drawing, stated, size, turn)
            if _same_shape(stated[::-1], size) and not _same_shape(stated, size):
                stated = stated[::-1]
                swapped += [at] if at in turned else []
                if not turn:
                    remarks.add(SWAPPED, drawing.path)
            if stated != size:
                remarks.add("scaled the boxes of pictures that are not of their stated size", drawing.path)
        placed.append(_moved(drawing, stated, size))
    # Some tools draw on the stored picture. Label Studio states its size, but draws on the displayed one.
    are_stored = _misfit([turned[at] for at in swapped]) < _misfit([placed[at] for at in swapped])
    for at, drawing in turned.items():
        placed[at] = drawing if are_stored else placed[at]
        remarks.add(AMBIGUOUS.format("stored" if are_stored else "displayed"), drawing.path, Remedy.CHECK_BOXES)
    return placed


def _same_shape(first: Size, second: Size) -> bool:
    return math.isclose(first[0] / first[1], second[0] / second[1], rel_tol=SAME_SHAPE)


def _moved(drawing: Drawing, stated: Size, size: Size, turn: tuple[bool, ...] = (False, False, False)) -> Drawing:
    """From a picture of the `stated` size, through the `turn`, to one of `size`."""
    swaps, *mirrors = turn
    axes = [1, 0] if swaps else [0, 1]
    corners = np.reshape([shape.box for shape in drawing.shapes], (-1, 2, 2))[..., axes]
    with np.errstate(over="ignore"):  # such a box is refused later, with its place
        corners = corners * np.divide(size, np.take(stated, axes))
    moved = zip(drawing.shapes, np.where(mirrors, size - corners, corners), strict=True)
    return Drawing(drawing.path, [replace(shape, box=box_around(points)) for shape, points in moved], size)


def _misfit(drawings: Sequence[Drawing]) -> tuple[int, float]:
    """Lower for boxes that fit their pictures better: fewer lie outside, or else they hold more of the detail."""
    outside = 0
    for drawing in drawings:
        assert drawing.stated_size
        width, height = drawing.stated_size
        for left, top, right, bottom in (shape.box for shape in drawing.shapes):
            outside += min(left, top, width - right, height - bottom) < -ROUNDING
    return outside, -sum(map(_detail_in_boxes, drawings[:MOST_COMPARED]))


def _detail_in_boxes(drawing: Drawing) -> float:
    """Things have outlines and markings, so a box on one has more change of colour than a box beside it."""
    image = read_image(drawing.path)
    total = 0.0
    for shape in drawing.shapes:
        box = np.add(shape.box, (-ROUNDING, -ROUNDING, ROUNDING, ROUNDING))
        left, top, right, bottom = np.clip(box, 0, max(image.shape)).astype(int)
        inside = image[top:bottom, left:right].astype(np.int16)
        total += sum(float(np.abs(np.diff(inside, axis=axis)).sum()) for axis in (0, 1))
    return total
