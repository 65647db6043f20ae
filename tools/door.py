"""A rendered garage door under a fixed camera, by day and in infrared. It shares no code with training's relighting."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 480, 270
CROP = (150, 60, 180, 150)
FRAMES_A_DAY = 96
OPENINGS_A_DAY = 3


@dataclass(frozen=True)
class Moment:
    hour: float
    opened: float = 0.0  # from 0 to 1

    @property
    def state(self) -> str:
        return "open" if self.opened > 0.5 else "closed"

    @property
    def daylight(self) -> float:
        return float(np.clip(1.6 * np.sin((self.hour % 24 - 6) * np.pi / 12), 0, 1))


def _grain(rng: np.random.Generator, across: int, shape: tuple[int, int] = (HEIGHT, WIDTH)) -> np.ndarray:
    return cv2.resize(rng.normal(size=(across, across)), shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def _wall() -> np.ndarray:
    rng = np.random.default_rng(1)
    wall = np.array([0.62, 0.4, 0.32]) * (1 + 0.08 * _grain(rng, 60))
    wall[::9] *= 1.3
    wall[215:] = (0.45 * (1 + 0.1 * _grain(rng, 90)))[215:]
    cv2.rectangle(wall, (40, 70), (100, 130), (0.15, 0.2, 0.3), cv2.FILLED)
    cv2.circle(wall, (410, 180), 45, (0.15, 0.35, 0.12), cv2.FILLED)
    return wall


def _door() -> np.ndarray:
    door = np.full((CROP[3], CROP[2], 3), (0.8, 0.8, 0.76))
    for top in range(0, CROP[3], 30):
        door[top : top + 2] *= 0.55
        for left in range(8, CROP[2], 44):
            cv2.rectangle(door, (left, top + 7), (left + 32, top + 24), (0.66, 0.66, 0.63))
    return door


def _inside(day: int) -> np.ndarray:
    """Shelves that stay, and boxes that are moved from day to day."""
    inside = np.full((CROP[3], CROP[2], 3), 0.22)
    inside[115:] = 0.35
    for rng, count in ((np.random.default_rng(2), 14), (np.random.default_rng(100 + day), 3)):
        for _ in range(count):
            corner = rng.integers([0, 15], [160, 115])
            far = corner + rng.integers(8, 40, 2)
            cv2.rectangle(inside, corner.tolist(), far.tolist(), rng.uniform(0.05, 0.5, 3).tolist(), cv2.FILLED)
    return inside


def frame_at(moment: Moment, rng: np.random.Generator) -> np.ndarray:
    left, top, width, height = CROP
    scene = _wall()
    opening = scene[top : top + height, left : left + width]
    raised = round(moment.opened * height)
    is_night = moment.daylight < 0.1
    opening[:] = _inside(int(moment.hour // 24)) * (0.6 if is_night else 1)
    opening[: height - raised] = _door()[raised:]
    rows, columns = np.indices((HEIGHT, WIDTH, 1))[:2]
    if is_night:
        beam = np.exp(-((rows - 170) ** 2 + (columns - 220) ** 2) / 170**2)
        pixels = scene[..., :1] ** 0.7 * beam * np.ones(3) + 0.025 * _grain(rng, 200)
    else:
        shade = columns + 0.8 * rows + 14 * _grain(rng, 14) > 70 * (moment.hour % 24 - 6)
        warmth = np.array([1.0, 0.85, 0.7]) ** (1 - moment.daylight)
        pixels = scene * warmth * moment.daylight**0.5 * np.where(shade, 0.5, 1.1) + 0.008 * _grain(rng, 200)
    return (255 * cv2.GaussianBlur(pixels, (0, 0), 0.7)).clip(0, 255).astype(np.uint8)


def days(first: int, count: int, rng: np.random.Generator) -> list[Moment]:
    """A frame every quarter of an hour. The door is open in about one of sixteen."""
    hours = 24 * (first + np.arange(count * FRAMES_A_DAY) / FRAMES_A_DAY)
    opened = np.zeros(len(hours))
    for start in rng.integers(len(hours), size=count * OPENINGS_A_DAY):
        opened[start : start + rng.integers(1, 4)] = 1
    return [*map(Moment, hours.tolist(), opened.tolist())]


def write_door(folder: Path, unlabelled_days: int = 3, seed: int = 0) -> Path:
    """`labelled/` has four frames of one noon. `unlabelled/` follows it, and `test/` has each state at every hour."""
    rng = np.random.default_rng(seed)
    parts = {
        "labelled": [Moment(12 + step / 4, step % 2) for step in range(4)],
        "unlabelled": days(1, unlabelled_days, rng),
        "test": [Moment(24 * (10 + hour % 3) + hour + 0.1, opened) for hour in range(24) for opened in (0, 1)],
    }
    for part, moments in parts.items():
        for number, moment in enumerate(moments):
            file = folder / part / ("" if part == "unlabelled" else moment.state) / f"{number:04}.jpg"
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(frame_at(moment, rng)).save(file, quality=85)
    return folder
