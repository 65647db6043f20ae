"""Votes along a video: smoothing them within a shot, and merging them into segments."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tck.gallery.vote import Votes


def smooth(votes: Votes, times: np.ndarray, shots: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's best class over a window of `seconds`, and the median confidence of the frames that agree."""
    first = np.maximum(np.searchsorted(times, times - seconds / 2, "left"), np.searchsorted(shots, shots, "left"))
    last = np.minimum(np.searchsorted(times, times + seconds / 2, "right"), np.searchsorted(shots, shots, "right"))
    best, confidence = votes.best.copy(), votes.confidence.copy()
    for at, window in enumerate(map(slice, first, last)):
        best[at] = votes.scores[window].sum(axis=0).argmax()
        agreeing = votes.confidence[window][votes.best[window] == best[at]]
        confidence[at] = np.median(agreeing) if len(agreeing) else 0
    return best, confidence


def merge_segments(frames: Sequence[dict[str, Any]], end: float) -> list[dict[str, Any]]:
    """Runs of one label. Each ends where the next starts, and the last at `end`."""
    runs = [list(run) for _, run in groupby(frames, key=lambda frame: frame["label"])]
    ends = [run[0]["time"] for run in runs[1:]] + [round(end, 3)]
    return [
        {
            "path": run[0]["path"],
            "start": run[0]["time"],
            "end": stop,
            "label": run[0]["label"],
            "confidence": float(np.mean([frame["confidence"] for frame in run])),
        }
        for run, stop in zip(runs, ends, strict=True)
    ]
