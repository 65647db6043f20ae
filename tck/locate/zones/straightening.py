"""From a frame to a square picture of each zone. It exists only as a graph, which tck runs as an export does."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from tck.data.zones import ZoneMap
from tck.media.blind import DARK

if TYPE_CHECKING:
    from tck.base.graphs import Builder

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
CELLS = 32  # a side, of the glance by which a frame is judged as a whole
NIGHT = (60.0, 80.0)  # grey levels: a frame's mean by night, and from where it is day
# Grey levels by which a cell differs from those around it, on average: where a frame shows nothing, and something.
BLANK = (0.25, 0.5)


def straightened(build: "Builder", image: str, zones: ZoneMap, side: int, output: str) -> str:
    """uint8 [frames, height, width, 3] to [frames × zones, side, side, 3]."""
    from onnx import TensorProto

    planes = build.Transpose(image, perm=[0, 3, 1, 2])
    sizes = build.Concat(build.Shape(planes, end=2), zones.working_size(side)[::-1], axis=0)
    frames = build.floats(build.Resize(planes, "", "", sizes, mode="linear", antialias=1, exclude_outside=1))
    grid = build.Expand(_grid(zones, side), build.Concat(build.Shape(image, end=1), [1, 1, 1], axis=0))
    squares = build.Reshape(build.GridSample(frames, grid, padding_mode="border"), [0, 3, -1, side**2])
    squares = _in_context(build, frames, squares)
    pixels = build.Cast(build.Clip(build.Add(squares, 0.5), 0.0, 255.0), to=TensorProto.UINT8)
    return build.Reshape(build.Transpose(pixels, perm=[0, 2, 3, 1]), [-1, side, side, 3], output=output)


def _grid(zones: ZoneMap, side: int) -> np.ndarray:
    """[1, zones × side, side, 2]: where each pixel lies in the frame, from -1 to 1."""
    middles = (np.indices((side, side))[::-1].transpose(1, 2, 0) + 0.5) / side
    maps = (cv2.getPerspectiveTransform(SQUARE, corners) for corners in zones.corners)
    return 2 * np.concatenate([cv2.perspectiveTransform(middles, matrix) for matrix in maps])[None] - 1


def _in_context(build: "Builder", frames: str, squares: str) -> str:
    """Bare ground at night looks just like a dark cloth by day, or a lens cap. Only the whole frame tells which.

    So a zone may be darker than `DARK` only in a frame that is dark too, and a frame that shows nothing has flat zones.
    """
    sizes = build.Concat(build.Shape(frames, end=2), [CELLS, CELLS], axis=0)
    cells = build.ReduceMean(build.Resize(frames, "", "", sizes, mode="linear", antialias=1, exclude_outside=1), [1])
    around = build.AveragePool(cells, kernel_shape=[3, 3])
    detail = build.ReduceMean(build.Abs(build.Sub(build.Slice(cells, [1, 1], [-1, -1], [2, 3]), around)), [2, 3])
    shows = _ramp(build, detail, *BLANK)
    is_night = build.Mul(shows, _ramp(build, build.ReduceMean(cells, [2, 3]), *NIGHT[::-1]))
    means = build.ReduceMean(squares, [1, 3])
    lift = build.Mul(build.Relu(build.Sub(DARK, means)), build.Sub(1.0, is_night))
    return build.Add(build.Mul(squares, shows), build.Add(lift, build.Mul(means, build.Sub(1.0, shows))))


def _ramp(build: "Builder", value: str, zero: float, one: float) -> str:
    return build.Clip(build.Div(build.Sub(value, zero), one - zero), 0.0, 1.0)
