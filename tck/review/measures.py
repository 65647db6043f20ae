"""Standard measures, in NumPy alone, since the small install has nothing else."""

from collections.abc import Sized

import numpy as np

COCO_LEVELS = np.linspace(0, 1, 101)  # of recall
VOC_LEVELS = np.arange(11) / 10
Z_95 = 1.959964  # standard errors


def mean(values: Sized) -> float | None:
    return float(np.mean(np.asarray(values))) if len(values) else None


def interval(count: int, total: int) -> list[float] | None:
    """Wilson's 95% interval for a share."""
    if not total:
        return None
    middle = count + Z_95**2 / 2
    reach = Z_95 * np.sqrt(count * (total - count) / total + Z_95**2 / 4)
    return (np.array([middle - reach, middle + reach]) / (total + Z_95**2)).clip(0, 1).tolist()


def in_words(share: float | None, total: int) -> str:
    """How a share is shown to the user: never without its count and its 95% interval."""
    count = round((share or 0) * total)
    if (ends := interval(count, total)) is None:
        return "none tried"
    return f"{share:.1%} ({count:,} of {total:,}; {ends[0]:.1%} to {ends[1]:.1%})"


def average_precision(scores: np.ndarray, is_hit: np.ndarray, things: int, levels: np.ndarray) -> float:
    """The mean, over these levels of recall, of the best precision at or beyond each. Tied scores count together."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=np.inf))
    hits = np.cumsum(is_hit[order])[ends]
    best = np.maximum.accumulate((hits / (ends + 1))[::-1])[::-1]
    return float(np.append(best, 0)[np.searchsorted(hits / things, levels)].mean())


def auroc(higher: np.ndarray, lower: np.ndarray) -> float | None:
    """The chance that one of the first is above one of the second. A tie counts half."""
    if not len(higher) or not len(lower):
        return None
    ranked = np.sort(lower)
    below = np.searchsorted(ranked, higher, "left") + np.searchsorted(ranked, higher, "right")
    return float(below.mean() / 2 / len(ranked))
