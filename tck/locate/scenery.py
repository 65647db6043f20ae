"""The scenes that a finder learns on: bare ones, and those whose things the user has boxed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tck.data.pictures import Picture

MOST_BARE = 48
MOST_BOXED = 500


@dataclass(frozen=True)
class Scene:
    picture: Picture
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))


def bounded(scenes: Sequence[Scene]) -> list[Scene]:
    """Evenly chosen, with no picture twice."""
    distinct = {scene.picture.jpeg(): scene for scene in scenes}.values()
    bare = [scene for scene in distinct if not len(scene.boxes)]
    boxed = [scene for scene in distinct if len(scene.boxes)]
    return [*_evenly(bare, MOST_BARE), *_evenly(boxed, MOST_BOXED)]


def _evenly(scenes: Sequence[Scene], most: int) -> list[Scene]:
    return [scenes[at] for at in np.linspace(0, len(scenes) - 1, min(len(scenes), most)).astype(int)]
