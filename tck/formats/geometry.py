"""The upright box around each shape that a tool can draw."""

import math

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[float, float]  # width, height


def box_around(points: ArrayLike) -> Box:
    """`points` are pairs of x and y, or those numbers in one row."""
    pairs = np.asarray(points, float).reshape(-1, 2)
    left, top = pairs.min(axis=0).tolist()
    right, bottom = pairs.max(axis=0).tolist()
    return left, top, right, bottom


def box_centred_on(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def corners_of(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def box_around_turned(box: Box, degrees: float, pivot: ArrayLike | None = None) -> Box:
    """The upright box around one that is turned clockwise about `pivot`, or else about its centre."""
    if not degrees:
        return box
    corners = corners_of(box)
    centre = corners.mean(axis=0) if pivot is None else np.asarray(pivot)
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    with np.errstate(all="ignore"):  # an edge that is no finite number is refused later, with its place
        return box_around((corners - centre) @ np.array([[cosine, sine], [-sine, cosine]]) + centre)


def box_around_ellipse(x: float, y: float, across: float, down: float, degrees: float) -> Box:
    """`x` and `y` are its centre. `across` and `down` are its radii, before it is turned."""
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    width = 2 * math.hypot(across * cosine, down * sine)
    height = 2 * math.hypot(across * sine, down * cosine)
    return box_centred_on(x, y, width, height)
