"""Choosing the frames whose labels would teach most."""

from collections.abc import Iterator

import numpy as np

from tck.gallery.samples import Samples, runs
from tck.neighbours import Index, unit

NEAR_DUPLICATE = 3.0  # root mean square of grey levels between two frames' small copies
NEW_CLIP_BONUS = 10.0
BLURRED = 0.6  # of the sharpness of a span's best frames


def choose_frames(
    samples: Samples, reached: np.ndarray, confidence: np.ndarray, sharpness: np.ndarray, looks: np.ndarray
) -> Iterator[int]:
    """Rows of `samples`, best first, until only near-duplicates are left.

    `reached` marks the frames that a label already covers; `looks` are small copies, flattened, from 0 to 255.
    """
    points, spans = unit(samples.embedding), runs(samples.span)
    covered, available = reached.copy(), np.ones(len(points), bool)
    crisp = np.ones(len(points))
    for span in spans:
        crisp[span] = np.minimum(sharpness[span] / (np.quantile(sharpness[span], 0.75) + 1e-6), 1)
    gap = Index(points[covered]).nearest(points)[0][:, 0] if covered.any() else np.full(len(points), 2.0)
    novelty = np.full(len(points), 2.0)  # distance to the nearest frame chosen so far

    def take(row: int) -> int:
        available[np.sqrt(np.mean((looks - looks[row]) ** 2, axis=1)) < NEAR_DUPLICATE] = False
        np.minimum(novelty, np.sum((points - points[row]) ** 2, axis=1), out=novelty)
        return row

    while waiting := [span for span in spans if not covered[span[0]] and available[span].any()]:
        seen_clips = set(samples.clip[covered].tolist())
        worth = [
            np.sort(gap[span])[len(span) // 4]
            * min(len(span), 12)
            * (1 if samples.clip[span[0]] in seen_clips else NEW_CLIP_BONUS)
            for span in waiting
        ]
        span = waiting[int(np.argmax(worth))]
        typical = points[span] @ unit(points[span].mean(axis=0))
        merit = 0.2 * typical + crisp[span] - (crisp[span] < BLURRED)
        yield take(int(span[np.argmax(np.where(available[span], merit, -np.inf))]))
        covered[span] = True
        gap = np.minimum(gap, Index(points[span]).nearest(points)[0][:, 0])
    while available.any():
        merit = (novelty + 1e-4) * (1.05 - confidence) * np.where(crisp < BLURRED, 0.01, crisp)
        yield take(int(np.argmax(np.where(available, merit, -1))))
