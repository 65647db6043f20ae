"""How large the things usually are and how they lie, judged from their photos; and poses drawn to match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tck.locate.paste.sprite import Pose, Sprite
from tck.locate.student.scales import LARGEST, LEVELS, SMALLEST

UPRIGHT = 15.0  # degrees that a standing thing leans at most
LYING = 15.0  # degrees of slant in a tenth of the photos, from which things are taken to lie any way round
ASKEW = 0.4  # the share of such things that are turned at random; the rest are laid straight, as people mostly do
SIDEWAYS = 0.3  # the share of the straight ones that are turned by quarters
TOPPLED = 0.1  # the share of standing things that lie any way round all the same
RELATIVE = (0.7, 1.4)  # the least and most that a thing's size is beside its neighbours'
BESIDE = 0.5  # the chance that a thing is put right by another
TOUCHING = (0.35, 0.9)  # of their length; how far apart their middles then are
SMALL_TOO = 0.4  # the share of sizes that are drawn from a range that reaches below SMALLEST
LARGE_TOO = 0.15  # and far above LARGEST


@dataclass(frozen=True)
class Habits:
    usual_size: float  # as a share of a picture's longer side
    any_way_round: bool

    @classmethod
    def of(cls, sprites: Sequence[Sprite]) -> "Habits":
        slant = np.quantile([abs(sprite.slant) for sprite in sprites], 0.9)
        return cls(float(np.median([sprite.size for sprite in sprites])), bool(slant > LYING))

    def shown_length(self, side: int, rng: np.random.Generator) -> float:
        """About a usual thing's size, at one of the levels that should find it."""
        lengths = self.usual_size * side * rng.uniform(0.75, 1.3) / 2.0 ** np.arange(LEVELS)
        fitting = lengths[(lengths > 0.35 * LARGEST) & (lengths < LARGEST)]
        return float(rng.choice(fitting) if len(fitting) else np.clip(lengths[0], SMALLEST, LARGEST))

    def crowd(self, sprites: Sequence[Sprite], patch: int, length: float, rng: np.random.Generator) -> list[Pose]:
        """`length` is that of a usual thing among them."""
        poses: list[Pose] = []
        for sprite in sprites:
            place = rng.uniform(0.05, 0.95, 2) * patch
            if poses and rng.random() < BESIDE:
                place = poses[rng.integers(len(poses))].place + step_aside(length, rng)
            relative = float(np.clip(sprite.size / self.usual_size, *RELATIVE) * rng.uniform(0.88, 1.12))
            poses.append(self.pose(sprite, place, length * relative, rng))
        return poses

    def pose(self, sprite: Sprite, place: np.ndarray, length: float, rng: np.random.Generator) -> Pose:
        if rng.random() < (ASKEW if self.any_way_round else TOPPLED):
            return Pose(place, length, rng.uniform(-180, 180), squash=0.3)
        if not self.any_way_round:
            return Pose(place, length, rng.uniform(-UPRIGHT, UPRIGHT))
        quarters = rng.integers(4) if rng.random() < SIDEWAYS else 0
        return Pose(place, length, sprite.slant + 90 * quarters + rng.normal(0, 5), squash=0.2)


def any_length(rng: np.random.Generator) -> float:
    """Mostly of the upper half of the sizes, which every level meets, but some are too small, and some too large."""
    least = 0.7 * SMALLEST if rng.random() < SMALL_TOO else LARGEST / 2.2
    most = 3 * LARGEST if rng.random() < LARGE_TOO else LARGEST
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def step_aside(length: float, rng: np.random.Generator) -> np.ndarray:
    direction = rng.uniform(0, 2 * np.pi)
    return length * rng.uniform(*TOUCHING) * np.array([np.cos(direction), np.sin(direction)])
