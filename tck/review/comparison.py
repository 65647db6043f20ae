"""Whether a changed model is worse than the one before it, by their evaluations on the same pictures."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.evaluation import Evaluation
from tck.review.kept_tests import on_labelled, on_tests, test_rows

BY_CHANCE = 1.645  # standard errors: two equal models differ by more, in a given direction, one time in twenty
NEGLIGIBLE = 0.02  # of the pictures; a smaller change is not worth a word, however many pictures show it
TRADE = 0.1  # of labelled pictures: right answers lost and untaught things named, on balance, that show nothing
PLAIN = 0.2  # of the pictures; a larger change counts, however few pictures show it
FIGURES = ("right", "wrong", "unknown", "accuracy", "coverage", "accepted_accuracy", "count")


@dataclass(frozen=True)
class Comparison:
    """Only the classes that both models have are compared."""

    old: Model
    new: Model
    before: Evaluation
    after: Evaluation
    group: np.ndarray  # for each picture; those of one group are not independent
    is_fair: bool  # whether the pictures are ones that neither model has learned from

    @classmethod
    def of(cls, old: Model, new: Model, device: Device, progress: Progress) -> "Comparison | None":
        """On the test pictures that `new` holds; failing those, on what both were taught."""
        if set(old.classes).isdisjoint(new.classes):
            return None
        rows = test_rows(new.collection, old.classes)
        results = []
        for model in (old, new):
            recogniser = Recogniser.of(model, device)
            if len(rows):
                results.append(on_tests(recogniser, new.collection, rows, {*old.classes} ^ {*new.classes}, progress))
            else:
                results.append(on_labelled(model, recogniser, old.collection, progress))
        return cls(old, new, results[0].evaluation, results[1].evaluation, results[0].group, bool(len(rows)))

    @property
    def compared_on(self) -> str:
        return "test pictures" if self.is_fair else "labelled pictures"

    def with_threshold_carried(self) -> "Comparison":
        """If the user set the old model's threshold, the new one refuses the same share of taught things."""
        old = self.old.head.calibrator
        if not old.from_service:
            return self
        carried = replace(self.new.head.calibrator, threshold=old.threshold, reject=old.reject, from_service=True)
        if refused := int(self.before.unknown.sum()):  # else the pictures do not say how strict the user meant to be
            carried = carried.refusing(self.after.confidence[self.after.is_taught], refused)
        found = replace(self.after.found, accepted=carried.accepts(self.after.found.confidence))
        return replace(self, new=self.new.with_calibrator(carried), after=replace(self.after, found=found))

    @cached_property
    def worse(self) -> list[str]:
        """Each way in which the new model is worse. On test pictures, any fall in accuracy is one."""
        before = self.before
        after = self.after
        old, new = (side["accuracy"] for side in map(_figures, (before, after)))
        things = int(before.is_taught.sum())
        untaught = len(before.names) - things

        def rose(first: np.ndarray, second: np.ndarray, total: int) -> bool:
            return self._is_more(after.picture[second], before.picture[first], total)

        faults = []
        if new < old and (self.is_fair or rose(after.is_guessed, before.is_guessed, things)):
            faults.append(f"{'mAP50' if after.has_boxes else 'accuracy'} fell from {old:.1%} to {new:.1%}")
        # Two trainings are not equally strict. Only real pictures can show that trade to be a bad one.
        gains = after.right.sum() - before.right.sum() + before.untaught_named.sum() - after.untaught_named.sum()
        if not self.is_fair and gains >= -TRADE * things:
            return faults
        if rose(after.right, before.right, things):
            faults.append(f"right answers given fell from {before.right.sum()} to {after.right.sum()} of {things}")
        if rose(before.untaught_named, after.untaught_named, untaught):
            rise = f"{before.untaught_named.sum()} to {after.untaught_named.sum()} of {untaught}"
            faults.append(f"untaught things given a name rose from {rise}")
        if self.is_fair and rose(before.wrong, after.wrong, things):
            faults.append(f"wrong names given rose from {before.wrong.sum()} to {after.wrong.sum()} of {things}")
        if self._is_more(after.found_in[after.false_finds], before.found_in[before.false_finds], things):
            faults.append(f"false finds rose from {before.false_finds.sum()} to {after.false_finds.sum()}")
        return faults

    def _is_more(self, pictures: np.ndarray, than: np.ndarray, total: int) -> bool:
        """Whether the first list is longer than chance explains. The same pictures could have been in either."""
        groups = self.group[np.concatenate([pictures, than])]
        changes = np.bincount(np.unique(groups, return_inverse=True)[1], np.repeat([1, -1], [len(pictures), len(than)]))
        return bool(changes.sum() > np.clip(BY_CHANCE * np.linalg.norm(changes), NEGLIGIBLE * total, PLAIN * total))

    def summary(self) -> dict[str, Any]:
        measure = "average_precision" if self.after.has_boxes else "accuracy"
        old, new = (side.summary()["per_class"] for side in (self.before, self.after))
        fell = [
            {"label": name, "before": entry[measure], "after": new[name][measure], "count": entry["count"]}
            for name, entry in old.items()
            if name in new and new[name][measure] < entry[measure]
        ]
        return {
            "compared_on": self.compared_on,
            "before": _figures(self.before) | {"threshold": self.old.head.calibrator.threshold},
            "after": _figures(self.after) | {"threshold": self.new.head.calibrator.threshold},
            "fell": sorted(fell, key=lambda entry: entry["after"] - entry["before"]),
            "worse": self.worse,
        }


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    summary = evaluation.summary()
    figures = {key: summary[key] for key in FIGURES}
    figures |= {"strangers_accepted": summary["unknown_accepted"], "strangers": summary["unknown_count"]}
    if evaluation.has_boxes:
        figures |= {"accuracy": summary["map50"], "map50": summary["map50"], "false_finds": summary["false_finds"]}
    return figures
