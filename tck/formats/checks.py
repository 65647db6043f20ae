"""Checking boxes against their pictures. What is harmless is clipped or skipped, and the rest is refused."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tck.data.inputs import Boxed
from tck.errors import TckError
from tck.formats.drawn import SHARES, Drawing, Remarks, Shape
from tck.formats.frames import as_displayed
from tck.formats.geometry import Box, Size
from tck.formats.names import class_name
from tck.media.images import orientation

# A box that overhangs by more than this share of the picture's side is more than a slip of the mouse.
FAR_OUTSIDE = 0.1


def checked(drawings: Sequence[Drawing], remarks: Remarks) -> list[Boxed]:
    """A scene for each picture, however many drawings it has. A box that is given twice counts once."""
    for drawing in drawings:
        for shape in drawing.shapes:
            _check_alone(shape, in_pixels=drawing.stated_size != SHARES)
    kept: dict[Path, dict[tuple[bool, str, Box], None]] = defaultdict(dict)
    far_outside = []
    for drawing in as_displayed(drawings, remarks):
        assert drawing.stated_size
        width, height = drawing.stated_size
        things = kept[drawing.path]
        for shape in drawing.shapes:
            left, top, right, bottom = shape.box
            box = (max(left, 0), max(top, 0), min(right, width), min(bottom, height))
            overhang = max(-left / width, -top / height, right / width - 1, bottom / height - 1)
            if overhang > FAR_OUTSIDE:
                far_outside.append((shape, drawing.path, drawing.stated_size))
                if not _area(box) > _area(shape.box) / 2:
                    raise _outside(*far_outside[-1])
            if not _area(box) or max(box[2] - box[0], box[3] - box[1]) <= 1:
                remarks.add("skipped boxes of no size", shape.where)
                continue
            if not np.allclose(box, shape.box, rtol=0, atol=0.5):
                remarks.add("clipped boxes that reach outside their picture", shape.where)
            things[shape.is_crowd, class_name(shape.label), box] = None
    # A few things may be half out of view. If most are, the boxes were drawn on pictures of another size.
    if len(far_outside) > sum(map(len, kept.values())) / 2:
        raise _outside(*far_outside[0])
    return [_scene(path, list(things)) for path, things in kept.items()]


def _check_alone(shape: Shape, in_pixels: bool) -> None:
    left, top, right, bottom = shape.box
    if not all(map(math.isfinite, shape.box)):
        raise TckError(f"{shape.where}: the box has an edge that is not a number (NaN or infinity). Mend or delete it.")
    if right < left or bottom < top:
        raise TckError(f"{shape.where}: the box {_edges(shape.box)} is inside out. Give left, top, right and bottom.")
    if in_pixels and 0 < _area(shape.box) < 1 and max(shape.box) < 2:
        raise TckError(
            f"{shape.where}: the box {_edges(shape.box)} is no larger than a pixel. "
            "Give its edges in pixels, not shares."
        )
    if not class_name(shape.label) and not shape.is_crowd:
        raise TckError(f"{shape.where}: has a box but no label. Fill it in or delete the box.")


def _area(box: Box) -> float:
    left, top, right, bottom = box
    return max(right - left, 0) * max(bottom - top, 0)


def _edges(box: Box) -> str:
    return ", ".join(f"{edge:g}" for edge in box)


def _outside(shape: Shape, path: Path, size: Size) -> TckError:
    turned = " (EXIF turns it)" if orientation(path) != 1 else ""
    return TckError(
        f"{shape.where}: the box {_edges(shape.box)} is outside {path.name}, which is {size[0]}×{size[1]} "
        f"as displayed{turned}. Draw it on the picture as that is now."
    )


def _scene(path: Path, shapes: Sequence[tuple[bool, str, Box]]) -> Boxed:
    def of_kind(crowds: bool) -> tuple[tuple[str, ...], np.ndarray]:
        labels = tuple(label for is_crowd, label, _ in shapes if is_crowd == crowds)
        boxes = [box for is_crowd, _, box in shapes if is_crowd == crowds]
        return labels, np.array(boxes, np.float32).reshape(-1, 4)

    labels, boxes = of_kind(crowds=False)
    crowd_labels, crowds = of_kind(crowds=True)
    return Boxed(path, labels, boxes, crowd_labels=crowd_labels, crowds=crowds)
