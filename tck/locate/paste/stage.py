"""The stage: it sets cut-outs among each other on a backdrop, and films them.

Half of its scenes are like the user's own pictures, in backdrop and size. The others are of any room and any size.
"""

import copy
from collections.abc import Collection, Sequence

import cv2
import numpy as np

from tck.data.pictures import Picture
from tck.data.runs import evenly
from tck.locate.boxes import MARGIN, areas, box_of, longer_sides, region, window
from tck.locate.paste.backdrops import Backdrops, Canvas, Scene, bounded
from tck.locate.paste.painting import filmed
from tck.locate.paste.sprite import Pose, Sprite, draw
from tck.locate.student.scales import LARGEST, LEVELS, SMALLEST

AS_SHOWN = 0.5  # the share of scenes that keep to the user's backdrops and sizes
UPRIGHT = 15.0  # degrees that a standing thing leans at most
LYING = 15.0  # degrees of slant in the photos, from which things are taken to lie any way round
SEEN = 0.3  # the share of a thing that must show for it to be found
NAMEABLE = 0.45  # and to be named
BESIDE = 0.5  # the chance that a thing is put right by another
DISGUISED = 0.1  # the share of things that get other colours, so that later classes are found too
SEEN_THROUGH = 0.35  # the share of things that are drawn as if they might be of glass
TOPPLED = 0.1  # the share of standing things that lie any way round all the same
BOX_ERROR = 0.035  # of a box's longer side; how far the finder's edges stray
MOST_SPRITES = 2000  # about 100 MB
ROOM_SIDE = 320  # pixels
NOBODY = -1  # in a map of which thing shows at each pixel


class Stage:
    """`side` is the longer side of a picture as the finder sees it. `cut_outs` has a list for each class."""

    def __init__(self, cut_outs: Collection[Sequence[Picture]], scenes: Sequence[Scene], side: int) -> None:
        each = max(1, MOST_SPRITES // len(cut_outs))
        self.sprites = [[*map(Sprite.of, evenly(group, each))] for group in cut_outs]
        self.side = side
        self._set(scenes)
        every = [sprite for group in self.sprites for sprite in group]
        self.usual_size = float(np.median([sprite.size for sprite in every]))
        self.any_way_round = bool(np.quantile([abs(sprite.slant) for sprite in every], 0.9) > LYING)

    def _set(self, scenes: Sequence[Scene]) -> None:
        self.scenes = bounded(scenes)
        self.backdrops = Backdrops(self.scenes)
        self.boxed = [at for at, scene in enumerate(self.scenes) if not scene.is_bare]

    def with_more(self, scenes: Sequence[Scene]) -> "Stage":
        stage = copy.copy(self)
        if scenes:
            stage._set([*self.scenes, *scenes])
        return stage

    def reference(self, side: int, rng: np.random.Generator) -> np.ndarray:
        """A picture with a few things in plain view."""
        pixels = self.backdrops.foreign(side, rng)
        for place in np.array([[0.25, 0.3], [0.7, 0.35], [0.5, 0.75]]):
            draw(pixels, self._sprite(rng), Pose(place * side, side / 4), rng)
        return pixels

    def scene(self, patch: int, rng: np.random.Generator) -> Canvas:
        """A square of a training picture. Its boxes are of what shows, whatever its size."""
        as_shown = rng.random() < AS_SHOWN
        length = self._shown_length(rng) if as_shown else _any_length(rng)
        canvas = self._backdrop(patch, length, as_shown, rng)
        room = min((patch / length) ** 2, 8)
        count = 0 if len(canvas.boxes) and rng.random() < 0.6 else int(rng.uniform(0, 2.5 + room))
        sprites = [self._sprite(rng) for _ in range(count)]
        poses: list[Pose] = []
        for sprite in sprites:
            place = rng.uniform(0.05, 0.95, 2) * patch
            if poses and rng.random() < BESIDE:
                place = poses[rng.integers(len(poses))].place + _step(length, rng)
            poses.append(self._pose(sprite, place, length * self._relative(sprite, rng), rng))
        sprites = [sprite.recoloured(rng) if rng.random() < DISGUISED else sprite for sprite in sprites]
        owner, whole = _draw_all(canvas.pixels, sprites, poses, rng)

        showing = np.bincount(owner.ravel() - NOBODY, minlength=count + 1)[1:]
        pasted = np.array([box_of(owner == at) for at in range(count)]).reshape(-1, 4)
        real = canvas.boxes.clip(0, patch)
        real_showing = np.array([(owner[window(box, owner.shape, 0)] == NOBODY).sum() for box in real])
        shares = np.concatenate([showing / np.maximum(whole, 1), real_showing / np.maximum(areas(canvas.boxes), 1)])
        lengths = np.concatenate([[pose.length for pose in poses], longer_sides(canvas.boxes)])
        boxes = np.vstack([pasted, real])
        # A part of something far too large is no thing at this level: a coarser one finds all of it.
        fits = lengths < 1.6 * LARGEST
        glimpsed = fits & (shares > SEEN / 2) & (shares <= SEEN)
        unsure = np.vstack([canvas.unsure, boxes[glimpsed]])
        return _mirrored_or_not(Canvas(filmed(canvas.pixels, rng), boxes[fits & (shares > SEEN)], unsure), rng)

    def copy_of(self, sprite: Sprite, size: int, rng: np.random.Generator) -> np.ndarray:
        """The region that the finder would give of this thing among others, `size` pixels wide."""
        canvas, box = self.among_others(sprite, size, rng)
        return _shown(canvas, strayed(box, rng), size, rng)

    def room(self, rng: np.random.Generator) -> np.ndarray:
        """A cluttered picture that has none of the things in it."""
        pixels = self.backdrops.foreign(ROOM_SIDE, rng)
        self.backdrops.litter(pixels, 12, ROOM_SIDE / 5, rng)
        return filmed(pixels, rng)

    def among_others(self, sprite: Sprite, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A small picture with this thing in its middle, large enough for a region of `size`, and the thing's box."""
        length = size / MARGIN
        patch = size * 3 // 2
        middle = np.full(2, patch / 2)
        for neighbours in (*rng.integers(4, size=3), 0):
            canvas = self._bare_backdrop(patch, length / sprite.size, length, rng.random() < AS_SHOWN, rng)
            others = [self._sprite(rng) for _ in range(neighbours)]
            poses = [self._pose(sprite, middle, length, rng)]
            for other in others:
                relative = np.clip(other.size / sprite.size, 0.7, 1.4)
                poses.append(self._pose(other, middle + _step(length, rng), length * relative, rng))
            owner, whole = _draw_all(canvas, [sprite, *others], poses, rng)
            if (owner == 0).sum() > NAMEABLE * whole[0]:
                break
        return canvas, box_of(owner == 0)

    def _shown_length(self, rng: np.random.Generator) -> float:
        """A usual thing's size, at one of the levels that should find it."""
        lengths = self.usual_size * self.side * rng.uniform(0.75, 1.3) / 2.0 ** np.arange(LEVELS)
        fitting = lengths[(lengths > 0.35 * LARGEST) & (lengths < LARGEST)]
        return float(rng.choice(fitting) if len(fitting) else np.clip(lengths[0], SMALLEST, LARGEST))

    def _backdrop(self, patch: int, length: float, as_shown: bool, rng: np.random.Generator) -> Canvas:
        side = length / self.usual_size
        if not self.boxed or rng.random() < 0.55:
            return Canvas(self._bare_backdrop(patch, side, length, as_shown, rng))
        at = self.boxed[rng.integers(len(self.boxed))]
        level = min(rng.geometric(0.45), LEVELS) - 1
        return self.backdrops.own(at, patch, self.side * rng.uniform(0.7, 1.3) / 2**level, rng)

    def _bare_backdrop(
        self, patch: int, side: float, length: float, as_shown: bool, rng: np.random.Generator
    ) -> np.ndarray:
        own = self.backdrops.own_bare
        if as_shown and own:
            pixels = self.backdrops.own(own[rng.integers(len(own))], patch, side, rng).pixels
            self.backdrops.litter(pixels, int(rng.integers(2)), length, rng)
        else:
            pixels = self.backdrops.foreign(patch, rng)
            self.backdrops.litter(pixels, int(rng.integers(9)), length, rng)
        return pixels

    def _sprite(self, rng: np.random.Generator) -> Sprite:
        group = self.sprites[rng.integers(len(self.sprites))]
        return group[rng.integers(len(group))]

    def _relative(self, sprite: Sprite, rng: np.random.Generator) -> float:
        return float(np.clip(sprite.size / self.usual_size, 0.7, 1.4) * rng.uniform(0.88, 1.12))

    def _pose(self, sprite: Sprite, place: np.ndarray, length: float, rng: np.random.Generator) -> Pose:
        if rng.random() < (0.4 if self.any_way_round else TOPPLED):
            return Pose(place, length, rng.uniform(-180, 180), squash=0.3)
        if not self.any_way_round:
            return Pose(place, length, rng.uniform(-UPRIGHT, UPRIGHT))
        # Even things that may lie any way round are most often stood or laid straight.
        quarters = rng.integers(4) if rng.random() < 0.3 else 0
        return Pose(place, length, sprite.slant + 90 * quarters + rng.normal(0, 5), squash=0.2)


def strayed(box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    inwards = rng.exponential(BOX_ERROR / 2, 4) * [1, 1, -1, -1]  # a cut-out may have kept some of its shadow
    return box + (rng.normal(0, BOX_ERROR, 4) + inwards.clip(-0.15, 0.15)) * longer_sides(box)


def refilmed(pixels: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """A region again, as another camera and another slip of the finder would give it."""
    pixels = cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)
    rim = size // 4
    box = rim + size / 2 + size / MARGIN / 2 * np.array([-1, -1, 1, 1])
    return _shown(cv2.copyMakeBorder(pixels, rim, rim, rim, rim, cv2.BORDER_REFLECT), strayed(box, rng), size, rng)


def _shown(canvas: np.ndarray, box: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Some regions lose detail, as those of a far thing do."""
    pixels = region(canvas, box)
    if rng.random() < 0.4:
        coarse = round(size * rng.uniform(0.3, 0.8))
        pixels = cv2.resize(pixels, (coarse, coarse), interpolation=cv2.INTER_AREA)
    return filmed(cv2.resize(pixels, (size, size)), rng)


def _any_length(rng: np.random.Generator) -> float:
    """Mostly of the upper sizes, which every level meets, but some are too small, and some too large."""
    least = 0.7 * SMALLEST if rng.random() < 0.4 else LARGEST / 2.2
    most = 3 * LARGEST if rng.random() < 0.15 else LARGEST
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _step(length: float, rng: np.random.Generator) -> np.ndarray:
    direction = rng.uniform(0, 2 * np.pi)
    return length * rng.uniform(0.35, 0.9) * np.array([np.cos(direction), np.sin(direction)])


def _draw_all(
    pixels: np.ndarray, sprites: Sequence[Sprite], poses: Sequence[Pose], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From back to front. Gives which thing shows at each pixel, and each one's area if all of it showed."""
    owner = np.full(pixels.shape[:2], NOBODY, np.int8)
    whole = np.zeros(len(sprites))
    for at in sorted(range(len(sprites)), key=lambda at: poses[at].place[1] + poses[at].length / 2):
        sprite = sprites[at].seen_through if rng.random() < SEEN_THROUGH else sprites[at]
        drawn = draw(pixels, sprite, poses[at], rng)
        owner[drawn.part][drawn.mask] = at
        whole[at] = drawn.area
    return owner, whole


def _mirrored_or_not(canvas: Canvas, rng: np.random.Generator) -> Canvas:
    if rng.random() < 0.5:
        return canvas

    def mirrored(boxes: np.ndarray) -> np.ndarray:
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [len(canvas.pixels), 0, len(canvas.pixels), 0]

    return Canvas(canvas.pixels[:, ::-1], mirrored(canvas.boxes), mirrored(canvas.unsure))
