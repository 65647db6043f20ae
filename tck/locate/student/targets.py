"""What the finder should give for a scene: a bump at each thing's centre, and its box there (Zhou et al., 2019)."""

import numpy as np

from tck.locate.boxes import areas, centres, longer_sides
from tck.locate.student.scales import LARGEST, SMALLEST, STRIDE, UNIT

# The channels of a target.
BUMP = 0
DISTANCES = slice(1, 5)
BOX_WEIGHT = 5
KNOWN = 6

SPREAD = 0.09  # of a box's sides; the deviation of the bump at its centre
LEAST_SPREAD = 2.0  # pixels that are added to it
BOX_BUMP = 0.1  # cells that are this high on a thing's bump learn its box
NEAREST_EDGE = 2.0  # pixels; so that every distance has a logarithm
MIDDLE = 0.35  # of a box's sides, each way from its centre
LEEWAY = 1.15  # times LARGEST, since a turned thing's box is longer than the thing


def targets(boxes: np.ndarray, unsure: np.ndarray, cells: int) -> np.ndarray:
    """[cells, cells, 7]. Nothing is learned about the middle of an `unsure` box.

    A thing that is too small or too large for a level need not be found there, but its box is still learned. So a
    level that does find it gives its true size, and can be overruled for that.
    """
    wanted = np.zeros((cells, cells, 7), np.float32)
    wanted[..., KNOWN] = 1
    places = (np.arange(cells) + 0.5) * STRIDE
    fits = (longer_sides(boxes) >= SMALLEST) & (longer_sides(boxes) <= LEEWAY * LARGEST)
    for box in np.vstack([unsure, boxes[~fits]]):
        near = np.abs(places - centres(box)[:, None]) < (MIDDLE * (box[2:] - box[:2]) + STRIDE / 2)[:, None]
        wanted[np.outer(near[1], near[0]), KNOWN] = 0

    highest = np.zeros((cells, cells))
    for at in np.argsort(-areas(boxes)):
        box = boxes[at]
        bump = _bump(box, places)
        rows, columns = np.nonzero((bump > BOX_BUMP) & (bump >= highest))
        x = places[columns]
        y = places[rows]
        distances = np.column_stack([x - box[0], y - box[1], box[2] - x, box[3] - y])
        wanted[rows, columns, DISTANCES] = np.log(np.maximum(distances, NEAREST_EDGE) / UNIT)
        wanted[rows, columns, BOX_WEIGHT] = bump[rows, columns] / bump.sum()
        highest = np.maximum(highest, bump)
        if fits[at]:
            wanted[..., BUMP] = np.maximum(wanted[..., BUMP], bump)
    return wanted


def _bump(box: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Exactly 1 in the cell that holds the box's centre."""
    middle = places[np.minimum(centres(box) // STRIDE, len(places) - 1).astype(int)]
    deviations = SPREAD * (box[2:] - box[:2]) + LEAST_SPREAD
    across, down = np.exp(-((places - middle[:, None]) ** 2) / (2 * deviations[:, None] ** 2))
    return np.outer(down, across)
