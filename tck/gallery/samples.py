"""Photos and frames as the gallery sees them: an embedding each, and where it came from."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Samples:
    """Parallel arrays. Frames of one clip are adjacent and in order of time."""

    embedding: np.ndarray
    given: np.ndarray  # [n, labels an item]: the user's own labels as class numbers, padded with -1
    source: np.ndarray  # file name
    clip: np.ndarray  # -1 for a photo
    shot: np.ndarray
    span: np.ndarray
    time: np.ndarray  # seconds; NaN for a photo
    seam: np.ndarray  # how like a cut the way from the sample before is
    thumbnail: np.ndarray  # JPEG bytes
    suspicion: np.ndarray  # how wrong the label looked early in training

    def __len__(self) -> int:
        return len(self.embedding)

    def take(self, rows: np.ndarray) -> Self:
        """Ascending `rows`. A seam that falls between two of them carries over to the later."""
        taken = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        return type(self)(**{**taken, "seam": carried_seams(self.seam, rows)})

    def join(self, other: Self) -> Self:
        """Appends `other`, renumbering its clips, shots and spans to follow ours."""
        width = max(self.given.shape[1], other.given.shape[1])
        joined = {}
        for field in fields(self):
            ours, theirs = getattr(self, field.name), getattr(other, field.name)
            if field.name in ("clip", "shot", "span"):
                theirs = np.where(theirs < 0, theirs, theirs + ours.max(initial=-1) + 1)
            if field.name == "given":
                ours, theirs = (
                    np.pad(g, ((0, 0), (0, width - g.shape[1])), constant_values=-1) for g in (ours, theirs)
                )
            joined[field.name] = np.concatenate([ours, theirs])
        return type(self)(**joined)


def carried_seams(seam: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if not len(rows):
        return seam[:0]
    return np.maximum.reduceat(seam[: rows[-1] + 1], np.concatenate([[0], rows[:-1] + 1]))


def runs(values: np.ndarray) -> list[np.ndarray]:
    """The positions of each run of equal values."""
    return np.split(np.arange(len(values)), np.flatnonzero(np.diff(values)) + 1) if len(values) else []


def bounded_sample(span: np.ndarray, is_frame: np.ndarray, limit: int) -> np.ndarray:
    """Every photo and about `limit` frames, evenly spaced, taking most from the longest spans' surplus."""
    groups = [np.flatnonzero(is_frame)[run] for run in runs(span[is_frame])]
    if len(groups) > limit:
        groups = [groups[at] for at in np.linspace(0, len(groups) - 1, limit).astype(int)]
    lengths = np.array([len(group) for group in groups])
    quota = max(1, limit)
    while quota > 1 and np.minimum(lengths, quota).sum() > limit:
        quota = min(quota - 1, int(quota * 0.97))
    picked = [
        group[((np.arange(n) + 0.5) * len(group) / n).astype(int)] for group in groups for n in [min(len(group), quota)]
    ]
    return np.sort(np.concatenate([np.flatnonzero(~is_frame), *picked]))
