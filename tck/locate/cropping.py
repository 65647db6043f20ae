"""The region of a picture that an embedder is shown of a thing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tck.locate.boxes import MARGIN, square_around, window, with_room, without_room
from tck.media.images import shrink


@dataclass(frozen=True)
class Cropping:
    size: int  # the embedder's
    is_tight: bool  # whether a region is just the box that is given out, or else the square with its surroundings

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Cropping":
        return cls(config["size"], config.get("framing") == "box")

    def region(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        """At the picture's own scale."""
        if not self.is_tight:
            return square_around(image, box)
        inside = with_room(box).clip(1, np.tile(image.shape[1::-1], 2) - 1)
        return image[window(inside, image.shape, 0.51)]  # which leaves any box a pixel

    def small(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        return shrink(self.region(image, box), self.size)

    def box_in(self, region: np.ndarray) -> np.ndarray:
        """Where the thing is."""
        sides = np.array(region.shape[1::-1], np.float32)
        if self.is_tight:
            return without_room(np.concatenate([[0, 0], sides]))
        return np.concatenate([sides - sides / MARGIN, sides + sides / MARGIN]) / 2
