"""Pasting cut-outs into scenes, with overlap, scale, shadow and distractors (after Dwibedi et al., 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tck.data.pictures import Picture
from tck.locate.boxes import MARGIN, areas, box_of, longer_sides, region, window
from tck.locate.cutting import SIDE
from tck.locate.scenery import Scene
from tck.media.images import shrink

SPRITE_SIDE = 160  # pixels; no thing is drawn much larger
AMONG_OTHERS = 0.15  # of a picture's side; a thing that was photographed larger will be met this small too
ZOOM = (0.7, 1.4)
UPRIGHT, LYING = (
    20.0,
    15.0,
)  # degrees: how far a standing thing leans; and a slant from which things are taken to lie any way round
SEEN, NAMEABLE = 0.3, 0.45  # the share of a thing that must show, to be found and to be named
BESIDE = 0.6  # the chance that a thing is put right by another
DISGUISED = 0.15  # the share of things that get other colours and proportions, so that later classes are found too
BOX_ERROR = 0.035  # of a box's longer side; how far the finder's edges stray


@dataclass(frozen=True)
class Sprite:
    pixels: np.ndarray  # RGBA, a region
    size: float  # its box's longer side, as a share of its picture's

    @classmethod
    def of(cls, thing: Picture) -> "Sprite":
        pixels = thing.with_mask()
        side = min(len(pixels), SPRITE_SIDE)
        return cls(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA), len(pixels) / MARGIN / SIDE)

    @property
    def slant(self) -> float:
        """Degrees between the nearest axis and the smallest rectangle around it; 0 if that fits no better."""
        outline = cv2.findNonZero((self.pixels[..., 3] > 127).view(np.uint8))
        _, sides, angle = cv2.minAreaRect(outline)
        return abs((angle + 45) % 90 - 45) if np.prod(sides) < 0.8 * areas(box_of(self.pixels[..., 3])) else 0


class Stage:
    """Sizes and tilts follow those of the things that it is given."""

    def __init__(self, things: Sequence[Picture], scenes: Sequence[Scene]) -> None:
        self.sprites, self.scenes = [*map(Sprite.of, things)], scenes
        self.usual_size = float(np.median([sprite.size for sprite in self.sprites]))
        slant = float(np.quantile([sprite.slant for sprite in self.sprites], 0.9))
        self.tilt = 180.0 if slant > LYING else UPRIGHT
        self._backdrop = lru_cache(128)(lambda at, side: shrink(self.scenes[at].picture.image(), side))

    def _zoom(self, rng: np.random.Generator) -> float:
        return float(np.exp(rng.uniform(*np.log([ZOOM[0] * min(1, AMONG_OTHERS / self.usual_size), ZOOM[1]]))))

    def scene(self, patch: int, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A square `patch` of a picture whose longer side is `side`, and the boxes of the things that show in it."""
        canvas, drawn = self._canvas(patch, side, rng)
        zoom = self._zoom(rng)
        room = (patch / (zoom * side * self.usual_size)) ** 2
        count = 0 if len(drawn) and rng.random() < 0.6 else int(rng.uniform(0, 3 + min(room * 1.5, 12)))
        sprites = [self.sprites[at] for at in rng.integers(len(self.sprites), size=count)]
        sizes = [min(sprite.size * side * zoom * rng.uniform(0.88, 1.12), 0.9 * patch) for sprite in sprites]
        places: list[np.ndarray] = []
        for size in sizes:
            beside = places and rng.random() < BESIDE
            places.append(places[rng.integers(len(places))] + _step(size, rng) if beside else rng.uniform(0, patch, 2))
        for _ in range(rng.integers(3)):
            self._distract(canvas, side, zoom * side * self.usual_size, rng)
        disguised = [_disguised(sprite, rng) if rng.random() < DISGUISED else sprite for sprite in sprites]
        owner, whole = self._paste_all(canvas, disguised, sizes, places, rng)
        boxes = [box_of(owner == at) for at, area in enumerate(whole) if (owner == at).sum() > SEEN * area]
        boxes += [box for box in drawn if (owner[window(box, owner.shape, 0)] < 0).mean() > SEEN]
        image, found = _filmed(canvas, rng), np.array(boxes, np.float32).reshape(-1, 4)
        if rng.random() < 0.5:
            return image[:, ::-1], found[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [patch, 0, patch, 0]
        return image, found

    def staged(self, sprite: Sprite, size: int, rng: np.random.Generator) -> np.ndarray:
        """The region that a finder would give of this thing, among others."""
        length, patch = size / MARGIN, size * 3 // 2
        side = int(np.clip(2 ** round(np.log2(length / sprite.size)), 256, 1024))
        for count in (*rng.integers(4, size=3), 0):
            canvas = self._canvas(patch, side, rng)[0]
            sprites = [sprite, *(self.sprites[at] for at in rng.integers(len(self.sprites), size=count))]
            sizes = [length * np.clip(other.size / sprite.size, 0.7, 1.4) for other in sprites]
            places = [np.full(2, patch / 2), *(patch / 2 + _step(length, rng) for _ in sprites[1:])]
            owner, whole = self._paste_all(canvas, sprites, sizes, places, rng)
            if (owner == 0).sum() > NAMEABLE * whole[0]:
                break
        found = region(canvas, strayed(box_of(owner == 0), rng))
        return _filmed(shrink(found, size), rng)

    def _canvas(self, patch: int, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Part of some scene, and the user's own boxes in it."""
        at = int(rng.integers(len(self.scenes)))
        backdrop, zoom = self._backdrop(at, side), rng.uniform(0.8, 1.25)
        spare = zoom * np.array(backdrop.shape[1::-1]) - patch
        corner = np.clip(rng.uniform(-0.1, 1.1, 2), 0, 1) * spare
        boxes = self.scenes[at].boxes * (zoom * side / SIDE) - np.tile(corner, 2)
        border = cv2.BORDER_CONSTANT if len(boxes) else cv2.BORDER_REFLECT  # a reflected thing would have no box
        canvas = cv2.warpAffine(
            backdrop, np.column_stack([zoom * np.eye(2), -corner]), (patch, patch), borderMode=border
        )
        return canvas, boxes.clip(0, patch)[areas(boxes.clip(0, patch)) > np.maximum(SEEN * areas(boxes), 9)]

    def _distract(self, canvas: np.ndarray, side: int, size: float, rng: np.random.Generator) -> None:
        """Pastes a scrap of scenery, so that a pasted edge is no sign of a thing."""
        scrap, boxes = self._canvas(64, side, rng)
        mask = cv2.fillConvexPoly(
            np.zeros((64, 64), np.uint8), cv2.convexHull(rng.integers(2, 62, (6, 2), np.int32)), (255,)
        )
        if not len(boxes) and not any(len(scene.boxes) for scene in self.scenes):
            _paste(
                canvas, np.dstack([scrap, mask]), size * rng.uniform(0.5, 1.5), rng.uniform(0, len(canvas), 2), 180, rng
            )

    def _paste_all(
        self,
        canvas: np.ndarray,
        sprites: Sequence[Sprite],
        sizes: Sequence[float],
        places: Sequence[np.ndarray],
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """From back to front. Gives which thing shows at each pixel, or -1; and each one's area if all of it showed."""
        owner, whole = np.full(canvas.shape[:2], -1, np.int8), np.zeros(len(sprites))
        for at in sorted(range(len(sprites)), key=lambda at: places[at][1] + sizes[at] / 2):
            part, mask, whole[at] = _paste(canvas, sprites[at].pixels, sizes[at], places[at], self.tilt, rng)
            owner[part][mask] = at
        return owner, whole


def strayed(box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    inwards = rng.exponential(BOX_ERROR / 2, 4) * [1, 1, -1, -1]  # a cut-out may have kept some of its shadow
    return box + (rng.normal(0, BOX_ERROR, 4) + inwards.clip(-0.15, 0.15)) * longer_sides(box)


def _step(size: float, rng: np.random.Generator) -> np.ndarray:
    direction = rng.uniform(0, 2 * np.pi)
    return size * rng.uniform(0.35, 0.9) * np.array([np.cos(direction), np.sin(direction)])


def _paste(
    canvas: np.ndarray, pixels: np.ndarray, size: float, place: np.ndarray, tilt: float, rng: np.random.Generator
) -> tuple[tuple[slice, slice], np.ndarray, float]:
    """Gives the part of the canvas that changed, where in it the thing is, and its area if none were cut off."""
    sides = np.maximum(MARGIN * size * rng.uniform(0.94, 1.06, 2), 4).round().astype(int)
    pixels = cv2.resize(pixels, sides.tolist(), interpolation=cv2.INTER_AREA)
    part = window(np.tile(place, 2), canvas.shape, 0.75 * sides.max())
    under, area = canvas[part], float((pixels[..., 3] > 127).sum())
    if not under.size:
        return part, np.zeros(under.shape[:2], bool), area
    # Even things that may lie any way round are most often laid straight.
    turn = cv2.getRotationMatrix2D(
        (sides / 2).tolist(), rng.uniform(-1, 1) * (tilt if rng.random() < 0.6 else UPRIGHT), 1
    )
    turn[:, 2] += place - sides / 2 - [part[1].start, part[0].start]
    pixels = cv2.warpAffine(pixels, turn, under.shape[1::-1])
    share = cv2.GaussianBlur(pixels[..., 3], (0, 0), rng.uniform(0.3, 1.0)) * np.float32(1 / 255)
    blur, fall = (
        2 * round(size * rng.uniform(0.01, 0.1)) + 1,
        np.column_stack([np.eye(2), rng.normal(0, 0.05 * size, 2)]),
    )
    shadow = cv2.blur(cv2.warpAffine(share, fall, under.shape[1::-1]), (blur, blur)) * np.float32(rng.uniform(0, 0.5))
    thing = cv2.transform(pixels[..., :3], np.diag(rng.uniform(0.85, 1.12) * rng.uniform(0.97, 1.03, 3)))
    shaded = cv2.blendLinear(under, np.zeros_like(under), 1 - shadow, shadow)
    canvas[part] = cv2.blendLinear(thing, shaded, share, 1 - share)
    return part, share > 0.5, area


def _disguised(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    side = len(sprite.pixels)
    stretch = np.diag(rng.permutation([1, rng.uniform(0.7, 1)]))
    pixels = cv2.warpAffine(
        sprite.pixels, np.column_stack([stretch, side * (1 - stretch.diagonal()) / 2]), (side, side)
    )
    paint = np.column_stack([np.eye(3)[rng.permutation(3)] * rng.uniform(0.6, 1.2, (3, 1)), rng.uniform(-10, 40, 3)])
    return Sprite(np.dstack([cv2.transform(pixels[..., :3], paint), pixels[..., 3]]), sprite.size)


def _filmed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another exposure, white balance and focus."""
    gains = np.exp(rng.normal(-0.03, 0.15) + rng.normal(0, 0.03, 3))
    return cv2.transform(cv2.GaussianBlur(image, (3, 3), rng.uniform(0.1, 0.6)), np.diag(gains))
