"""Choosing the frames whose labels would teach most."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tck.base.neighbours import Index, unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.labels.spread import CLOSE
from tck.media.images import THUMBNAIL_SIZE, fit

LOOK = 16  # pixels; the side at which frames are compared
NEAR_DUPLICATE = 3.0  # root mean square of grey levels between two frames' small copies
NEW_CLIP_BONUS = 10.0
BLURRED = 0.6  # of the sharpness of a track's best frames
STRETCH = 12  # frames either side that a step must top, to count as a possible cut


def _stretches(points: np.ndarray, track: np.ndarray) -> list[np.ndarray]:
    """Tracks, parted at the embedding's longest steps, where a cut between look-alikes may have been missed."""
    step = np.sum(np.diff(points, axis=0, prepend=points[:1]) ** 2, axis=1)
    starts = np.diff(track, prepend=track[:1]) != 0
    step[starts] = 0
    peaks = (step > 0) & (step == sliding_window_view(np.pad(step, STRETCH), 2 * STRETCH + 1).max(axis=1))
    return runs(np.cumsum(starts | peaks))


def frames_to_label(examples: Examples, vectors: np.ndarray, confidence: np.ndarray, rows: np.ndarray) -> Iterator[int]:
    """Those of `rows` whose labels would teach most, best first."""
    sharpness = np.zeros(len(rows))
    looks = np.zeros((len(rows), LOOK * LOOK * 3), np.float32)
    for at, image in enumerate(examples.images(rows)):
        picture = fit(image, THUMBNAIL_SIZE)
        sharpness[at] = cv2.Laplacian(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.CV_32F).std()
        looks[at] = cv2.resize(picture, (LOOK, LOOK), interpolation=cv2.INTER_AREA).ravel()
    covered = examples.labels[rows, 0] >= 0
    chosen = choose_frames(examples.take(rows), vectors[rows], covered, confidence[rows], sharpness, looks)
    return (int(rows[at]) for at in chosen)


def choose_frames(
    examples: Examples,
    vectors: np.ndarray,
    covered: np.ndarray,
    confidence: np.ndarray,
    sharpness: np.ndarray,
    looks: np.ndarray,
) -> Iterator[int]:
    """Rows of `examples`, best first, until only near-duplicates are left.

    `covered` marks those that a label reaches. `looks` are small copies, flattened, from 0 to 255.
    """
    if not len(examples):
        return
    points = unit(vectors)
    covered = covered.copy()
    available = np.ones(len(points), bool)
    crisp = np.ones(len(points))
    for track in runs(examples.track):
        crisp[track] = np.minimum(sharpness[track] / (np.quantile(sharpness[track], 0.75) + 1e-6), 1)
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
        if examples.track[stretch[0]] in seen_tracks and distance < CLOSE:  # a label will reach it, and looks right
            return -1
        return (
            distance * min(len(stretch), STRETCH) * (1 if examples.clip[stretch[0]] in seen_clips else NEW_CLIP_BONUS)
        )

    stretches = _stretches(points, examples.track)
    seen_clips = set(examples.clip[covered])
    seen_tracks = set(examples.track[covered])
    while worth(stretch := max(stretches, key=worth)) >= 0:
        typical = points[stretch] @ unit(points[stretch].mean(axis=0))
        merit = 0.2 * typical + crisp[stretch] - (crisp[stretch] < BLURRED)
        yield take(int(stretch[np.argmax(np.where(available[stretch], merit, -np.inf))]))
        covered[stretch] = True
        seen_clips.add(examples.clip[stretch[0]])
        seen_tracks.add(examples.track[stretch[0]])
        gap = np.minimum(gap, Index(points[stretch]).nearest(points)[0][:, 0])
    while available.any():
        merit = (novelty + 1e-4) * (1.05 - confidence) * np.where(crisp < BLURRED, 0.01, crisp)
        yield take(int(np.argmax(np.where(available, merit, -1))))
