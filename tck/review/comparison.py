"""Whether a changed model is worse than the one before it, by their results in one exam."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.model.model import Model
from tck.review.exams import NOTHING, Exam, Results, exam_for

BY_CHANCE = 1.645  # standard errors: two equal models differ by more, in a given direction, one time in twenty
NEGLIGIBLE = 0.02  # of the pictures; a smaller change is not worth a word, however many pictures show it
TRADE = 0.1  # of labelled pictures: right answers lost and strangers let in, on balance, that show nothing
PLAIN = 0.2  # of the pictures; a larger change counts, however few pictures show it


@dataclass(frozen=True)
class Marked:
    """One model's results at its own threshold. Only the classes that both models have are `known`."""

    model: Model
    results: Results
    classes: tuple[str, ...]

    @cached_property
    def known(self) -> np.ndarray:
        shared = np.array([any(name in self.classes for name in names) for names in self.results.truth])
        return shared & ~self.results.is_stranger

    @cached_property
    def right(self) -> np.ndarray:
        pairs = zip(self.results.guess, self.results.truth, strict=True)
        return self.known & np.array([guess in names for guess, names in pairs])

    @cached_property
    def accepted(self) -> np.ndarray:
        is_found = np.array([guess is not None for guess in self.results.guess])
        return is_found & self.model.head.accepts(self.results.confidence)

    @property
    def strangers_accepted(self) -> np.ndarray:
        return self.accepted & self.results.is_stranger

    @property
    def false_finds(self) -> np.ndarray:
        return self.accepted & np.array([names == NOTHING for names in self.results.truth])

    @cached_property
    def by_class(self) -> dict[str, tuple[float, int]]:
        """The accuracy, or for finding the average precision, and how many things it rests on."""
        figures = {}
        for name in self.classes:
            own = self.known & np.array([name in names for names in self.results.truth])
            if own.any():
                score = self.results.precision[name] if self.results.precision else self.right[own].mean()
                figures[name] = (float(score), int(own.sum()))
        return figures

    @property
    def accuracy(self) -> float:
        if self.results.precision:
            return float(np.mean([score for score, _ in self.by_class.values()]))
        return float(self.right[self.known].mean())

    def figures(self) -> dict[str, Any]:
        named = self.accepted & self.known
        figures = {
            "accuracy": self.accuracy,
            "coverage": float(self.accepted[self.known].mean()),
            "accepted_accuracy": float(self.right[named].mean()) if named.any() else None,
            "count": int(self.known.sum()),
            "strangers_accepted": int(self.strangers_accepted.sum()),
            "strangers": int(self.results.is_stranger.sum()),
        }
        if self.results.precision:
            figures |= {"map50": self.accuracy, "false_finds": int(self.false_finds.sum())}
        return figures


@dataclass(frozen=True)
class Comparison:
    exam: Exam
    before: Marked
    after: Marked

    @classmethod
    def of(cls, old: Model, new: Model, device: Device, progress: Progress) -> "Comparison | None":
        """None if the two have no class in common."""
        classes = tuple(name for name in old.classes if name in new.classes)
        exam = exam_for(old, new)
        if exam is None or not classes:
            return None
        before, after = (Marked(model, exam.results(model, device, progress), classes) for model in (old, new))
        return cls(exam, before, after)

    def with_threshold_carried(self) -> "Comparison":
        """If the user set the old model's threshold, the new one refuses the same share of known things."""
        old = self.before.model.head.calibration
        if not old.from_service:
            return self
        refused = int((self.before.known & ~self.before.accepted).sum())
        threshold = threshold_refusing(self.after.results.confidence[self.after.known], refused, old.threshold)
        model = self.after.model
        carried = dataclasses.replace(model.head.calibration, threshold=threshold, reject=old.reject, from_service=True)
        return dataclasses.replace(self, after=dataclasses.replace(self.after, model=model.with_calibration(carried)))

    def with_strictness_kept(self) -> "Comparison":
        """Raises a threshold that training set, until no more strangers are accepted than before.

        Test pictures are to judge the model, and so choose nothing.
        """
        after = self.after
        model = after.model
        calibration = model.head.calibration
        is_the_users = calibration.from_service or "reject" in model.manifest["settings"].get("gallery", {})
        allowed = int(self.before.strangers_accepted.sum())
        if self.exam.is_fair or is_the_users or after.strangers_accepted.sum() <= allowed or not after.right.any():
            return self
        confidence = after.results.confidence
        strangers = confidence[after.results.is_stranger]
        wanted = threshold_refusing(strangers, len(strangers) - allowed, calibration.threshold)
        # One stranger that looks just like a class must not cost the right answers.
        highest = min(float(np.quantile(confidence[after.right], TRADE)), model.locator_kind.highest_threshold)
        stricter = model.head.with_threshold(max(calibration.threshold, min(wanted, highest))).calibration
        return dataclasses.replace(self, after=dataclasses.replace(self.after, model=model.with_calibration(stricter)))

    @cached_property
    def worse(self) -> list[str]:
        """Each way in which the new model is worse. On test pictures, any fall in accuracy is one."""
        before = self.before
        after = self.after
        old = before.figures()
        new = after.figures()
        faults = []
        fell = new["accuracy"] < old["accuracy"]
        if fell and (self.exam.is_fair or self._moved(before.right, after.right, old["count"]) < 0):
            measure = "mAP50" if "map50" in new else "accuracy"
            faults.append(f"{measure} fell from {old['accuracy']:.1%} to {new['accuracy']:.1%}")
        named = [side.accepted & side.right for side in (before, after)]
        # Two trainings set slightly different thresholds. Only real pictures can show that trade to be a bad one.
        gains = int(named[1].sum() - named[0].sum()) + old["strangers_accepted"] - new["strangers_accepted"]
        if not self.exam.is_fair and gains >= -TRADE * old["count"]:
            return faults
        if self._moved(named[0], named[1], old["count"]) < 0:
            faults.append(f"right answers given fell from {named[0].sum()} to {named[1].sum()} of {old['count']}")
        if self._moved(before.strangers_accepted, after.strangers_accepted, old["strangers"]) > 0:
            rise = f"{old['strangers_accepted']} to {new['strangers_accepted']} of {old['strangers']}"
            faults.append(f"strangers accepted rose from {rise}")
        misnamed = [side.accepted & side.known & ~side.right for side in (before, after)]
        if self.exam.is_fair and self._moved(misnamed[0], misnamed[1], old["count"]) > 0:
            faults.append(f"wrong names given rose from {misnamed[0].sum()} to {misnamed[1].sum()} of {old['count']}")
        if self._moved(before.false_finds, after.false_finds, old["count"]) > 0:
            faults.append(f"false finds rose from {old['false_finds']} to {new['false_finds']}")
        return faults

    def _moved(self, before: np.ndarray, after: np.ndarray, total: int) -> int:
        """1 if more rows are true after than chance explains, -1 if fewer, and else 0. Pictures are paired."""
        pictures = np.concatenate([self.before.results.picture[before], self.after.results.picture[after]])
        signs = np.repeat([-1, 1], [before.sum(), after.sum()])
        changes = np.bincount(np.unique(pictures, return_inverse=True)[1], signs)
        allowed = np.clip(BY_CHANCE * np.linalg.norm(changes), NEGLIGIBLE * total, PLAIN * total)
        return int(np.sign(changes.sum())) if abs(changes.sum()) > allowed else 0

    def summary(self) -> dict[str, Any]:
        fell = [
            {"label": name, "before": old, "after": self.after.by_class[name][0], "count": count}
            for name, (old, count) in self.before.by_class.items()
            if self.after.by_class[name][0] < old
        ]
        return {
            "compared_on": self.exam.name,
            "before": self.before.figures(),
            "after": self.after.figures(),
            "fell": sorted(fell, key=lambda entry: entry["after"] - entry["before"]),
            "worse": self.worse,
        }


def threshold_refusing(confidence: np.ndarray, count: int, wanted: float) -> float:
    """Of the thresholds that refuse `count` of these confidences, the nearest to `wanted`."""
    if not count:  # then the pictures do not say how strict the user meant to be
        return wanted
    ranked = np.concatenate([[0], np.sort(confidence), [1]])
    last_refused, first_accepted = ranked[count : count + 2]
    margin = min(1e-3, (first_accepted - last_refused) / 2)  # for runtimes, which differ in their last digits
    return float(np.clip(wanted, last_refused + margin, max(first_accepted - margin, last_refused + margin)))
