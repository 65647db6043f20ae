"""The zones of a fixed camera: named places in its picture, each of which is in one state at a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from tck.errors import TckError

Crop = tuple[int, int, int, int]
"""X, Y, width and height, in pixels of the image as displayed."""
Outline = tuple[tuple[float, float], ...]

UNNAMED = "zone"  # the one that a crop makes
# A camera's second stream may be squeezed from 16:9 to 11:9. A picture that differs by more is of something else.
MOST_SQUEEZED = 1.5
OVERSAMPLING = 1.5  # a zone is read at so many times the network's size, so that no fine pattern is skipped


def parse_crop(crop: Crop | str) -> Crop:
    text = crop if isinstance(crop, str) else ",".join(map(str, crop))
    match = re.fullmatch(r"(\d{1,6}),(\d{1,6}),([1-9]\d{0,5}),([1-9]\d{0,5})", text.replace(" ", ""))
    if not match:
        raise TckError(f"The crop {text!r} is not X,Y,W,H in whole pixels. Write, say, 100,50,320,240.")
    x, y, width, height = map(int, match.groups())
    return x, y, width, height


def could_be_squeezed(shape: Sequence[int], whole: Sequence[int]) -> bool:
    """Whether a picture of this height and width may show the same as one of those."""
    return 1 / MOST_SQUEEZED < shape[1] / shape[0] * whole[0] / whole[1] < MOST_SQUEEZED


def outline_of(crop: Crop) -> Outline:
    x, y, width, height = crop
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


@dataclass(frozen=True)
class ZoneMap:
    names: tuple[str, ...]
    outlines: tuple[Outline, ...]
    size: tuple[int, int]  # the width and height of the frame that their points refer to

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """From the config's `zones`."""
        outlines = (tuple((x, y) for x, y in zone["points"]) for zone in stored["zone"])
        width, height = stored["size"]
        return cls(tuple(zone["name"] for zone in stored["zone"]), tuple(outlines), (width, height))

    def stored(self) -> dict[str, Any]:
        zones = zip(self.names, self.outlines, strict=True)
        return {"size": self.size, "zone": [{"name": name, "points": points} for name, points in zones]}

    @cached_property
    def corners(self) -> np.ndarray:
        """[zones, 4, 2], in shares of the frame's sides: clockwise from the top left, however they were drawn."""
        return np.stack([*map(_four_corners, self.outlines)]) / np.array(self.size, np.float32)

    def boxes_in(self, shape: Sequence[int]) -> np.ndarray:
        """Round each zone, in pixels of a picture whose array has this `shape`."""
        boxes = [np.concatenate([np.min(points, axis=0), np.max(points, axis=0)]) for points in self.outlines]
        return np.array(boxes) * np.tile(np.divide([shape[1], shape[0]], self.size), 2)

    def working_size(self, side: int) -> tuple[int, int]:
        """The least width and height of a frame at which every zone still fills a network of this side."""
        edges = (self.corners - np.roll(self.corners, 1, axis=1)) * self.size
        scale = min(1, OVERSAMPLING * side / np.linalg.norm(edges, axis=2).max(axis=1).min())
        width, height = (max(round(scale * length), 1) for length in self.size)
        return width, height

    def check_shape(self, shape: Sequence[int], name: object) -> None:
        width, height = self.size
        if not could_be_squeezed(shape, (height, width)):
            raise TckError(
                f"{name}: is {shape[1]}×{shape[0]}, but the zones are of a {width}×{height} frame. "
                "Give whole frames from that camera."
            )

    def check_inside(self, where: object) -> None:
        for name, corners in zip(self.names, self.corners, strict=True):
            if not ((corners.mean(axis=0) > 0) & (corners.mean(axis=0) < 1)).all():
                width, height = self.size
                raise TckError(
                    f"{where}: {name!r} lies outside the frame, which is {width}×{height}. Check its points."
                )


def _four_corners(outline: Outline) -> np.ndarray:
    """An outline with more or fewer gets those of the smallest rectangle round it."""
    points = np.array(outline, np.float32)
    hull = cv2.convexHull(points)[:, 0]
    corners = hull if len(hull) == 4 else cv2.boxPoints(cv2.minAreaRect(points))
    across, down = (corners - corners.mean(axis=0)).T
    clockwise = corners[np.argsort(np.arctan2(down, across))]
    return np.roll(clockwise, -int(clockwise.sum(axis=1).argmin()), axis=0)
