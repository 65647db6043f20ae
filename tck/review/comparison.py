"""Whether a changed model is worse than the one before it, by their evaluations on the same pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.media.blind import blind_frames
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.evaluation import Evaluation
from tck.review.kept_tests import on_labelled, on_tests, test_rows
from tck.review.measures import in_words

BY_CHANCE = 1.645  # standard errors: two equal models differ by more, in a given direction, one time in twenty
NEGLIGIBLE = 0.02  # of the pictures; a smaller change is not worth a word, however many pictures show it
TRADE = 0.1  # of labelled pictures: right answers lost and untaught things named, on balance, that show nothing
PLAIN = 0.2  # of the pictures; a larger change counts, however few pictures show it
OUTCOMES = ("right", "wrong", "unknown")
FIGURES = (*OUTCOMES, "intervals", "accuracy", "coverage", "accepted_accuracy", "count")
BLIND_FRAMES = 12  # that each model is tried on
BLIND_SIDE = 128  # pixels
MOST_FELL = 8  # classes that are listed
# What two models are compared on, in the user's words, where that is no random sample of their work.
LABELLED = "labelled pictures"
ANSWERS = "answers"


def is_sample(compared_on: str) -> bool:
    """Whether a share of these pictures says how often something happens in use."""
    return compared_on not in (LABELLED, ANSWERS)


@dataclass(frozen=True)
class Comparison:
    """Only the classes that both models have are compared."""

    old: Model
    new: Model
    before: Evaluation
    after: Evaluation
    group: np.ndarray  # for each picture; those of one group are not independent
    compared_on: str  # in the user's words

    @classmethod
    def of(cls, old: Model, new: Model, device: Device, progress: Progress) -> "Comparison | None":
        """On the test pictures that `new` holds; failing those, on what both were taught."""
        if set(old.classes).isdisjoint(new.classes):
            return None
        if len(rows := test_rows(new.collection, old.classes)):
            return cls.on(new.collection.take(rows), "test pictures", old, new, device, progress)
        first, second = (
            on_labelled(each, Recogniser.of(each, device), old.collection, progress) for each in (old, new)
        )
        return cls(old, new, first.evaluation, second.evaluation, first.group, LABELLED)

    @classmethod
    def on(
        cls, pictures: Collection, name: str, old: Model, new: Model, device: Device, progress: Progress
    ) -> "Comparison":
        """Neither model was given the labels of these `pictures`."""
        passed_over = {*old.classes} ^ {*new.classes}
        before, after = (on_tests(Recogniser.of(each, device), pictures, passed_over, progress) for each in (old, new))
        return cls(old, new, before, after, np.arange(before.pictures), name)

    @property
    def is_fair(self) -> bool:
        """Whether the pictures are ones that neither model was taught."""
        return self.compared_on != LABELLED

    @cached_property
    def blind_named(self) -> tuple[int, int]:
        """Before and after. The frames are not those that training makes up."""
        frames = blind_frames(BLIND_SIDE, BLIND_FRAMES, seed=1)
        before, after = (_named(Recogniser.of(model, "cpu"), frames) for model in (self.old, self.new))
        return before, after

    def with_threshold_carried(self) -> "Comparison":
        """If the user set the old model's threshold, the new one refuses the same share of taught things."""
        old = self.old.head.calibrator
        if not old.from_service:
            return self
        carried = replace(self.new.head.calibrator, threshold=old.threshold, reject=old.reject, from_service=True)
        if refused := int(self.before.unknown.sum()):  # else the pictures do not say how strict the user meant to be
            carried = carried.refusing(self.after.confidence[self.after.is_taught], refused)
        return replace(self, new=self.new.with_calibrator(carried), after=self.after.under(carried))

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
        if new < old and (is_sample(self.compared_on) or rose(after.is_guessed, before.is_guessed, things)):
            faults.append(f"{'mAP50' if after.has_boxes else 'accuracy'} fell from {old:.1%} to {new:.1%} of {things}")
        taught_darkness = len(self.new.head.blind) < len(self.old.head.blind)
        if self.blind_named[1] > self.blind_named[0] and not taught_darkness:
            faults.append("blind frames given a name rose from {} to {} of {}".format(*self.blind_named, BLIND_FRAMES))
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
        plain = np.inf if self.compared_on == ANSWERS else PLAIN * total  # questions are picked for their differences
        return bool(changes.sum() > np.clip(BY_CHANCE * np.linalg.norm(changes), NEGLIGIBLE * total, plain))

    def summary(self) -> dict[str, Any]:
        old, new = (side.summary()["per_class"] for side in (self.before, self.after))
        fell = [
            {"label": name, "before": entry["right"], "after": new[name]["right"], "count": entry["count"]}
            for name, entry in old.items()
            if name in new and name in self.new.classes and new[name]["right"] < entry["right"]
        ]
        before, after = (
            _figures(side) | {"threshold": model.head.calibrator.threshold, "blind_accepted": blind}
            for side, model, blind in zip(
                (self.before, self.after), (self.old, self.new), self.blind_named, strict=True
            )
        )
        return {
            "compared_on": self.compared_on,
            "before": before,
            "after": after,
            "fell": sorted(fell, key=lambda entry: entry["after"] - entry["before"]),
            "worse": self.worse,
            "per_class": {name: {key: new[name][key] for key in ("right", "count")} for name in new},
        }


def _named(recogniser: Recogniser, frames: np.ndarray) -> int:
    """How many get a name. Zones need a frame of their own shape."""
    if recogniser.zones:
        size = recogniser.locator.staged(frames[0]).shape[1::-1]
        frames = np.stack([cv2.resize(frame, size) for frame in frames])
    return sum(bool(recogniser.detect(frame, "").accepted.any()) for frame in frames)


def table_of(summary: Mapping[str, Any], threshold: str = "{:.3f}") -> list[tuple[str, str, str]]:
    """A title, before and after, for each thing that a change can move. Every command and screen shows this."""
    sides = (summary["before"], summary["after"])

    def row(title: str, shares: Iterable[float | None], total: int) -> tuple[str, str, str]:
        as_shares = is_sample(summary["compared_on"])
        before, after = (
            in_words(each, total) if as_shares else f"{(each or 0) * total:.0f} of {total}" for each in shares
        )
        return title, before, after

    rows = [row(outcome.capitalize(), (side[outcome] for side in sides), sides[1]["count"]) for outcome in OUTCOMES]
    if untaught := sides[1]["strangers"]:
        rows.append(row("Untaught things named", (side["strangers_accepted"] / untaught for side in sides), untaught))
    for key, title, form in (
        ("false_finds", "False finds", "{}"),
        ("blind_accepted", "Blind frames named", f"{{}} of {BLIND_FRAMES}"),
        ("threshold", "Threshold", threshold),
    ):
        if key in sides[1]:
            rows.append((title, form.format(sides[0][key]), form.format(sides[1][key])))
    fell = summary["fell"][:MOST_FELL]
    return rows + [
        row(f"Right, in the class {each['label']}", (each["before"], each["after"]), each["count"]) for each in fell
    ]


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    summary = evaluation.summary()
    figures = {key: summary[key] for key in FIGURES}
    figures |= {"strangers_accepted": summary["unknown_accepted"], "strangers": summary["unknown_count"]}
    if evaluation.has_boxes:
        figures |= {"accuracy": summary["map50"], "map50": summary["map50"], "false_finds": summary["false_finds"]}
    return figures
