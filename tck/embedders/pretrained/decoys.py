"""Made-up classes that are certainly none of the user's: blind frames, and clutter.

One feature is enough to part two things, and a network that keeps only that one is sure of whatever it is shown.
Decoys stand in for the rest of the world while it learns. They never vote.
"""

import cv2
import numpy as np

from tck.data.examples import Examples
from tck.data.pictures import Picture, content_key
from tck.data.rows import track_ids
from tck.media.blind import blind_frames

FEWEST_THINGS = 7  # that clutter makes the classes up to; more would take training's time from look-alikes
SHAPES = (15, 600)  # the fewest and the most in a picture of clutter
COLOURS = 6


def decoys_for(examples: Examples, size: int) -> tuple[Examples, int]:
    """The blind frames come last. Also gives the number of those.

    With no classes yet, every track is a thing to tell from the rest, and there are no decoys.
    """
    if not examples.classes:
        return examples.take(np.arange(0)), 0
    made_up = len(np.unique(examples.track[examples.is_other & examples.is_copy]))
    rng = np.random.default_rng(0)
    clutter = [dead_leaves(size, rng) for _ in range(FEWEST_THINGS - len(examples.classes) - made_up)]
    blind = blind_frames(size)
    pictures = [*map(Picture.of, [*clutter, *blind])]
    keys = np.array([content_key(picture.packed()) for picture in pictures], np.int64)
    names = [(f"\0clutter {number}",) for number in range(len(clutter))] + [("\0blind",)] * len(blind)
    tracks = track_ids(keys, np.arange(len(keys)), examples.track)
    return Examples.of(names, picture=pictures, key=keys, track=tracks), len(blind)


def with_decoys(examples: Examples, decoys: Examples) -> Examples:
    """They follow the real rows and classes."""
    columns = {name: np.concatenate([ours, getattr(decoys, name)]) for name, ours in examples.columns().items()}
    return Examples.of(examples.names + decoys.names, examples.classes, examples.multi_label, **columns)


def dead_leaves(side: int, rng: np.random.Generator) -> np.ndarray:
    """Shapes of all sizes that cover each other, which have the statistics of photos (Lee, Mumford and Huang, 2001)."""
    fine = 2 * side  # drawn large, for smooth edges
    palette = rng.uniform(30, 225, (COLOURS, 1)) + rng.normal(0, rng.uniform(20, 55), (COLOURS, 3))
    image = np.full((fine, fine, 3), palette[0].clip(0, 255), np.uint8)
    count = int(np.exp(rng.uniform(*np.log(SHAPES))))
    lengths = fine * rng.uniform(0.04, 0.1) / np.sqrt(np.sort(rng.uniform(0.002, 1, count)))
    for length in lengths.tolist():
        colour = (rng.choice(palette) * rng.uniform(0.6, 1.3)).clip(0, 255).tolist()
        box = (rng.uniform(0, fine, 2).tolist(), (length, length * rng.uniform(0.1, 1)), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(image, box, colour, cv2.FILLED)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour)
    noise = rng.normal(0, 2, (side, side, 3))
    return (cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA) + noise).clip(0, 255).astype(np.uint8)
