"""What is said of a model in words: a verdict, and what to do next. The report and the studio both show this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.examples import Examples
from tck.formats.names import near_misses
from tck.locate import zones_of
from tck.model.model import Model
from tck.review.diagnosis import Diagnosis
from tck.review.evaluation import Evaluation
from tck.review.exam import Exam
from tck.review.measures import interval

# Shares of the taught things that are named rightly, of the untaught that are refused, and of the names that are right.
GOOD = 0.9
USABLE = 0.7
FEWEST_THINGS = 20  # in a test; with fewer, all can be right by a model that misses one in seven
FEWEST_PICTURES = 5  # since things in one picture share its light and place
CLEARLY_BETTER = 0.1  # in F1, at another threshold; a smaller gain may be the luck of these pictures
UNREACHED = 0.1  # the share of the footage without a label, from which that is worth mending


@dataclass(frozen=True)
class Advice:
    action: str
    reason: str
    names: Sequence[str] = ()  # of the classes or clips that it is about
    command: str = ""  # that does it


@dataclass(frozen=True)
class Gap:
    """What keeps a test from showing that a model is good. Such a test can still show that one is bad."""

    reason: str
    remedy: str
    names: Sequence[str] = ()


def verdict(model: Model, exam: Exam | None) -> tuple[str, str]:
    """A tone (good, fair, poor or open) and the sentence."""
    if not model.classes:
        return "open", "This model has learned from video but has no classes yet."
    if exam is None or not exam.summary["count"]:
        return "open", "How well this model works is not known: it was given no test pictures of its classes."
    summary = exam.summary
    figures = _figures(exam.evaluation)
    refused = 1 - summary["unknown_accepted"] / max(summary["unknown_count"], 1)
    weakest = min(summary["right"], refused, 1 if summary["precision"] is None else summary["precision"])
    if weakest < USABLE and not _slips(exam):
        return "poor", f"This model is not ready: {figures}."
    if gap := next(_gaps(exam), None):
        return "open", f"This test cannot show that the model works, since {gap.reason}: {figures}."
    if weakest >= GOOD and not _weak_classes(summary, USABLE):
        return "good", f"This model works well: {figures}."
    return "fair", f"This model mostly works: {figures}."


def _figures(result: Evaluation) -> str:
    said = f"it names {result.right.sum():,} of {result.is_taught.sum():,} things rightly"
    said += f" and {result.wrong.sum():,} wrongly" if result.wrong.any() else ""
    if invented := result.untaught_named.sum() + result.false_finds.sum():
        said += f", and gives a name to {invented:,} that should get none"
    low, high = interval(int(result.right.sum()), int(result.is_taught.sum())) or (0, 1)
    return f"{said} (95% interval: {low:.0%} to {high:.0%} right)"


def _weak_classes(summary: Mapping[str, Any], least: float) -> list[str]:
    """The worst first."""
    right = {name: entry["right"] for name, entry in summary["per_class"].items()}
    return sorted((name for name in right if right[name] < least), key=right.__getitem__)


def _slips(exam: Exam) -> list[str]:
    """A misspelt class counts as an untaught one, and so makes right answers look like mistakes."""
    shown = {name for names in exam.evaluation.names for name in names}
    return [f"{name}, not {known}" for name, known in sorted(near_misses(shown, exam.model.classes))]


def _gaps(exam: Exam) -> Iterator[Gap]:
    if slips := _slips(exam):
        reason = f"{len(slips):,} of its classes are spelt unlike the model's, and so are left out"
        yield Gap(reason, "Name them as the model does.", slips)
    if exam.own:
        yield Gap(
            f"the model learned from {exam.own:,} of its {len(exam.files):,} pictures", "Take new ones, on another day."
        )
    if exam.model.locator_kind.finds and not exam.evaluation.has_boxes:
        remedy = "Only scenes with boxes show whether it finds things in the right place, and among others."
        yield Gap("its pictures have no boxes", remedy)
    if exam.summary["count"] < FEWEST_THINGS or len(set(exam.files)) < FEWEST_PICTURES:
        yield Gap("it is so small", f"Give {FEWEST_THINGS} things or more, in at least {FEWEST_PICTURES} pictures.")
    if untested := [name for name in exam.model.classes if name not in exam.summary["per_class"]]:
        yield Gap(f"it lacks {len(untested):,} of the classes", "Add pictures of these.", untested)


def next_steps(model: Model, exam: Exam | None, diagnosis: Diagnosis, footage: Examples) -> list[Advice]:
    """`footage` is judged for how much of it the labels reach."""
    steps = [
        Advice("Test it", f"This test shows too little, since {gap.reason}. {gap.remedy}", gap.names, "report")
        for gap in (_gaps(exam) if exam else ())
    ]
    steps += _from_diagnosis(model.examples, diagnosis, zones_of(model.config))
    if zones_of(model.config):  # only training guesses states, so no label reaches new footage
        footage = model.examples
    labels = footage.labels[footage.is_filmed & ~footage.is_other, 0]
    if len(labels) and (unreached := np.mean(labels < 0)) > UNREACHED:
        steps.append(Advice("Label more footage", f"No label reaches {unreached:.0%} of it.", command="suggest"))
    if exam and exam.summary["count"]:
        steps += _from_mistakes(exam)
    elif model.classes and not exam:
        steps.append(Advice("Test it", "Take new pictures where it will be used, on another day.", command="report"))
    reason = "Nothing here needs mending."
    if exam and not exam.summary["unknown_count"]:
        reason += " But the test has no other things, nor flawed ones, and those may get a name too."
    return steps or [Advice("Export it", reason, command="export")]


def _from_diagnosis(examples: Examples, diagnosis: Diagnosis, zones: Sequence[str]) -> Iterator[Advice]:
    if diagnosis.unlike_training:
        reason = (
            "The test pictures are unlike all the training ones: they lie as far from them as untaught things do. "
            "Add photos or video with that camera, light, place and people, then train again."
        )
        yield Advice("Match the scene", reason)
    if diagnosis.mislabelled:
        reason = (
            "Labels went to the wrong clips: these look like test pictures of another class than the one that they "
            "got. Give each its right label, then train again."
        )
        clips = [
            f"{Path(examples.source[row]).name}{f', {zones[examples.zone[row]]}' if zones else ''}: "
            f"{right}, not {examples.classes[examples.reached[row]]}"
            for row, right in diagnosis.mislabelled
        ]
        yield Advice("Correct clips", reason, clips)
    if doubts := len(diagnosis.doubts) + len(diagnosis.doubted_tests):
        yield Advice("Check labels", f"{doubts} may be wrong; see 'Labels that look wrong' below.")


def _from_mistakes(exam: Exam) -> Iterator[Advice]:
    result = exam.evaluation
    summary = exam.summary
    threshold = exam.model.head.calibrator.threshold
    best = max(np.arange(0.05, 1, 0.05), key=lambda other: (result.f1_at(other), -abs(other - threshold)))
    if result.has_boxes and result.f1_at(best) > result.f1_at(threshold) + CLEARLY_BETTER:
        reason = f"On these pictures it does better at a threshold of {best:.2f} than at its own. Check that on others."
        yield Advice("Move the threshold", reason, command=f"find --threshold {best:.2f}")
    elif exam.model.config.get("zones") and summary["right"] < GOOD:
        reason = "Give it frames from all hours, and label the few that it picks. Then train again with both."
        yield Advice("Label its rare looks", reason, command="suggest")
        return
    elif not result.has_boxes and summary["unknown"] > 1 - GOOD:
        reason = f"{result.unknown.sum():,} taught things come out unknown. Set the threshold by photos like these."
        yield Advice("Calibrate", reason, command="calibrate")
    if result.has_boxes and summary["right"] < GOOD:
        reason = "Give it photos or video of the place of use, with your things in it. They need no labels."
        yield Advice("Show it the place", reason, command="retrain --unlabelled")
        reason = "It picks the pictures that it is least sure of. Correct their boxes, then train again with them."
        yield Advice("Correct a few pictures", reason, command="suggest")
    if (summary["precision"] or 0) < GOOD and summary["false_finds"]:
        reason = f"{summary['false_finds']:,} of its finds fit none of your things. Show it the empty place."
        yield Advice("Show it what is not a thing", reason, command="retrain --empty")
    if summary["unknown_accepted"] and not _slips(exam):
        reason = f"{summary['unknown_accepted']:,} things that it was never taught get a name. Show it some such."
        yield Advice("Show it what is not yours", reason, command="add --other")
    if weak := _weak_classes(summary, GOOD):
        reason = "Too few of these are named rightly. Photograph or film them as they look in use, and train again."
        yield Advice("Photograph", reason, weak, "retrain")
