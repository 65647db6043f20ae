"""What the report says in words: a verdict, and what to do next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tck.data.examples import Examples
from tck.review.diagnosis import Diagnosis

WEAK_CLASS = 0.9


@dataclass(frozen=True)
class Advice:
    action: str
    reason: str
    names: Sequence[str] = ()  # of the classes or clips that it is about
    command: str = ""  # that does it


NOTHING_TO_MEND = Advice("Export it", "Nothing here needs mending.", command="export")


def verdict(classes: int, summary: Mapping[str, Any] | None, pixel_accuracy: float | None) -> tuple[str, str]:
    """A tone (good, fair, poor or open) and the sentence."""
    if not classes:
        return "open", "This model has learned from video but has no classes yet."
    if not summary or summary["accuracy"] is None:
        return (
            "open",
            f"This model has {classes} classes. Its accuracy is not known: it was given no test photos of them.",
        )
    accuracy = summary["accuracy"]
    figure = naming_figure(summary)
    if accuracy >= 0.95 and summary["coverage"] < 0.8:
        return ("fair", f"This model is right but unsure: {figure}, yet answers for only {summary['coverage']:.0%}.")
    if accuracy >= 0.95:
        return "good", f"This model works well: {figure}."
    if pixel_accuracy is not None and accuracy <= pixel_accuracy:
        return "poor", f"This model is no better than comparing pixels: {figure}."
    if accuracy >= 0.8:
        return "fair", f"This model mostly works: {figure}."
    return "poor", f"This model is not ready: {figure}."


def naming_figure(summary: Mapping[str, Any]) -> str:
    return f"it names {summary['accuracy']:.1%} of {summary['count']:,} test images rightly"


def next_steps(
    examples: Examples, summary: Mapping[str, Any] | None, diagnosis: Diagnosis, doubts: int, unreached: float
) -> list[Advice]:
    steps = []
    frames_a_class = examples.frames_a_class()
    if diagnosis.unlike_training:
        reason = (
            "The test pictures are unlike all the training ones: they lie as far from them as untaught things do. "
            "Add photos or video with that camera, light, place and people, then train again."
        )
        steps.append(Advice("Match the scene", reason))
    if diagnosis.mislabelled:
        reason = (
            "Labels went to the wrong clips: these look like test pictures of another class than the one that they "
            "got. Give each its right label, then train again."
        )
        clips = [
            f"{Path(examples.source[row]).name}: {right}, not {examples.classes[examples.reached[row]]}"
            for row, right in diagnosis.mislabelled
        ]
        steps.append(Advice("Correct clips", reason, clips))
    steps += label_checks(doubts)
    if unreached > 0.1:
        steps.append(Advice("Label more footage", f"No label reaches {unreached:.0%} of it.", command="suggest"))
    per_class = summary["per_class"] if summary else {}
    merit = {name: entry["accuracy"] for name, entry in per_class.items()}
    weak = sorted((name for name in merit if merit[name] < WEAK_CLASS), key=merit.__getitem__)
    if to_photograph := [name for name in weak if frames_a_class[name]]:
        reason = "These are still missed. Take more photos of them, as they look in the mistakes."
        steps.append(Advice("Photograph", reason, to_photograph, "add"))
    if unfilmed := [name for name in frames_a_class if not frames_a_class[name]]:
        reason = "No footage shows these. Film each turning right round, then train again."
        steps.append(Advice("Film", reason, sorted(unfilmed, key=lambda name: merit.get(name, 1)), "retrain"))
    if summary and summary.get("coverage") is not None and summary["coverage"] < 0.85:
        reason = (
            f"{1 - summary['coverage']:.0%} of known things come out unknown. Set the threshold by photos like these."
        )
        steps.append(Advice("Calibrate", reason, command="calibrate"))
    if frames_a_class and not summary:
        steps.append(Advice("Test it", "Take new photos of each class, on another day.", command="report"))
    return steps or [NOTHING_TO_MEND]


def label_checks(doubts: int) -> list[Advice]:
    return [Advice("Check labels", f"{doubts} may be wrong; see 'Labels that look wrong' below.")] if doubts else []
