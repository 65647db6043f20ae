"""Hard cases for counting, as boxes: no picture and no model is involved.

All are in a picture of 640×360, and are counted across x = 320. `python -m tools.counting` prints the table.
"""

import csv
import json
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from tck.heads.calibrator import Calibrator
from tck.heads.vote import Vote
from tck.live.crossing import Crossing, Gate
from tck.media.source import Sample
from tck.model.following import Follower, Sighting
from tools.runs import print_table
from tools.stand_ins import detections

WIDTH = 640
HEIGHT = 360
LINE = (320.0, 0.0, 320.0, 360.0)
CLASSES = ("bolt", "nut")
HEAD = Vote(CLASSES, np.eye(2, dtype="f4"), np.array([[0], [1]]), calibrator=Calibrator(threshold=0.5))

Row = Sequence[float]
"""Left, top, right, bottom, the score, and the class."""


@dataclass(frozen=True)
class Case:
    frames: Sequence[Sequence[Row]]
    forward: int
    back: int = 0
    rate: float = 12
    things: int | None = None  # how many tracks there should be, where that is the question


def thing(x: float, y: float = 180, size: float = 40, score: float = 0.9, name: int = 0) -> Row:
    return [x - size / 2, y - size / 2, x + size / 2, y + size / 2, score, name]


def followed(frames: Iterable[Sequence[Row]], rate: float = 12) -> Iterator[tuple[float, list[Sighting]]]:
    """The boxes, through the code that follows a model's."""
    table = np.zeros((0, 6))
    follower = Follower(HEAD, lambda _: detections(CLASSES, [*table[:, 5]], [*table[:, 4]], table[:, :4]))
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


def swapped(rng: np.random.Generator) -> Case:
    return Case([[thing(100 + rng.normal(0, 1), name=int(at >= 36))] for at in range(72)], 0, things=2)


def nested(rng: np.random.Generator) -> Case:
    frames = [[thing(200 + rng.normal(0, 1), size=120), thing(210 + rng.normal(0, 1))] for _ in range(48)]
    return Case([rows[:1] for rows in frames[:24]] + frames[24:], 0, things=2)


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
    "one part is swapped for another in the same place": swapped,
    "a new thing appears inside another's box": nested,
    "forty that touch, with misses and false boxes": crowd,
}
RECORDED = {"stops-on-line": 1, "fast": 1, "close-row": 10, "hidden-on-line": 1}


def recorded(folder: Path, name: str) -> Case:
    with (folder / f"{name}.csv").open() as file:
        rows = [[*map(float, row.values())] for row in csv.DictReader(file)]
    frames = [[[*box, 0.9, 0] for frame, *box in rows if frame == at] for at in range(int(rows[-1][0]) + 1)]
    return Case(frames, RECORDED[name])


Outcome = Sequence[int]
"""The crossings forward, those back, and the number of tracks."""


def outcome(case: Case) -> Outcome:
    directions = Counter(crossing.direction for crossing in crossings(case))
    tracks = {sighting.found.track for _, sightings in followed(case.frames, case.rate) for sighting in sightings}
    return directions["forward"], directions["back"], len(tracks)


def peer_outcomes(python: str, cases: Sequence[Case]) -> dict[str, list[Outcome]]:
    """By the name of each of the peer's trackers."""
    request = {"line": LINE, "cases": [{"frames": case.frames, "rate": case.rate} for case in cases]}
    command = [python, "-P", str(Path(__file__).with_name("counting_peer.py"))]
    reply = subprocess.run(command, input=json.dumps(request, default=float), text=True, stdout=subprocess.PIPE)
    reply.check_returncode()
    return dict(json.loads(reply.stdout))


def summary(case: Case, outcomes: Sequence[Outcome]) -> str:
    """The one answer of all the runs, or their range."""

    def span(numbers: Sequence[int]) -> str:
        return f"{min(numbers)} to {max(numbers)}" if min(numbers) < max(numbers) else str(numbers[0])

    forward, back, tracks = zip(*outcomes, strict=True)
    if case.things:
        return f"tracks: {span(tracks)}"
    return span(forward) + (f", back {span(back)}" if any(back) else "")


@click.command()
@click.option("--peer", metavar="PYTHON", help="The interpreter of an environment that has the trackers package.")
@click.option("--runs", default=10, show_default=True, help="Of each case, each with its own noise.")
@click.option("--recorded", "folder", type=click.Path(exists=True, path_type=Path), help="A folder of cases as CSV.")
def main(peer: str | None, runs: int, folder: Path | None) -> None:
    """Crossings counted in each case, beside the trackers package with supervision's LineZone."""
    groups = {name: [make(np.random.default_rng(seed)) for seed in range(runs)] for name, make in CASES.items()}
    if folder:
        groups |= {f"{name}.csv": [recorded(folder, name)] for name in RECORDED}
    cases = [case for group in groups.values() for case in group]
    columns: dict[str, Sequence[Outcome]] = {
        "right": [(case.forward, case.back, case.things or 0) for case in cases],
        "tck": [outcome(case) for case in cases],
        **(peer_outcomes(peer, cases) if peer else {}),
    }
    rows = []
    start = 0
    for name, group in groups.items():
        rows.append([name, *(summary(group[0], column[start : start + len(group)]) for column in columns.values())])
        start += len(group)
    print_table(["", *columns], rows)


if __name__ == "__main__":
    main()
