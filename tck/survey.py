"""Reading media as training does, and embedding it with a saved model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tck.corpus import gather
from tck.gallery.samples import Samples
from tck.gallery.spread import spread_labels
from tck.media.cache import Cache
from tck.media.images import THUMBNAIL_SIZE
from tck.media.labels import Item
from tck.progress import Progress
from tck.recogniser import Recogniser


def embed_items(
    recogniser: Recogniser, items: Sequence[Item], classes: list[str], footage: Sequence[Path], progress: Progress
) -> Samples:
    by_hand = bool(recogniser.model.config.features)
    try:
        corpus = gather(items, classes, footage, THUMBNAIL_SIZE if by_hand else recogniser.model.size, progress)
        rows = corpus.sample_rows
        return corpus.samples(rows, recogniser.embed(corpus.pictures(rows, full_size=by_hand)))
    finally:
        Cache().trim()


def survey(recogniser: Recogniser, footage: Sequence[Path], progress: Progress) -> tuple[Samples, np.ndarray]:
    """A sample of the footage, and the label that would spread to each frame from the model's own, or -1."""
    known = recogniser.model.gallery.samples
    known = known.take(np.flatnonzero(known.given[:, 0] >= 0))
    samples = embed_items(recogniser, [], [], footage, progress)
    return samples, spread_labels(known.join(samples))[len(known) :]
