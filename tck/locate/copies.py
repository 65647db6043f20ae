"""The copies that the embedder of a finding model is shown, of each thing in many settings.

A photo, clip or drawn box gives one track: its regions as the camera saw them, and then changed and pasted copies.
So the embedder learns, as it would from video, what a crowd or another room leaves unchanged.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tck.base.progress import Progress, counted
from tck.config import Config
from tck.data.collection import Collection
from tck.data.examples import Made
from tck.data.pictures import Picture
from tck.locate.cropping import Cropping
from tck.locate.material import Series, label_of
from tck.locate.paste.regions import refilmed
from tck.locate.paste.sprite import Sprite
from tck.locate.paste.stage import Stage

PASTED_A_CLASS = 400
MOST_PASTED = 5000  # of the classes together
PASTED_OTHERS = 1600  # of all that is not the user's, which is many things
MOST_A_TRACK = 50  # of those
REFILMED = 3  # copies of each track that keep its own surroundings


def with_copies(
    tracks: Sequence[Series],
    collection: Collection,
    stage: Stage,
    config: Config,
    progress: Progress,
    earlier: Iterable[str] = (),
) -> list[Series]:
    """`earlier` has the label of each track that was cut out before, with which these share their class's copies."""
    cropping = Cropping.of(config.model_dump())
    rng = np.random.default_rng(config.seed)
    cut = Counter(label_of(track[0], collection) for track in tracks if track[0].picture.mask_length)
    cut.update(earlier)
    a_class = min(PASTED_A_CLASS, MOST_PASTED // max(len(cut), 1))
    longer = []
    for track in counted(tracks, len(tracks), "Pasting into scenes", progress):
        # A correction is to be taken as it is.
        refilmings = 0 if collection.pinned[track[0].origin] else REFILMED
        copies = [_copy(made, refilmed(made.picture.image(), cropping, rng)) for made in _cycled(track, refilmings)]
        if track[0].picture.mask_length:
            label = label_of(track[0], collection)
            count = a_class // cut[label] if label else min(PASTED_OTHERS // cut[label], MOST_A_TRACK)
            sprites = {made: Sprite.of(made.picture) for made in track if made.picture.mask_length}
            for made in _cycled(list(sprites), max(count, 2)):
                copies.append(_copy(made, stage.copy_of(sprites[made], cropping, rng)))
        longer.append([*track, *copies])
    return longer


def _cycled(track: Series, count: int) -> Series:
    return [track[number * len(track) // count] for number in range(count)]


def _copy(made: Made, pixels: np.ndarray) -> Made:
    return replace(made, picture=Picture.of(pixels), is_copy=True)
