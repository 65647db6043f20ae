"""What a model said, set beside the truth. Every figure and verdict, of any command or screen, comes from here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tck.data.detections import Detections
from tck.data.marks import Mark, Marks
from tck.heads.calibrator import Calibrator
from tck.review.matching import NO_MATCH, in_crowd, matches
from tck.review.measures import COCO_LEVELS, VOC_LEVELS, auroc, average_precision, interval, mean

CONFUSIONS = 10  # that a summary lists


@dataclass(frozen=True)
class Evaluation:
    """Two tables: all that the model found, at any confidence, and the things that are truly there."""

    pictures: int
    found: Detections
    found_in: np.ndarray  # the number of its picture
    is_hit: np.ndarray  # whether it has the place and the name of a thing, which no surer find has too
    counts: np.ndarray  # False for a find in a crowd, which is neither right nor wrong

    names: Sequence[tuple[str, ...]]  # of each thing
    picture: np.ndarray
    boxes: np.ndarray
    answer: np.ndarray  # the surest find in its place, or NO_MATCH

    @property
    def classes(self) -> tuple[str, ...]:
        return self.found.classes

    @property
    def has_boxes(self) -> bool:
        return not np.isnan(self.boxes).all()

    def of_answer(self, column: np.ndarray, otherwise: float) -> np.ndarray:
        """For each thing, from a value for each find."""
        return np.append(column, otherwise).astype(column.dtype)[self.answer]

    @cached_property
    def truth(self) -> np.ndarray:
        """[things, classes]"""
        rows = [[name in names for name in self.classes] for names in self.names]
        return np.array(rows, bool).reshape(len(rows), len(self.classes))

    @cached_property
    def is_taught(self) -> np.ndarray:
        return np.asarray(self.truth.any(axis=1))

    @cached_property
    def guess(self) -> np.ndarray:
        return self.of_answer(self.found.best, NO_MATCH)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.of_answer(self.found.confidence, 0)

    @cached_property
    def is_named(self) -> np.ndarray:
        return self.of_answer(self.found.accepted, False)

    @cached_property
    def is_guessed(self) -> np.ndarray:
        """Whether the likeliest class is right, sure or not."""
        return (self.guess != NO_MATCH) & self.truth[np.arange(len(self.truth)), self.guess]

    @property
    def right(self) -> np.ndarray:
        return self.is_named & self.is_guessed

    @property
    def wrong(self) -> np.ndarray:
        return self.is_named & self.is_taught & ~self.is_guessed

    @property
    def unknown(self) -> np.ndarray:
        return self.is_taught & ~self.is_named

    @property
    def untaught_named(self) -> np.ndarray:
        return self.is_named & ~self.is_taught

    @property
    def false_finds(self) -> np.ndarray:
        """For each find: whether it is given a name, and is the answer for no thing."""
        return self.found.accepted & self.counts & ~np.isin(np.arange(len(self.found)), self.answer)

    def under(self, calibrator: Calibrator) -> "Evaluation":
        """As it would be if the model had this calibrator."""
        confidence = calibrator.confidence(self.found.evidence)
        return replace(self, found=replace(self.found, confidence=confidence, accepted=calibrator.accepts(confidence)))

    def f1_at(self, threshold: float) -> float:
        given = self.counts & (self.found.confidence >= np.float32(threshold))
        return float(2 * self.is_hit[given].sum() / max(given.sum() + self.is_taught.sum(), 1))

    def summary(self, multi_label: bool = False) -> dict[str, Any]:
        """What `tck evaluate --json` prints."""
        taught = self.is_taught
        count = int(taught.sum())
        outcomes = {"right": self.right, "wrong": self.wrong, "unknown": self.unknown}
        given = self.found.accepted & self.counts
        per_class = self._per_class(multi_label)
        mistakes = np.flatnonzero(taught & ~self.is_guessed & (self.guess != NO_MATCH))
        confusions = Counter(
            (self.classes[self.truth[row].argmax()], self.classes[self.guess[row]]) for row in mistakes
        )
        summary = {
            **{name: mean(rows[taught]) for name, rows in outcomes.items()},
            "intervals": {name: interval(int(rows.sum()), count) for name, rows in outcomes.items()},
            "count": count,
            "accuracy": mean(self.is_guessed[taught]),
            "mean_class_accuracy": mean([entry["accuracy"] for entry in per_class.values()]),
            "coverage": mean(self.is_named[taught]),
            "accepted_accuracy": mean(self.is_guessed[taught & self.is_named]),
            "mean_confidence": mean(self.confidence[taught]),
            "precision": mean(self.is_hit[given]),
            "recall": float(self.is_hit[given].sum() / count) if count else None,
            "false_finds": int(self.false_finds.sum()),
            "unknown_count": int((~taught).sum()),
            "unknown_accepted": int(self.untaught_named.sum()),
            "auroc": auroc(self.confidence[taught], self.confidence[~taught]),
            "per_class": per_class,
            "confusions": [
                {"label": label, "predicted": predicted, "count": number}
                for (label, predicted), number in confusions.most_common(CONFUSIONS)
            ],
        }
        precisions = [entry["average_precision"] for entry in per_class.values() if "average_precision" in entry]
        if self.has_boxes:
            things, finds, hits = (
                np.bincount(pictures, minlength=self.pictures)
                for pictures in (self.picture[taught], self.found_in[given], self.found_in[given & self.is_hit])
            )
            is_whole = (hits == things) & (hits == finds)
            return summary | {"map50": mean(precisions), "scenes": self.pictures, "scenes_right": mean(is_whole)}
        return summary | ({"mean_average_precision": mean(precisions)} if multi_label else {})

    def _per_class(self, multi_label: bool) -> dict[str, dict[str, Any]]:
        figures: dict[str, dict[str, Any]] = {}
        for number in np.flatnonzero(self.truth.any(axis=0)).tolist():
            own = self.truth[:, number]
            count = int(own.sum())
            entry = {"right": mean(self.right[own]), "accuracy": mean(self.is_guessed[own]), "count": count}
            if self.has_boxes:
                finds = self.counts & (self.found.best == number)
                confidence = self.found.confidence[finds]
                entry["average_precision"] = average_precision(confidence, self.is_hit[finds], count, COCO_LEVELS)
            elif multi_label:
                scores = self.of_answer(self.found.scores[:, number], 0)
                entry["average_precision"] = average_precision(scores, own, count, VOC_LEVELS)
            figures[self.classes[number]] = entry
        return figures


def by_zone(marks: Marks, zones: Sequence[str]) -> list[tuple[int, Marks]]:
    """Each zone that has a label counts as a picture of its own: its number, and its marks."""
    labelled = (mark for mark in marks if mark.label)
    return [
        (at, (Mark(mark.label),)) for mark in labelled for at, zone in enumerate(zones) if mark.zone in (zone, None)
    ]


def evaluate(predicted: Sequence[Detections], true: Sequence[Detections]) -> Evaluation:
    """One of each for each picture, of which there is at least one."""
    found = Detections.joined(predicted)
    found_in = np.repeat(np.arange(len(predicted)), [*map(len, predicted)])
    is_hit = np.zeros(len(found), bool)
    counts = np.ones(len(found), bool)
    things = [truth[truth.accepted] for truth in true]
    answers = []
    start = 0
    for said, truth, there in zip(predicted, true, things, strict=True):
        rows = start + np.arange(len(said))
        start += len(said)
        is_hit[rows] = matches(said, there, by_name=True) != NO_MATCH
        counts[rows] = is_hit[rows] | ~in_crowd(said, truth[~truth.accepted])
        rows = rows[counts[rows]]
        places = matches(found[rows], there, by_name=False)
        answers.append(np.full(len(there), NO_MATCH))
        answers[-1][places[places != NO_MATCH]] = rows[places != NO_MATCH]
    names = [tuple(each.classes[at] for at in np.flatnonzero(row)) for each in things for row in each.scores]
    picture = np.repeat(np.arange(len(things)), [*map(len, things)])
    boxes = np.concatenate([each.boxes for each in things])
    return Evaluation(len(true), found, found_in, is_hit, counts, names, picture, boxes, np.concatenate(answers))
