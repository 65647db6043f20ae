"""Counting what a finder gave for test pictures: scenes with boxes, or photos of one thing each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tck.review.finder_findings import Tally
from tck.review.matching import FALSE, Tried
from tck.review.scoring import Scored

THRESHOLDS = np.arange(1, 20) / 20  # that are tried in place of the model's own
CLEARLY_BETTER = 0.1  # in F1; a smaller gain may be the luck of these pictures


def tally_scenes(tried: Sequence[Tried], classes: Sequence[str], threshold: float, map50: float) -> Tally:
    shown = Counter(label for each in tried for label in each.scene.labels if label in classes)
    right = Counter[str]()
    misnamed = Counter[str]()
    named = 0
    for each in tried:
        found = each.named(threshold)
        named += len(found)
        hit = set(each.matches(found)) - {FALSE}
        placed = set(each.matches(found, by_name=False)) - {FALSE}
        right.update(each.scene.labels[at] for at in hit)
        misnamed.update(each.scene.labels[at] for at in placed - hit if each.scene.labels[at] in classes)
    own = sum(each.is_own for each in tried)
    better = _better_threshold(tried, shown.total(), threshold)
    labels = frozenset(label for each in tried for label in each.scene.labels)
    return Tally(len(tried), own, shown, right, misnamed, named, map50, better, labels)


def _better_threshold(tried: Sequence[Tried], things: int, threshold: float) -> float | None:
    finds = []
    for each in tried:
        found = each.named(0)
        finds += [(thing.confidence, at != FALSE) for thing, at in zip(found, each.matches(found), strict=True)]
    confidence, is_right = np.reshape(finds, (-1, 2)).T

    def f1(least: float) -> float:
        accepted = confidence >= np.float32(least)
        return float(2 * is_right[accepted].sum() / (accepted.sum() + things))

    best = max(THRESHOLDS.tolist(), key=lambda least: (f1(least), -abs(least - threshold)))
    return best if f1(best) > f1(threshold) + CLEARLY_BETTER else None


def tally_photos(scored: Scored) -> Tally | None:
    """None if no photo shows any of the model's classes."""
    shown = Counter[str]()
    right = Counter[str]()
    misnamed = Counter[str]()
    for item, names, is_known in zip(scored.items, scored.finds, scored.known, strict=True):
        if is_known:
            label = item.labels[0]
            shown[label] += 1
            if label in names:
                right[label] += 1
            elif names:
                misnamed[label] += 1
    named = sum(map(len, scored.finds))
    labels = frozenset(item.labels[0] for item in scored.items)
    return Tally(len(scored.items), scored.own, shown, right, misnamed, named, labels=labels) if shown else None
