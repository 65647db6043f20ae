"""Random changes of camera, light and backdrop. OpenCV on bytes: TensorFlow's warps cost as much as the step."""

import cv2
import numpy as np

from tck.config.sections import AugmentConfig

MILD_SHARE = 0.25  # these stay close to the original, so that fine differences are still learned
SWAP_SHARE = 0.6
TINT_SHARE = 0.15  # a shade of colour is often all that tells two things apart
TILT = np.radians(25)
SHIFT = 0.13
LOG_ZOOM = (np.log(0.62), np.log(1.25))
LOG_GAIN = (np.log(0.52), np.log(1.45))
GREY = np.full((3, 3), 1 / 3)


def augment(
    frames: np.ndarray,
    config: AugmentConfig,
    rng: np.random.Generator,
    mild: np.ndarray | bool = False,
    closer: np.ndarray | float = 1.0,
) -> np.ndarray:
    """From the store's [n, size, size, 4] frames and masks to changed RGB images; `mild` ones change little.

    The zoom goes `closer` times further in. Padding shrinks what a wide frame shows, and this makes up for it.
    """
    count, size = frames.shape[:2]
    if not count or not any(vars(config).values()):
        return np.ascontiguousarray(frames[..., :3])
    strength = np.where((rng.random(count) < MILD_SHARE) | mild, 0.25, 1.0)
    warps = _warps(strength, np.asarray(closer), size, config, rng)
    tints = _tints(strength, config, rng)
    backdrops = _backdrop_warps(count, size, rng)
    swap = (rng.random(count) < SWAP_SHARE) & (frames[..., 3].min(axis=(1, 2)) == 0) & config.backdrop
    borders = rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_CONSTANT], count, p=[0.65, 0.15, 0.2])
    fills = np.maximum(rng.uniform(-128, 255, count), 0)
    blurs = np.where((rng.random(count) < 0.25) & config.blur, rng.uniform(0.3, 1.0, count) * size / 64, 0)
    cutoffs = rng.choice(np.array([64, 192]), count).tolist()  # keep the subject's whole hull, or only what moved
    donors = rng.integers(count, size=(count,))
    orders = rng.permuted(np.tile([0, 1, 2], (count, 1)), axis=1)

    images = np.empty((count, size, size, 3), np.uint8)
    for at, frame in enumerate(frames):
        fill = (fills[at], fills[at], fills[at], 0)
        border = cv2.BORDER_CONSTANT if swap[at] else int(borders[at])
        warped = cv2.warpAffine(frame, warps[at], (size, size), borderMode=border, borderValue=fill)
        image = cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB)
        if swap[at]:
            scene = cv2.warpAffine(
                frames[donors[at]], backdrops[at], (size, size), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
            )
            scene = cv2.transform(cv2.cvtColor(scene, cv2.COLOR_RGBA2RGB), np.eye(3)[orders[at]])
            image = cv2.copyTo(scene, (warped[..., 3] < cutoffs[at]).view(np.uint8), image)
        if blurs[at]:
            image = cv2.GaussianBlur(image, (0, 0), blurs[at])
        images[at] = cv2.transform(image, tints[at])
    return images


def _about_centre(angle: np.ndarray, zoom: np.ndarray, shift: np.ndarray, size: int) -> np.ndarray:
    """[n, 2, 3] affine maps; `zoom` and `shift` are [n, 2]."""
    cos = np.cos(angle)
    sin = np.sin(angle)
    linear = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2) * zoom[:, None, :]
    centre = np.full(2, (size - 1) / 2)
    return np.concatenate([linear, (centre + shift * size - linear @ centre)[..., None]], axis=2)


def _warps(
    strength: np.ndarray, closer: np.ndarray, size: int, config: AugmentConfig, rng: np.random.Generator
) -> np.ndarray:
    count = len(strength)
    amount = strength[:, None] * config.geometry
    both = rng.uniform(LOG_ZOOM[0], LOG_ZOOM[1] + np.log(closer), count)[:, None]
    zoom = np.exp((both + rng.uniform(-0.07, 0.07, (count, 2))) * amount)
    zoom[:, 0] *= np.where((rng.random(count) < 0.5) & config.mirror, -1, 1)
    angle = rng.uniform(-TILT, TILT, count) * amount[:, 0]
    return _about_centre(angle, zoom, rng.uniform(-SHIFT, SHIFT, (count, 2)) * amount, size)


def _backdrop_warps(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Look at the donor's rim, so that its own subject is at most clutter at the side."""
    direction = rng.uniform(0, 2 * np.pi, count)
    zoom = rng.uniform(0.8, 2.2, (count, 1))
    shift = np.stack([np.cos(direction), np.sin(direction)], axis=1) * zoom * 0.55
    return _about_centre(rng.uniform(0, 2 * np.pi, count), np.repeat(zoom, 2, axis=1), shift, size)


def _tints(strength: np.ndarray, config: AugmentConfig, rng: np.random.Generator) -> np.ndarray:
    """[n, 3, 4] affine maps of colour."""
    count = len(strength)
    light = strength[:, None, None] * config.exposure
    colour = (rng.random((count, 1, 1)) < TINT_SHARE) * config.colour
    gain = np.exp(rng.uniform(*LOG_GAIN, (count, 1, 1)) * light)
    balance = 1 + rng.uniform(-0.05, 0.05, (count, 3, 1)) * colour
    saturation = 1 + rng.uniform(-0.12, 0.12, (count, 1, 1)) * colour
    offset = np.repeat(rng.uniform(-10, 10, (count, 1, 1)) * light, 3, axis=1)
    return np.concatenate([gain * balance * (GREY + saturation * (np.eye(3) - GREY)), offset], axis=2)
