"""Which pictures are most worth the user's answer: one after another, each the one that settles the most doubt."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import FULL_LENGTH
from tck.data.rows import Rows
from tck.data.runs import runs
from tck.labels.sameness import differ, look_of, of_this_photo
from tck.media.images import THUMBNAIL_SIZE, fit

ALIKE = 0.25  # in 1 - cosine: an answer about one thing also settles this share, 1/e, of the doubt about one so far off
SOON = 3.0  # seconds; likewise, for a track so much later in the same clip, since the cut between may be none
CUT = 0.5  # in 1 - cosine: so long a step within a track is taken for a cut that was missed
ONE_THING = 0.9  # the chance that a track shows the same things throughout


def most_telling(
    table: Rows, rows: np.ndarray, vectors: np.ndarray, doubt: np.ndarray, answered: Iterable[np.ndarray] = ()
) -> Iterator[int]:
    """Gives the numbers of things, at most one a picture, until only near-duplicates are left.

    Each thing has its picture's row, in ascending order, a vector, and the chance that it is not rightly named.
    `answered` are pictures that need not be asked about again.
    """
    pictures, picture = np.unique(rows, return_inverse=True)
    small = [fit(image, THUMBNAIL_SIZE) for image in table.images(pictures)]
    looks = np.stack([*map(look_of, small)])
    crisp = np.array([cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_32F).std() for image in small])[
        picture
    ]
    points = unit(vectors).astype(np.float32)
    centres = points.copy()
    doubt = doubt + 1e-6
    weight = np.ones(len(rows), np.float32)
    is_cut = np.sum(points * np.roll(points, 1, axis=0), axis=1) < 1 - CUT
    for track in runs(np.cumsum(is_cut | (np.diff(table.track[rows], prepend=-1) != 0))):
        centres[track] = unit(points[track].mean(axis=0))
        crisp[track] = np.minimum((crisp[track] + 1e-3) / (np.quantile(crisp[track], 0.75) + 1e-3), 1)
        weight[track] = min(FULL_LENGTH / len(track), 1)
    clip = table.clip[rows]
    time = np.nan_to_num(table.time[rows]).astype(np.float32)
    soon = ((clip[:, None] == clip) & (clip >= 0)) * np.exp(-np.abs(time[:, None] - time) / SOON)
    settles = np.maximum(_likeness(points), ONE_THING * np.maximum(_likeness(centres), soon))
    np.fill_diagonal(settles, 1)

    available = np.ones(len(rows), bool)
    clips, firsts = np.unique(clip, return_index=True)
    shapes = {frame.shape for frame in table.images(rows[firsts[clips >= 0]])}
    for photo in answered:
        for shape in shapes | {photo.shape}:
            available &= ~of_this_photo(looks, photo, shape)[picture]
    while available.any():
        doubt = (doubt / doubt.max()).astype(np.float32)
        best = int(np.argmax(np.where(available, crisp**2 * doubt * (settles @ (weight * doubt)), -1)))
        yield best
        available &= differ(looks, looks[picture[best]])[picture]
        doubt = doubt * np.prod(1 - settles[picture == picture[best]].clip(0, 1), axis=0) + 1e-12


def _likeness(points: np.ndarray) -> np.ndarray:
    return np.exp((points @ points.T - 1) / ALIKE)
