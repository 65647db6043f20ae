"""The stage: it sets cut-outs among each other on a backdrop, and films them.

Half of its scenes are like the user's own pictures, in backdrop and size. The others are of any room and any size.
"""

import copy
from collections.abc import Collection, Sequence

import numpy as np

from tck.data.pictures import Picture
from tck.data.runs import evenly
from tck.locate.boxes import box_of
from tck.locate.cropping import Cropping
from tck.locate.paste.backdrops import Backdrops, Canvas, Scene, bounded
from tck.locate.paste.crowd import boxes_after, draw_all, mirrored_or_not
from tck.locate.paste.habits import RELATIVE, Habits, any_length, step_aside
from tck.locate.paste.painting import filmed
from tck.locate.paste.regions import region_of, strayed
from tck.locate.paste.sprite import Sprite
from tck.locate.student.scales import LEVELS

AS_SHOWN = 0.5  # the share of scenes that keep to the user's backdrops and sizes
ON_BARE = 0.55  # the share that start from a bare scene, if there are scenes with things in them too
LEFT_ALONE = 0.6  # the share of patches with a real thing, into which nothing is pasted
FINER_FIRST = 0.45  # the chance that a real scene is shown at a level, if no finer one took it
ZOOM = (0.7, 1.3)  # of a real scene, about its level's size
MOST_A_PATCH = 8  # small things that a patch is taken to have room for
SCRAPS_AS_SHOWN = 1  # at most, on a patch
SCRAPS_ELSEWHERE = 8
SCRAPS_A_ROOM = 12
NAMEABLE = 0.45  # the share of a thing that must show for it to be named
DISGUISED = 0.1  # the share of things that get other colours, so that later classes are found too
MOST_SPRITES = 2000  # about 100 MB
ROOM_SIDE = 320  # pixels


class Stage:
    """`side` is the longer side of a picture as the finder sees it. `cut_outs` has a list for each class."""

    def __init__(self, cut_outs: Collection[Sequence[Picture]], scenes: Sequence[Scene], side: int) -> None:
        each = max(1, MOST_SPRITES // len(cut_outs))
        self.sprites = [[*map(Sprite.of, evenly(group, each))] for group in cut_outs]
        self.side = side
        self._set(bounded(scenes))
        self.habits = Habits.of([sprite for group in self.sprites for sprite in group])

    def _set(self, scenes: Sequence[Scene]) -> None:
        self.scenes = scenes
        self.backdrops = Backdrops(self.scenes)
        self.boxed = [at for at, scene in enumerate(self.scenes) if not scene.is_bare]

    def with_more(self, scenes: Sequence[Scene]) -> "Stage":
        """Those that it has already are the user's word, so none of them is displaced."""
        stage = copy.copy(self)
        if scenes:
            held = {scene.picture.jpeg() for scene in self.scenes}
            more = bounded([scene for scene in scenes if scene.picture.jpeg() not in held])
            stage._set(sorted([*self.scenes, *more], key=lambda scene: not scene.is_bare))
        return stage

    def scene(self, patch: int, rng: np.random.Generator) -> Canvas:
        """A square of a training picture. Its boxes are of what shows, whatever its size."""
        as_shown = rng.random() < AS_SHOWN
        length = self.habits.shown_length(self.side, rng) if as_shown else any_length(rng)
        canvas = self._backdrop(patch, length, as_shown, rng)
        room = min((patch / length) ** 2, MOST_A_PATCH)
        is_left_alone = len(canvas.boxes) > 0 and rng.random() < LEFT_ALONE
        count = 0 if is_left_alone else int(rng.uniform(0, 2.5 + room))
        sprites = [self._sprite(rng) for _ in range(count)]
        poses = self.habits.crowd(sprites, patch, length, rng)
        sprites = [sprite.recoloured(rng) if rng.random() < DISGUISED else sprite for sprite in sprites]
        boxes, unsure = boxes_after(canvas, poses, *draw_all(canvas.pixels, sprites, poses, rng))
        return mirrored_or_not(Canvas(filmed(canvas.pixels, rng), boxes, unsure), rng)

    def copy_of(self, sprite: Sprite, cropping: Cropping, rng: np.random.Generator) -> np.ndarray:
        """The region that the finder would give of this thing among others."""
        canvas, box = self.among_others(sprite, cropping.size, rng)
        return region_of(canvas, strayed(box, rng), cropping, rng)

    def room(self, rng: np.random.Generator) -> np.ndarray:
        """A cluttered picture that has none of the things in it."""
        pixels = self.backdrops.foreign(ROOM_SIDE, rng)
        self.backdrops.litter(pixels, SCRAPS_A_ROOM, ROOM_SIDE / 5, rng)
        return filmed(pixels, rng)

    def among_others(self, sprite: Sprite, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A small picture with this thing in its middle, large enough for a region of `size`, and the thing's box."""
        length = 0.9 * size
        patch = size * 3 // 2
        middle = np.full(2, patch / 2)
        for neighbours in (*rng.integers(4, size=3), 0):
            canvas = self._bare_backdrop(patch, length / sprite.size, length, rng.random() < AS_SHOWN, rng)
            others = [self._sprite(rng) for _ in range(neighbours)]
            poses = [self.habits.pose(sprite, middle, length, rng)]
            for other in others:
                relative = np.clip(other.size / sprite.size, *RELATIVE)
                poses.append(self.habits.pose(other, middle + step_aside(length, rng), length * relative, rng))
            owner, whole = draw_all(canvas, [sprite, *others], poses, rng)
            if (owner == 0).sum() > NAMEABLE * whole[0]:
                break
        return canvas, box_of(owner == 0)

    def _backdrop(self, patch: int, length: float, as_shown: bool, rng: np.random.Generator) -> Canvas:
        side = length / self.habits.usual_size
        if not self.boxed or rng.random() < ON_BARE:
            return Canvas(self._bare_backdrop(patch, side, length, as_shown, rng))
        at = self.boxed[rng.integers(len(self.boxed))]
        level = min(rng.geometric(FINER_FIRST), LEVELS) - 1
        return self.backdrops.own(at, patch, self.side * rng.uniform(*ZOOM) / 2**level, rng)

    def _bare_backdrop(
        self, patch: int, side: float, length: float, as_shown: bool, rng: np.random.Generator
    ) -> np.ndarray:
        own = self.backdrops.own_bare
        if as_shown and own:
            pixels = self.backdrops.own(own[rng.integers(len(own))], patch, side, rng).pixels
            self.backdrops.litter(pixels, int(rng.integers(SCRAPS_AS_SHOWN + 1)), length, rng)
        else:
            pixels = self.backdrops.foreign(patch, rng)
            self.backdrops.litter(pixels, int(rng.integers(SCRAPS_ELSEWHERE + 1)), length, rng)
        return pixels

    def _sprite(self, rng: np.random.Generator) -> Sprite:
        group = self.sprites[rng.integers(len(self.sprites))]
        return group[rng.integers(len(group))]
