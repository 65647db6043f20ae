"""Choosing the frames whose labels would teach most."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tck.gallery.samples import Samples, runs
from tck.gallery.spread import CLOSE
from tck.neighbours import Index, unit

NEAR_DUPLICATE = 3.0  # root mean square of grey levels between two frames' small copies
NEW_CLIP_BONUS = 10.0
BLURRED = 0.6  # of the sharpness of a span's best frames
STRETCH = 12  # frames either side that a step must top, to count as a possible cut


def _stretches(points: np.ndarray, span: np.ndarray) -> list[np.ndarray]:
    """Spans, parted at the embedding's longest steps, where a cut between look-alikes may have been missed."""
    step = np.sum(np.diff(points, axis=0, prepend=points[:1]) ** 2, axis=1)
    starts = np.diff(span, prepend=span[:1]) != 0
    step[starts] = 0
    peaks = (step > 0) & (step == sliding_window_view(np.pad(step, STRETCH), 2 * STRETCH + 1).max(axis=1))
    return runs(np.cumsum(starts | peaks))


def choose_frames(
    samples: Samples, reached: np.ndarray, confidence: np.ndarray, sharpness: np.ndarray, looks: np.ndarray
) -> Iterator[int]:
    """Rows of `samples`, best first, until only near-duplicates are left.

    `reached` marks the frames that a label already covers; `looks` are small copies, flattened, from 0 to 255.
    """
    if not len(samples):
        return
    points = unit(samples.embedding)
    covered, available = reached.copy(), np.ones(len(points), bool)
    crisp = np.ones(len(points))
    for span in runs(samples.span):
        crisp[span] = np.minimum(sharpness[span] / (np.quantile(sharpness[span], 0.75) + 1e-6), 1)
    gap = Index(points[covered]).nearest(points)[0][:, 0] if covered.any() else np.full(len(points), 2.0)
    novelty = np.full(len(points), 2.0)  # distance to the nearest frame chosen so far

    def take(row: int) -> int:
        available[np.sqrt(np.mean((looks - looks[row]) ** 2, axis=1)) < NEAR_DUPLICATE] = False
        np.minimum(novelty, np.sum((points - points[row]) ** 2, axis=1), out=novelty)
        return row

    def worth(stretch: np.ndarray) -> float:
        if covered[stretch[0]] or not available[stretch].any():
            return -1
        distance = np.sort(gap[stretch])[len(stretch) // 4]
        if samples.span[stretch[0]] in seen_spans and distance < CLOSE:  # a label will reach it, and looks right
            return -1
        return distance * min(len(stretch), STRETCH) * (1 if samples.clip[stretch[0]] in seen_clips else NEW_CLIP_BONUS)

    stretches = _stretches(points, samples.span)
    seen_clips, seen_spans = set(samples.clip[covered]), set(samples.span[covered])
    while worth(stretch := max(stretches, key=worth)) >= 0:
        typical = points[stretch] @ unit(points[stretch].mean(axis=0))
        merit = 0.2 * typical + crisp[stretch] - (crisp[stretch] < BLURRED)
        yield take(int(stretch[np.argmax(np.where(available[stretch], merit, -np.inf))]))
        covered[stretch] = True
        seen_clips.add(samples.clip[stretch[0]])
        seen_spans.add(samples.span[stretch[0]])
        gap = np.minimum(gap, Index(points[stretch]).nearest(points)[0][:, 0])
    while available.any():
        merit = (novelty + 1e-4) * (1.05 - confidence) * np.where(crisp < BLURRED, 0.01, crisp)
        yield take(int(np.argmax(np.where(available, merit, -1))))
