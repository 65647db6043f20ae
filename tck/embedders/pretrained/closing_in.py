"""Closing in on a thing that stands before a plain backdrop, so that it looks the same wherever it stands.

The picture's edges say where the thing is, and how far it reaches. A picture with edges all over stays as it is.
"""

import keras
import numpy as np
from keras import layers, ops

from tck.embedders.mobilenet import standardised
from tck.embedders.pretrained.fixed import convolved, linear

SIDE = 32  # pixels, at which edges are looked for
FAINTEST_EDGE = 0.6  # in the picture's deviations, summed over channels and both directions; shading stays below it
FULL_EDGE = 1.5  # above the faintest; a stronger one counts no more, or print would outweigh the outline
EVERYWHERE = 0.003  # so that a blank picture, or one with a speck, stays as it is
FILLING = 0.24  # the deviation of the edges' places, in sides, of a thing that fills its picture
CLOSEST = 0.5  # the least share of the side that is kept
OVERHANG = 2.0  # times as far off the middle as would keep the view inside the picture, for a thing at its rim


def closed_in(image: keras.KerasTensor) -> keras.KerasTensor:
    """The picture at the same size."""
    size = image.shape[1]
    row, column, spread = _edge_moments(image)
    # The root goes only half the way, since two things may differ in nothing but size.
    share = ops.clip(ops.sqrt(spread / FILLING), CLOSEST, 1.0)
    room = OVERHANG * (1 - share) / 2
    planes = ops.transpose(image, (0, 3, 1, 2))
    for middle in (column, row):  # each pass resamples the last axis, and then swaps the two
        matrix = _resampling(ops.minimum(ops.maximum(middle, -room), room), share, size)
        lines = ops.matmul(ops.reshape(planes, (-1, 3 * size, size)), matrix)
        planes = ops.transpose(ops.reshape(lines, (-1, 3, size, size)), (0, 1, 3, 2))
    return ops.transpose(planes, (0, 2, 3, 1))


def _edge_moments(image: keras.KerasTensor) -> tuple[keras.KerasTensor, keras.KerasTensor, keras.KerasTensor]:
    """The mean row and column of the edges, and their deviation: each [batch, 1], in sides from the middle."""
    size = image.shape[1]
    pool = max(1, size // SIDE)
    small = standardised(layers.AveragePooling2D(pool)(image))
    steps = np.array([[[0, 0], [-1, 1]], [[0, -1], [0, 1]]])  # across, and down
    kernel = np.einsum("drc,io->rcido", np.concatenate([steps, -steps]), np.eye(3)).reshape(2, 2, 3, 12)
    rises = layers.ReLU()(convolved(small, kernel))
    edges = ops.clip(linear(rises, np.ones((12, 1)), np.array([-FAINTEST_EDGE])), 0.0, FULL_EDGE)

    side = edges.shape[1]
    rows, columns = ((np.indices((side, side)) + 1) * pool / size - 0.5).reshape(2, -1)
    flat = ops.reshape(edges, (-1, side**2))

    def total(values: np.ndarray) -> keras.KerasTensor:
        return linear(flat, values[:, None], EVERYWHERE * values.sum(keepdims=True))

    mass = total(np.ones(side**2))
    row, column, squares = (total(values) / mass for values in (rows, columns, rows**2 + columns**2))
    return row, column, ops.sqrt(layers.ReLU()(squares - row * row - column * column) / 2 + 1e-6)


def _resampling(middle: keras.KerasTensor, share: keras.KerasTensor, size: int) -> keras.KerasTensor:
    """[batch, old pixel, new pixel]: linear interpolation, which repeats the rim."""
    pixels = np.arange(size, dtype=np.float32)
    centre = (size - 1) / 2
    places = linear(
        ops.concatenate([middle, share], axis=1),
        np.stack([np.full(size, size), pixels - centre]),
        np.full(size, centre),
    )
    places = ops.reshape(ops.clip(places, 0.0, size - 1.0), (-1, 1, size))
    return layers.ReLU()(1 - ops.abs(places - pixels[None, :, None]))
