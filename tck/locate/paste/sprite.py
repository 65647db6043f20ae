"""A sprite: one cut-out thing, and how it is drawn onto a canvas at another size, angle and light."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from tck.data.pictures import Picture
from tck.locate.boxes import areas, box_of, longer_sides, window
from tck.locate.paste.painting import light, painted_out, recoloured

CUT_SIDE = 768  # pixels; a cut-out is saved at the scale of a picture this long, so that it shows its own size
SPRITE_SIDE = 144  # pixels; no thing is drawn much larger
RIM = 3  # pixels of nothing around a sprite, for its edge to blur into
FAINTEST = 0.3  # the opacity of a part that is seen through
SHOWING = 0.25  # the opacity from which a pixel counts as the thing's
SAME_COLOUR = 0.15  # a distance between logs of colours
SNUG = 0.85  # a slanted rectangle that is this much of the upright one shows which way a thing lies
SHORT_FALL = 0.04  # of a thing's length; how far its shadow usually falls
LONG_FALL = 0.35  # and under a low lamp, where the shadow has the thing's shape and must not pass for another
LONG_SHADOWS = 0.3  # the share of those


@dataclass(frozen=True)
class Sprite:
    pixels: np.ndarray  # RGBA
    clearness: np.ndarray | float  # from 0 to 1: how far each pixel may be the backdrop, showing through
    size: float  # its longer side, as a share of the longer side of the picture that it was cut from

    @classmethod
    def of(cls, cut_out: Picture) -> "Sprite":
        pixels = cut_out.with_mask()
        length = float(longer_sides(box_of(pixels[..., 3])))
        pixels = _resized(pixels, min(1.0, SPRITE_SIDE / length))
        part = window(box_of(pixels[..., 3]), pixels.shape, 0)
        return cls(pixels[part], _like_its_backdrop(pixels)[part], length / CUT_SIDE)

    @cached_property
    def slant(self) -> float:
        """The degrees that would turn it straight; 0 for a thing that is straight already, or has no straight."""
        outline = cv2.findNonZero((self.pixels[..., 3] > 127).view(np.uint8))
        if outline is None:
            return 0.0
        _, sides, angle = cv2.minAreaRect(outline)
        is_aslant = np.prod(sides) < SNUG * areas(box_of(self.pixels[..., 3]))
        return (angle + 45) % 90 - 45 if is_aslant else 0.0

    def recoloured(self, rng: np.random.Generator) -> "Sprite":
        return replace(self, pixels=np.dstack([recoloured(self.pixels[..., :3], rng), self.pixels[..., 3]]))

    @cached_property
    def seen_through(self) -> "Sprite":
        """As it would be if it were of glass wherever it has the colour of the surface that it was shown on."""
        opacity = self.pixels[..., 3] * (1 - (1 - FAINTEST) * self.clearness)
        return replace(self, pixels=np.dstack([self.pixels[..., :3], opacity.astype(np.uint8)]))


@dataclass(frozen=True)
class Pose:
    place: np.ndarray  # x and y of the middle, in pixels
    length: float  # of the longer side, in pixels
    degrees: float = 0.0
    squash: float = 0.06  # the most that either side is shortened, as a slanted view does


@dataclass(frozen=True)
class Drawn:
    part: tuple[slice, slice]  # of the canvas
    mask: np.ndarray  # where in that part the thing is
    area: float  # in pixels, had none of it been cut off


def draw(canvas: np.ndarray, sprite: Sprite, pose: Pose, rng: np.random.Generator) -> Drawn:
    """Changes the canvas. The edge is blended differently each time, so that no one kind of seam marks a thing."""
    pixels = _resized(sprite.pixels, pose.length / max(sprite.pixels.shape[:2]))
    pixels = cv2.copyMakeBorder(pixels, RIM, RIM, RIM, RIM, cv2.BORDER_REPLICATE)
    pixels[:RIM, :, 3] = pixels[-RIM:, :, 3] = pixels[:, :RIM, 3] = pixels[:, -RIM:, 3] = 0
    sides = np.array(pixels.shape[1::-1])
    linear = _turn(pose.degrees) @ _squash(pose.squash, rng)
    reach = np.abs(linear) @ sides / 2
    fall = rng.normal(0, pose.length * (LONG_FALL if rng.random() < LONG_SHADOWS else SHORT_FALL), 2)
    corners = [pose.place - reach + fall.clip(max=0), pose.place + reach + fall.clip(min=0)]
    part = window(np.concatenate(corners), canvas.shape, 0.08 * pose.length)
    under = canvas[part]
    area = np.count_nonzero(pixels[..., 3] > 255 * SHOWING) * abs(float(np.linalg.det(linear)))
    if not under.size:
        return Drawn(part, np.zeros(under.shape[:2], bool), area)

    shift = pose.place - linear @ sides / 2 - [part[1].start, part[0].start]
    pixels = cv2.warpAffine(pixels, np.column_stack([linear, shift]), under.shape[1::-1])
    share = cv2.GaussianBlur(pixels[..., 3], (3, 3), rng.uniform(0.2, 0.9)) * np.float32(1 / 255)
    thing = cv2.transform(pixels, np.column_stack([np.diag(light(rng)), np.zeros(3)]))
    canvas[part] = cv2.blendLinear(thing, _shaded(under, share, fall, pose.length, rng), share, 1 - share)
    return Drawn(part, share > SHOWING, area)


def _like_its_backdrop(pixels: np.ndarray) -> np.ndarray:
    """Glass changes the lightness of what lies behind it far more than its colour."""
    image = np.ascontiguousarray(pixels[..., :3])
    behind = painted_out(image, pixels[..., 3] > 0)
    ratios = np.log((image + np.float32(20)) / (behind + np.float32(20)))
    distance = np.linalg.norm(ratios - 0.85 * ratios.mean(axis=2, keepdims=True), axis=2)
    return np.exp(-((distance / SAME_COLOUR) ** 2) / 2).astype(np.float16)


def _resized(pixels: np.ndarray, scale: float) -> np.ndarray:
    sides = [max(2, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, sides, interpolation=cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR)


def _turn(degrees: float) -> np.ndarray:
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


def _squash(most: float, rng: np.random.Generator) -> np.ndarray:
    direction = _turn(rng.uniform(0, 180))
    return direction.T @ np.diag([1, 1 - most * rng.random()]) @ direction


def _shaded(
    under: np.ndarray, share: np.ndarray, fall: np.ndarray, length: float, rng: np.random.Generator
) -> np.ndarray:
    softness = 2 * round(length * rng.uniform(0.01, 0.08)) + 1
    shadow = cv2.blur(
        cv2.warpAffine(share, np.column_stack([np.eye(2), fall]), under.shape[1::-1]), (softness, softness)
    )
    shadow = shadow * np.float32(rng.uniform(0, 0.5))
    return cv2.blendLinear(under, np.zeros_like(under), 1 - shadow, shadow)
