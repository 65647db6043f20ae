"""Hard cases for counting, as boxes: no picture and no model is involved.

All are in a picture of 640×360, and are counted across x = 320. `python -m tools.counting` prints tck's counts.
"""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tck.heads.head import Calibration
from tck.heads.vote import Vote
from tck.live.crossing import Crossing, Gate
from tck.media.source import Sample
from tck.model.answers import Candidates
from tck.model.following import Follower, Sighting

WIDTH = 640
HEIGHT = 360
LINE = (320.0, 0.0, 320.0, 360.0)
CLASSES = ("bolt", "nut")
HEAD = Vote(CLASSES, np.eye(2, dtype="f4"), np.array([[0], [1]]), calibration=Calibration(threshold=0.5))

Row = Sequence[float]
"""Left, top, right, bottom, the score, and the class."""


@dataclass(frozen=True)
class Case:
    frames: Sequence[Sequence[Row]]
    forward: int
    back: int = 0
    rate: float = 12


def thing(x: float, y: float = 180, size: float = 40, score: float = 0.9, name: int = 0) -> Row:
    return [x - size / 2, y - size / 2, x + size / 2, y + size / 2, score, name]


def followed(frames: Iterable[Sequence[Row]], rate: float = 12) -> Iterator[tuple[float, list[Sighting]]]:
    """The boxes, through the code that follows a model's."""
    table = np.zeros((0, 6))
    follower = Follower(HEAD, lambda _: Candidates(table[:, :4], table[:, 4], table[:, 5].astype(int), table[:, 4]))
    for at, rows in enumerate(frames):
        table = np.array(rows, float).reshape(-1, 6)
        blinking = np.full((1, 1, 3), 255 * (at % 2), np.uint8)  # so that no frame is taken for the one before
        table[:, :4] /= [WIDTH, HEIGHT] * 2
        yield at / rate, follower.see(Sample(blinking, (HEIGHT, WIDTH), at / rate))


def crossings(case: Case) -> list[Crossing]:
    gate = Gate(LINE)
    return [each for _, sightings in followed(case.frames, case.rate) for each in gate.crossings(sightings)]


def stops_on_line(rng: np.random.Generator) -> Case:
    waiting = [[thing(320 + rng.normal(0, 1.5))] if at % 36 < 24 else [] for at in range(12 * 36)]
    return Case([[thing(x)] for x in range(200, 320, 10)] + waiting + [[thing(x)] for x in range(320, 440, 10)], 1)


def fast(rng: np.random.Generator) -> Case:
    return Case([[thing(x)] for x in np.arange(rng.uniform(20, 55), 620, 35)], 1)


def close_row(rng: np.random.Generator) -> Case:
    fronts = np.arange(rng.uniform(-30, 0), 1100, 30)
    return Case([[thing(x) for x in front - 50 * np.arange(10) if 20 <= x <= 620] for front in fronts], 10)


def hidden_on_line(rng: np.random.Generator) -> Case:
    return Case([[] if abs(x - 320) < 17 else [thing(x + rng.normal(0, 1))] for x in range(100, 600, 4)], 1)


def parked(rng: np.random.Generator) -> Case:
    return Case([[thing(320 + rng.normal(0, 2))] for _ in range(240)], 0)


def returns(rng: np.random.Generator) -> Case:
    places = [*range(140, 440, 30), *range(440, 140, -30)]
    return Case([[thing(x + rng.normal(0, 1))] for x in places], 1, back=1, rate=6)


def crowd(rng: np.random.Generator) -> Case:
    """Forty things that touch, on a belt that stops and starts, seen by a finder with every usual fault."""
    size = 50
    columns = np.cumsum(size * (1 + rng.exponential(0.5, (4, 10))), axis=1)
    starts = np.array([[-x, 100 + size * lane + rng.normal(0, 2)] for lane in range(4) for x in columns[lane]])
    cruise = rng.uniform(3, 20)  # pixels a frame
    frames: list[list[Row]] = []
    missed = np.zeros(len(starts), bool)
    travelled = speed = 0.0
    while travelled < columns.max() + WIDTH:
        speed += 0.4 * ((0 if len(frames) % 60 > 45 else cruise) - speed)
        travelled += speed
        missed = rng.random(len(starts)) < np.where(missed, 0.6, 0.05)  # in runs
        rows: list[Row] = []
        for x, y in starts[~missed] + [travelled, 0]:
            box = np.array(thing(x, y, size)[:4]) + rng.normal(0, 0.04 * size, 4)
            if rng.random() < 0.03:  # joined with a neighbour
                box[rng.choice([0, 2])] += rng.choice([-1, 1]) * 0.4 * size
            box = box.clip(0, [WIDTH, HEIGHT] * 2)
            if box[2] - box[0] > 0.3 * size:
                rows.append([*box, rng.choice([0.95, 0.4], p=[0.85, 0.15]), 0])
                if rng.random() < 0.04:  # a part, found as well as the whole
                    rows.append(thing(x + rng.uniform(-15, 15), y + rng.uniform(-15, 15), 0.7 * size, 0.7))
        rows += [thing(rng.uniform(30, 610), rng.uniform(30, 330), size, 0.65) for _ in range(rng.poisson(0.1))]
        frames.append(sorted(rows, key=lambda row: -row[4]))
    return Case(frames, len(starts))


CASES: dict[str, Callable[[np.random.Generator], Case]] = {
    "stops on the line, and is lost 12 times for a second": stops_on_line,
    "moves 0.875 of its size a frame": fast,
    "ten in a close row": close_row,
    "hidden for 0.7 s over the line": hidden_on_line,
    "parked on the line": parked,
    "crosses and returns, at 6 frames a second": returns,
    "forty that touch, with misses and false boxes": crowd,
}
RECORDED = {"stops-on-line": 1, "fast": 1, "close-row": 10, "hidden-on-line": 1}


def recorded(folder: Path, name: str) -> Case:
    with (folder / f"{name}.csv").open() as file:
        rows = [[*map(float, row.values())] for row in csv.DictReader(file)]
    frames = [[[*box, 0.9, 0] for frame, *box in rows if frame == at] for at in range(int(rows[-1][0]) + 1)]
    return Case(frames, RECORDED[name])
