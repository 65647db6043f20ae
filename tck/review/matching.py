"""Running a model that finds over pictures with drawn boxes, and the figures that come of it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.inputs import Boxed
from tck.data.pictures import photo_key
from tck.errors import OnError, TckError, skipping
from tck.heads.head import reaches
from tck.locate.boxes import areas, overlaps
from tck.media.images import read_image
from tck.model.recogniser import Found, Recogniser

MATCH = 0.5  # intersection over union; or, with a crowd region, the share of the find that lies in it
RECALL_LEVELS = np.linspace(0, 1, 101)  # as COCO takes them
FALSE = -1  # in place of a drawn box's number, for a find that matches none


@dataclass(frozen=True)
class Tried:
    scene: Boxed
    candidates: Sequence[Found]  # all of them, named, the most confident first
    is_own: bool = False  # whether the model was given this picture

    def matches(self, found: Sequence[Found], by_name: bool = True) -> list[int]:
        """For each of `found` in turn, the drawn box that it overlaps most among those still free, or FALSE."""
        matched: list[int] = []
        for thing, fits in zip(found, overlaps(_boxes_of(found), self.scene.boxes), strict=True):
            free = [
                at
                for at, label in enumerate(self.scene.labels)
                if at not in matched and fits[at] >= MATCH and (label == thing.label or not by_name)
            ]
            matched.append(max(free, key=fits.__getitem__, default=FALSE))
        return matched

    def outside_crowds(self, found: Sequence[Found]) -> list[Found]:
        """Without the finds that match no box but lie in a crowd of their class. Those are neither right nor wrong."""
        matches = self.matches(found)
        return [thing for thing, at in zip(found, matches, strict=True) if at != FALSE or not self._in_crowd(thing)]

    def _in_crowd(self, thing: Found) -> bool:
        crowds = self.scene.crowds[[label in (thing.label, "") for label in self.scene.crowd_labels]]
        box = np.array(thing.box)
        shared = np.hstack([np.maximum(crowds[:, :2], box[:2]), np.minimum(crowds[:, 2:], box[2:])])
        return bool((areas(shared) >= MATCH * np.maximum(areas(box), 1e-9)).any())

    def named(self, threshold: float) -> list[Found]:
        """The finds that count, of those that reach `threshold`."""
        return self.outside_crowds([thing for thing in self.candidates if reaches(thing.confidence, threshold)])


def _boxes_of(found: Sequence[Found]) -> np.ndarray:
    return np.reshape([thing.box for thing in found], (-1, 4))


def try_on(
    recogniser: Recogniser, scenes: Sequence[Boxed], on_error: OnError, progress: Progress, own: Container[int] = ()
) -> list[Tried]:
    """`own` has the keys of the pictures that the model was given."""
    eager = recogniser.at_threshold(0)
    tried = []
    for scene in counted(scenes, len(scenes), "Finding", progress):
        with skipping(on_error):
            image = read_image(scene.path)
            candidates = sorted(eager.find(image), key=lambda thing: -thing.confidence)
            tried.append(Tried(scene, candidates, photo_key(image) in own))
    if not {label for each in tried for label in each.scene.labels} & set(recogniser.classes):
        raise TckError(f"{scenes[0].path.parent}: no box shows any of the model's classes. Name them as tck info does.")
    return tried


def average_precision(confidence: np.ndarray, right: np.ndarray, drawn: int) -> float:
    """COCO's: the mean, over 101 levels of recall, of the best precision at or beyond that level."""
    hits = np.cumsum(right[np.argsort(-confidence, kind="stable")])
    best = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(np.append(best, 0)[np.searchsorted(hits / drawn, RECALL_LEVELS)].mean())


def summarise_finding(tried: Sequence[Tried], classes: Sequence[str], threshold: float) -> dict[str, Any]:
    """Boxes of other classes count only as things that must not be named."""
    rows = []
    for number, each in enumerate(tried):
        found = each.outside_crowds(each.candidates)
        for thing, at in zip(found, each.matches(found), strict=True):
            rows.append((thing.label, thing.confidence, at != FALSE, number))
    finds = np.array(rows, [("label", object), ("confidence", float), ("right", bool), ("scene", int)])
    drawn = [[name for name in each.scene.labels if name in classes] for each in tried]
    per_class = {}
    for name in classes:
        if count := sum(names.count(name) for names in drawn):
            own = finds[finds["label"] == name]
            precision = average_precision(own["confidence"], own["right"], count)
            per_class[name] = {"average_precision": precision, "count": count}
    accepted = finds[reaches(finds["confidence"], threshold)]
    # For each scene: the things in it, the finds, and the right finds.
    wanted = np.array([len(names) for names in drawn])
    given = np.bincount(accepted["scene"], minlength=len(tried))
    hit = np.bincount(accepted["scene"][accepted["right"]], minlength=len(tried))
    return {
        "map50": float(np.mean([entry["average_precision"] for entry in per_class.values()])),
        "precision": float(hit.sum() / given.sum()) if given.sum() else None,
        "recall": float(hit.sum() / wanted.sum()),
        "scenes_right": float(np.mean((hit == wanted) & (hit == given))),
        "scenes": len(tried),
        "count": int(wanted.sum()),
        "own_count": sum(each.is_own for each in tried),
        "per_class": per_class,
    }
