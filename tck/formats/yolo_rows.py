"""A row of a YOLO label file: a class, then a box, an outline or a pose, then perhaps a confidence and a track.

Nothing in a row says which. Six numbers may be a triangle, or a box with a confidence and a track, so the kind is
judged from all the rows of a set together.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tck.formats.geometry import Box, box_around, box_centred_on

Numbers = Sequence[float]  # a row, without its class

BOX = 4  # numbers: the centre's x and y, the width and the height
VISIBILITIES = (0, 1, 2)  # the third number of a key point
# Coordinates are shares of the picture, and overhang it only a little. A number from here up is something else.
NO_SHARE = 2
FEWEST_KEY_POINTS = 2  # a box and one point is as long as a triangle
OVERHANG = 0.1  # the share of its box's side by which a key point may lie outside it
USUALLY = 0.9  # the share of rows that speaks for a set


def box_reader(rows: Sequence[Numbers], are_poses: bool) -> Callable[[Numbers], Box]:
    """The way to get the box from each of these rows."""
    longer = [row for row in rows if len(row) > BOX + 1]
    start_with_box = are_poses or _have_key_points(longer) or all(map(_is_tracked_box, longer))
    # A track's id is a whole number, and some are too large for a share; or all are 1, and follow a confidence.
    are_tracked = all(row[-1].is_integer() for row in longer) and any(row[-1] >= NO_SHARE for row in longer)
    are_tracked |= all(row[-1] == 1 and 0 < row[-2] < 1 for row in longer) and len(longer) > 1

    def box_of(row: Numbers) -> Box:
        if len(row) > BOX and (are_tracked or row[-1] >= NO_SHARE):
            row = row[:-1]
        if start_with_box or len(row) <= BOX + 1:
            return box_centred_on(*row[:BOX])
        return box_around(row[: len(row) // 2 * 2])  # an odd one at the end is a confidence

    return box_of


def seem_to_be_poses(rows: Sequence[Numbers]) -> bool:
    """For key points with no visibility, or with a confidence in its place, which look like outlines."""
    longer = [row for row in rows if len(row) >= BOX + 2 * FEWEST_KEY_POINTS]
    if len({len(row) for row in longer}) != 1 or _have_key_points(longer):
        return False
    return any(_hold_key_points(np.array(longer), numbers_a_point) for numbers_a_point in (2, 3))


def _hold_key_points(rows: np.ndarray, numbers_a_point: int) -> bool:
    """Whether the points lie in the leading box, whose four numbers make no sense as the start of an outline."""
    count = (rows.shape[1] - BOX) // numbers_a_point
    if count < FEWEST_KEY_POINTS or not np.isfinite(rows).all():
        return False
    centres = rows[:, None, :2]
    sizes = rows[:, None, 2:BOX]
    points = rows[:, BOX : BOX + count * numbers_a_point].reshape(len(rows), count, -1)[..., :2]
    are_hidden = ~points.any(axis=2, keepdims=True)
    shifts = np.where(are_hidden, 0, points - centres)
    offsets = np.abs(shifts)
    are_inside = (offsets <= (0.5 + OVERHANG) * sizes).all(axis=(1, 2))
    # An outline's second point is no further from its first than the furthest of the others is, give or take.
    are_apart = np.linalg.norm(sizes - centres, axis=2)[:, 0] > 2 * np.linalg.norm(offsets, axis=2).max(axis=1)
    # And its first point lies on its edge, where a box's centre lies amid the key points.
    are_amid = (np.abs(shifts.min(axis=1) + shifts.max(axis=1)) < np.ptp(shifts, axis=1) / 2).all(axis=1)
    return bool(are_inside.mean() >= USUALLY and (are_apart.mean() > 1 - USUALLY or are_amid.mean() > 0.5))


def _is_tracked_box(row: Numbers) -> bool:
    return len(row) == BOX + 2 and any(number.is_integer() for number in row[BOX:])


def _have_key_points(rows: Sequence[Numbers]) -> bool:
    """Whether each is a box followed by as many triples of x, y and visibility as the others."""
    lengths = {len(row) for row in rows}
    if len(lengths) != 1 or (lengths.pop() - BOX) % 3:
        return False
    return all(number in VISIBILITIES for row in rows for number in row[BOX + 2 :: 3])
