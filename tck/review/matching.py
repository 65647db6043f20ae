"""Running a model that finds over pictures with drawn boxes, and the figures that come of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.inputs import Boxed
from tck.errors import OnError, TckError, skipping
from tck.locate.boxes import overlaps
from tck.media.images import read_image
from tck.model.recogniser import Found, Recogniser

MATCH = 0.5  # intersection over union


@dataclass(frozen=True)
class Tried:
    scene: Boxed
    candidates: Sequence[Found]  # all of them, named, the most confident first

    def matches(self, found: Sequence[Found], by_name: bool = True) -> list[int]:
        """For each of `found` in turn, the drawn box that it overlaps most among those still free, or -1."""
        fit, matched = overlaps(np.reshape([thing.box for thing in found], (-1, 4)), self.scene.boxes), []
        for thing, row in zip(found, fit, strict=True):
            free = [
                at
                for at, label in enumerate(self.scene.labels)
                if at not in matched and (label == thing.label or not by_name)
            ]
            matched.append(max((at for at in free if row[at] >= MATCH), key=row.__getitem__, default=-1))
        return matched

    def named(self, threshold: float) -> list[Found]:
        return [thing for thing in self.candidates if thing.confidence >= np.float32(threshold)]


def try_on(recogniser: Recogniser, scenes: Sequence[Boxed], on_error: OnError, progress: Progress) -> list[Tried]:
    eager, tried = recogniser.at_threshold(0), []
    for scene in counted(scenes, len(scenes), "Finding", progress):
        with skipping(on_error):
            tried.append(Tried(scene, sorted(eager.find(read_image(scene.path)), key=lambda thing: -thing.confidence)))
    if not {label for each in tried for label in each.scene.labels} & set(recogniser.classes):
        raise TckError(f"{scenes[0].path.parent}: no box shows any of the model's classes. Name them as tck info does.")
    return tried


def average_precision(confidence: np.ndarray, right: np.ndarray, drawn: int) -> float:
    """COCO's: the mean, over 101 levels of recall, of the best precision at or beyond that level."""
    hits = np.cumsum(right[np.argsort(-confidence, kind="stable")])
    best = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(np.append(best, 0)[np.searchsorted(hits / drawn, np.linspace(0, 1, 101))].mean())


def summarise_finding(tried: Sequence[Tried], classes: Sequence[str], threshold: float) -> dict[str, Any]:
    """Boxes of other classes count only as things that must not be named."""
    rows = [
        (thing, at >= 0, number)
        for number, each in enumerate(tried)
        for thing, at in zip(each.candidates, each.matches(each.candidates), strict=True)
    ]
    label, confidence = np.array([row[0].label for row in rows], object), np.array([row[0].confidence for row in rows])
    right, scene = np.array([row[1] for row in rows], bool), np.array([row[2] for row in rows], int)
    drawn = [[name for name in each.scene.labels if name in classes] for each in tried]
    counts, accepted = (
        {name: sum(names.count(name) for names in drawn) for name in classes},
        confidence >= np.float32(threshold),
    )
    per_class = {
        name: {
            "average_precision": average_precision(confidence[label == name], right[label == name], count),
            "count": count,
        }
        for name, count in counts.items()
        if count
    }
    wanted, (given, hit) = (
        np.array([*map(len, drawn)]),
        (np.bincount(scene[each], minlength=len(tried)) for each in (accepted, accepted & right)),
    )
    return {
        "map50": float(np.mean([entry["average_precision"] for entry in per_class.values()])),
        "precision": float(hit.sum() / given.sum()) if given.sum() else None,
        "recall": float(hit.sum() / wanted.sum()),
        "scenes_right": float(np.mean((hit == wanted) & (hit == given))),
        "scenes": len(tried),
        "count": int(wanted.sum()),
        "per_class": per_class,
    }
