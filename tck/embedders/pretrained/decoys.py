"""Made-up classes that are certainly none of the user's: blind frames, and clutter.

One feature is enough to part two things, and a network that keeps only that one is sure of whatever it is shown.
Decoys stand in for the rest of the world while it learns. They never vote.
"""

import numpy as np

from tck.data.examples import Examples
from tck.data.pictures import Picture, content_key
from tck.data.rows import track_ids
from tck.media.blind import blind_frames
from tck.media.clutter import dead_leaves

FEWEST_THINGS = 7  # that clutter makes the classes up to; more would take training's time from look-alikes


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
