"""Runs of equal values in a column, such as the frames of one track."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def runs(values: np.ndarray) -> list[np.ndarray]:
    """The positions of each run of equal values."""
    return np.split(np.arange(len(values)), np.flatnonzero(np.diff(values)) + 1) if len(values) else []


def evenly(items: Sequence[T], most: int) -> list[T]:
    """All of them, or so many, each from the middle of its share."""
    count = min(len(items), most)
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def bounded_sample(track: np.ndarray, is_frame: np.ndarray, limit: int) -> np.ndarray:
    """Every photo and about `limit` frames, evenly spaced, taking most from the longest tracks' surplus."""
    frames = np.flatnonzero(is_frame)
    groups = [frames[run] for run in runs(track[is_frame])]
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


def positions(wanted: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each of `wanted` first stands in `values`, or -1."""
    if not len(values):
        return np.full(len(wanted), -1)
    order = np.argsort(values, kind="stable")
    found = order[np.minimum(np.searchsorted(values[order], wanted), len(values) - 1)]
    return np.where(values[found] == wanted, found, -1)
