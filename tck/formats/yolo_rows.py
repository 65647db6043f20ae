"""A row of a YOLO label file: a class, then a box, an outline or a pose, then perhaps a confidence and a track.

Nothing in a row says which. Six numbers may be a triangle, or a box with a confidence and a track, so the kind is
judged from all the rows of a set together.
"""

from collections.abc import Callable, Sequence

from tck.formats.drawn import Box, box_around

Numbers = Sequence[float]  # a row, without its class

BOX = 4  # numbers: the centre's x and y, the width and the height
VISIBILITIES = (0, 1, 2)  # the third number of a key point
# Coordinates are shares of the picture, and overhang it only a little. A number from here up is something else.
NO_SHARE = 2


def box_reader(rows: Sequence[Numbers], are_poses: bool) -> Callable[[Numbers], Box]:
    """The way to get the box from each of these rows."""
    longer = [row for row in rows if len(row) > BOX + 1]
    if are_poses or _have_key_points(longer) or all(map(_is_tracked_box, longer)):
        return _leading_box
    are_tracked = all(row[-1].is_integer() for row in longer) and any(row[-1] >= NO_SHARE for row in longer)
    are_tracked |= all(row[-1] == 1 and 0 < row[-2] < 1 for row in longer) and len(longer) > 1

    def outlined_box(row: Numbers) -> Box:
        if len(row) > BOX and (are_tracked or row[-1] >= NO_SHARE):
            row = row[:-1]
        if len(row) <= BOX + 1:
            return _leading_box(row)
        return box_around(row[: len(row) // 2 * 2])  # an odd one at the end is a confidence

    return outlined_box


def _leading_box(row: Numbers) -> Box:
    x, y, width, height = row[:BOX]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _is_tracked_box(row: Numbers) -> bool:
    return len(row) == BOX + 2 and any(number.is_integer() for number in row[BOX:])


def _have_key_points(rows: Sequence[Numbers]) -> bool:
    """Whether each is a box followed by as many triples of x, y and visibility as the others."""
    lengths = {len(row) for row in rows}
    if len(lengths) != 1 or (lengths.pop() - BOX) % 3:
        return False
    return all(number in VISIBILITIES for row in rows for number in row[BOX + 2 :: 3])
