"""The belt: COIL-100's objects, cut out, crossing one scene with shadows, noise and drifting light.

It shares no code with the pasting that training does.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy.ndimage import binary_fill_holes

from tck.media.encode import writing_video
from tck.media.video import Reader
from tools import datasets

WIDTH = 640
HEIGHT = 360
RATE = 12
SIZES = (60, 110)  # pixels
LANES = (60, 180, 300)
CROSSING = 2.9  # seconds; with a thing every 0.53 s, up to 6 are in view
GAP = 0.53
TEST_OFFSET = 5  # degrees between the test's views and those that training sees
IN_VIEW = 0.3  # of its width, that a thing at the edge must show to have a box


@dataclass(frozen=True)
class Crossing:
    number: int
    start: float
    size: int
    height: float
    turn: float  # degrees a second
    angle: float
    seconds: float = CROSSING

    def place(self, time: float) -> tuple[float, float]:
        return (time - self.start) / self.seconds * (WIDTH + SIZES[1]) - SIZES[1] / 2, self.height


@cache
def _views() -> dict[int, dict[int, Path]]:
    return datasets.coil(datasets.require("coil-100"))


@cache
def _cut_out(number: int, angle: int) -> Image.Image:
    thing = Image.open(_views()[number][angle]).convert("RGB")
    thing.putalpha(Image.fromarray(binary_fill_holes(np.asarray(thing).max(axis=2) > 45).astype(np.uint8) * 255))
    return thing


def _shown(crossing: Crossing, time: float, offset: int) -> tuple[Image.Image, int, int]:
    """The thing as it is turned by then, with its left and top."""
    angle = int((crossing.angle + crossing.turn * (time - crossing.start)) // 10 * 10 + offset) % 360
    left, top = (round(value - crossing.size / 2) for value in crossing.place(time))
    return _cut_out(crossing.number, angle).resize((crossing.size,) * 2, Image.Resampling.BILINEAR), left, top


def _frames(
    scene: Image.Image, crossings: Sequence[Crossing], seconds: float, offset: int, seed: int
) -> Iterator[np.ndarray]:
    """The views are those at `offset` degrees, and every ten from there."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(0, 2.5, (HEIGHT + 64, WIDTH + 64, 3)).astype(np.float32)
    phase = rng.uniform(0, 7)
    for time in np.arange(0, seconds, 1 / RATE):
        frame = scene.copy()
        for each in (each for each in crossings if 0 <= time - each.start <= each.seconds):
            thing, left, top = _shown(each, time, offset)
            shadow = ImageOps.expand(thing.getchannel("A"), 10).filter(ImageFilter.BoxBlur(4)).point(lambda v: v * 0.4)
            frame.paste((0, 0, 0), (left - 4, top - 3), shadow)
            frame.paste(thing, (left, top), thing)
        row, column = rng.integers(64, size=2)
        light = np.float32(1 + 0.12 * np.sin(time / 6 + phase))
        yield (
            (np.asarray(frame) * light + noise[row : row + HEIGHT, column : column + WIDTH])
            .clip(0, 255)
            .astype(np.uint8)
        )


def _traffic(numbers: Sequence[int], rng: np.random.Generator) -> list[Crossing]:
    return [
        Crossing(
            int(number),
            at * GAP,
            int(rng.integers(*SIZES)),
            LANES[at % 3] + rng.uniform(-8, 8),
            rng.uniform(-30, 30),
            rng.uniform(0, 360),
        )
        for at, number in enumerate(rng.permutation(numbers))
    ]


def lay_out_belt(root: Path, taught: Sequence[int], untaught: Sequence[int], scenes: str, each: int = 10) -> None:
    """A clip of each thing alone, a minute unlabelled, and test.mp4 with `truth.json`."""
    rng = np.random.default_rng(0)
    file = datasets.caltech(datasets.require("caltech-101"))[0][scenes][0]
    scene = ImageOps.fit(Image.open(file).convert("RGB"), (WIDTH, HEIGHT))
    test = _traffic([*taught] * each + [*untaught], rng)
    clips = {
        **{
            f"labelled/{n}/clip": ([Crossing(n, 0, int(rng.integers(*SIZES)), rng.choice(LANES), 110, 0, 4)], 4, 0)
            for n in taught
        },
        "video/several": (_traffic(rng.choice(taught, 108).tolist(), rng), 60, 0),
        "test": (test, len(test) * GAP + CROSSING + 0.5, TEST_OFFSET),
    }
    for seed, (name, (crossings, seconds, offset)) in enumerate(clips.items()):
        with writing_video(root / f"{name}.mp4", RATE) as writer:
            for frame in _frames(scene, crossings, seconds, offset, seed):
                writer.write(frame)
    (root / "truth.json").write_text(json.dumps([vars(crossing) for crossing in test]))


def lay_out_stills(root: Path) -> None:
    """The unlabelled minute as `loose/` photos in no order, and each second of the test as `stills/` with boxes."""
    for folder in ("loose", "stills"):
        (root / folder).mkdir(exist_ok=True)
    names = np.random.default_rng(0).permutation(60 * RATE)
    for name, frame in zip(names, Reader(root / "video/several.mp4"), strict=True):
        Image.fromarray(frame.pixels()).save(root / f"loose/{name}.jpg", quality=95)
    truth = _truth(root)
    rows = ["path,label,left,top,right,bottom"]
    for second, frame in enumerate(islice(Reader(root / "test.mp4"), 0, None, RATE)):
        Image.fromarray(frame.pixels()).save(root / f"stills/{second}.jpg", quality=95)
        for each in (each for each in truth if 0 <= second - each.start <= each.seconds):
            thing, left, top = _shown(each, second, TEST_OFFSET)
            whole = np.add(thing.getchannel("A").getbbox() or (0, 0, 0, 0), [left, top, left, top])
            box = whole.clip(0, [WIDTH, HEIGHT, WIDTH, HEIGHT])
            if box[2] - box[0] > IN_VIEW * (whole[2] - whole[0]):
                rows.append(f"{second}.jpg,{each.number},{','.join(map(str, box))}")
    (root / "stills/boxes.csv").write_text("\n".join(rows) + "\n")


def _truth(root: Path) -> list[Crossing]:
    return [Crossing(**entry) for entry in json.loads((root / "truth.json").read_text())]


def score_belt(root: Path, records: Sequence[dict]) -> dict[str, float]:
    """Each track that crosses the middle is set beside the thing that was nearest to it as it did."""
    truth = _truth(root)
    last = dict[int, float]()
    counted: dict[int, tuple[Crossing | None, str | None]] = {}
    for record in records:
        for thing in record["objects"]:
            middle = np.reshape(thing["box"], (2, 2)).mean(axis=0)
            if last.get(thing["track"], WIDTH) < WIDTH / 2 <= middle[0]:
                gaps = [np.linalg.norm(middle - each.place(record["time"])) for each in truth]
                counted[thing["track"]] = (truth[np.argmin(gaps)] if min(gaps) < SIZES[0] else None, thing["label"])
            last[thing["track"]] = middle[0]
    taught = {int(folder.name) for folder in (root / "labelled").iterdir()}
    names = {each: [label for thing, label in counted.values() if thing is each and label] for each in truth}
    known = [each for each in truth if each.number in taught]
    return {
        "right": sum(names[each] == [str(each.number)] for each in known),
        "of": len(known),
        "strangers named": sum(bool(names[each]) for each in truth if each.number not in taught),
        "strangers": len(truth) - len(known),
    }
