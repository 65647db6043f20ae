"""What things are pasted onto: the user's own scenes, and rooms that the user never showed."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files

import cv2
import numpy as np

from tck.data.pictures import Picture
from tck.data.runs import evenly
from tck.locate.paste.painting import print_on, recoloured
from tck.locate.paste.sprite import Pose, Sprite, draw
from tck.media.images import read_image, shrink

# Everyday photographs that our dependencies install, and so need no download. None ends up in an exported file.
STOCK = {
    "skimage.data": ("motorcycle_left.png", "astronaut.png", "coffee.png", "chelsea.png", "rocket.jpg", "camera.png"),
    "sklearn.datasets.images": ("china.jpg", "flower.jpg"),
}
SIDES = (96, 136, 192, 272, 384, 544, 768)  # pixels; a scene is kept at these, so that no warp shrinks it far
DECODED = 1000  # copies at those sides that stay in memory: about 400 MB
MOST_BARE = 96  # scenes
MOST_BOXED = 500
AIMED = 0.6  # the share of a scene's patches that are put on one of its things, since those are few
RECOLOURED = 0.6  # the share of foreign backdrops
PRINTED = 0.4  # the share of scraps that get lettering or stripes
SCRAPS = 1500  # different ones
SCRAP_SIDE = 64  # pixels


def no_boxes() -> np.ndarray:
    return np.zeros((0, 4), np.float32)


@dataclass(frozen=True)
class Scene:
    """Its boxes are in longer sides of the picture. All that lies outside them is backdrop."""

    picture: Picture
    origin: int = -1  # the row of the collection that it was made from; -1 for a stock photograph
    boxes: np.ndarray = field(default_factory=no_boxes)
    unsure: np.ndarray = field(default_factory=no_boxes)  # what may or may not be a thing

    @property
    def is_bare(self) -> bool:
        return not len(self.boxes) and not len(self.unsure)


@dataclass
class Canvas:
    """A square of pixels that is being painted, with its boxes in pixels."""

    pixels: np.ndarray
    boxes: np.ndarray = field(default_factory=no_boxes)
    unsure: np.ndarray = field(default_factory=no_boxes)


@cache
def stock_scenes() -> list[Scene]:
    paths = [files(package) / name for package, names in STOCK.items() for name in names]
    with_pixels = [path for path in paths if path.is_file()]  # a later release of theirs may drop one
    return [Scene(Picture.of(read_image(io.BytesIO(path.read_bytes()), path.name))) for path in with_pixels]


def bounded(scenes: Sequence[Scene]) -> list[Scene]:
    """Evenly chosen, with no picture twice."""
    distinct = {scene.picture.jpeg(): scene for scene in scenes}.values()
    bare = [scene for scene in distinct if scene.is_bare]
    boxed = [scene for scene in distinct if not scene.is_bare]
    return [*evenly(bare, MOST_BARE), *evenly(boxed, MOST_BOXED)]


class Backdrops:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.scenes = [*scenes, *stock_scenes()]
        self.own_bare = [at for at, scene in enumerate(scenes) if scene.is_bare]
        self.stock = list(range(len(scenes), len(self.scenes)))
        self._copy = lru_cache(DECODED)(self._shrunk)
        self._scrap = cache(self._made_scrap)

    def _shrunk(self, at: int, side: int) -> np.ndarray:
        return shrink(self.scenes[at].picture.image(), side)

    def own(self, at: int, patch: int, side: float, rng: np.random.Generator) -> Canvas:
        """Part of a scene as it would look in a picture whose longer side is `side`."""
        scene = self.scenes[at]
        source = self._copy(at, _at_least(side))
        zoom = side / max(source.shape[:2])
        spare = zoom * np.array(source.shape[1::-1]) - patch
        corner = np.clip(rng.uniform(-0.1, 1.1, 2), 0, 1) * spare
        if len(scene.boxes) and rng.random() < AIMED:
            middle = side * scene.boxes[rng.integers(len(scene.boxes))].reshape(2, 2).mean(axis=0)
            corner = np.clip(middle - rng.uniform(0.2, 0.8, 2) * patch, np.minimum(spare, 0), np.maximum(spare, 0))
        matrix = np.column_stack([zoom * np.eye(2), -corner])
        if scene.is_bare or spare.min() >= 0:
            pixels = cv2.warpAffine(source, matrix, (patch, patch), borderMode=cv2.BORDER_REFLECT)
        else:  # a reflected thing would have no box
            pixels = self.foreign(patch, rng)
            cv2.warpAffine(source, matrix, (patch, patch), dst=pixels, borderMode=cv2.BORDER_TRANSPARENT)
        origin = np.tile(corner, 2)
        return Canvas(pixels, scene.boxes * side - origin, scene.unsure * side - origin)

    def foreign(self, patch: int, rng: np.random.Generator) -> np.ndarray:
        """Part of any bare scene, at any distance and often turned or in other colours."""
        choices = self.own_bare if self.own_bare and rng.random() < 0.5 else self.stock or self.own_bare
        side = np.exp(rng.uniform(np.log(patch), np.log(5 * patch)))
        pixels = self.own(choices[rng.integers(len(choices))], patch, side, rng).pixels
        pixels = np.ascontiguousarray(np.rot90(pixels, int(rng.integers(4))))
        return recoloured(pixels, rng) if rng.random() < RECOLOURED else pixels

    def litter(self, pixels: np.ndarray, count: int, length: float, rng: np.random.Generator) -> None:
        """Pastes scraps of scenery, so that neither a seam nor a mere outline is the sign of a thing."""
        for _ in range(count):
            pose = Pose(rng.uniform(0, len(pixels), 2), length * rng.uniform(0.5, 1.5), rng.choice([0, 90, 30, 160]))
            draw(pixels, self._scrap(int(rng.integers(SCRAPS))), pose, rng)

    def _made_scrap(self, number: int) -> Sprite:
        rng = np.random.default_rng(number)
        width = round(SCRAP_SIDE * rng.uniform(0.25, 1))
        mask = np.zeros((SCRAP_SIDE, width), np.uint8)
        shape = rng.integers(3)
        if shape == 0:
            mask[:] = 255
        elif shape == 1:
            cv2.ellipse(mask, ((width / 2, SCRAP_SIDE / 2), (width, SCRAP_SIDE), 0), (255,), cv2.FILLED)
        else:
            corners = rng.integers([width, SCRAP_SIDE], size=(7, 2), dtype=np.int32)
            cv2.fillConvexPoly(mask, cv2.convexHull(corners), (255,))
        pixels = self.foreign(SCRAP_SIDE, rng)
        if rng.random() < PRINTED:
            print_on(pixels, rng)
        return Sprite(np.dstack([pixels[:, :width], mask]), 0.0, 0.0)


def _at_least(side: float) -> int:
    return next((kept for kept in SIDES if kept >= side), SIDES[-1])
