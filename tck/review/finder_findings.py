"""What the report says in words of a model that finds. It is judged by what `tck find` gives, at its own threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tck.review.findings import Advice
from tck.review.gaps import FEWEST_THINGS, Gap, spelling_gaps

GOOD = 0.9  # mAP50
ENOUGH = 0.85  # recall or precision that needs no mending
USABLE = 0.7  # mAP50, recall or precision, below which a model is not ready
FEWEST_PICTURES = 5  # in a test; things in one picture share its light and place
OFTEN_MISNAMED = 0.05  # of the things


@dataclass(frozen=True)
class Tally:
    """What a finder gave for some test pictures."""

    pictures: int
    own: int  # of the pictures, that the model was given
    shown: Counter[str]  # things of each class
    right: Counter[str]  # those that were found and rightly named
    misnamed: Counter[str]  # those that were found under another name
    named: int  # all finds that were given a name
    map50: float | None = None  # None if the pictures have no boxes
    better_threshold: float | None = None  # at which it would do clearly better on these pictures
    labels: frozenset[str] = frozenset()  # all that the pictures have, of whatever class

    @property
    def recall(self) -> float:
        return self.right.total() / self.shown.total()

    @property
    def precision(self) -> float:
        return self.right.total() / self.named if self.named else 1.0


def finder_verdict(tally: Tally | None, classes: Sequence[str]) -> tuple[str, str]:
    """A tone (good, fair, poor or open) and the sentence."""
    if tally is None:
        return "open", "How well this model finds things is not known: it was given no test pictures of its classes."
    figures = _figures(tally)
    weakest = min(tally.recall, tally.precision, 1 if tally.map50 is None else tally.map50)
    if weakest < USABLE:
        return "poor", f"This model is not ready: {figures}."
    if gaps := _gaps(tally, classes):
        return gaps[0].verdict(figures)
    if weakest >= ENOUGH and tally.map50 is not None and tally.map50 >= GOOD and not _weak_classes(tally):
        return "good", f"This model finds things well: {figures}."
    return "fair", f"This model mostly works: {figures}."


def _figures(tally: Tally) -> str:
    found = f"it finds and names {tally.right.total():,} of {tally.shown.total():,} things"
    wrong = f", with {tally.named - tally.right.total():,} wrong finds" if tally.named > tally.right.total() else ""
    return found + wrong + ("" if tally.map50 is None else f", and its mAP50 is {tally.map50:.1%}")


def finder_steps(tally: Tally | None, classes: Sequence[str]) -> list[Advice]:
    if tally is None:
        reason = "Photograph new scenes where it will be used, and give a box for each thing in them."
        return [Advice("Test it", reason, command="report")]
    return [*_remedies(tally), *(gap.advice for gap in _gaps(tally, classes))]


def _remedies(tally: Tally) -> list[Advice]:
    steps = []
    things = tally.shown.total()
    if tally.better_threshold is not None:
        reason = (
            f"On these pictures it does better at a threshold of {tally.better_threshold:.2f} than at its own. "
            "Check that on others."
        )
        steps.append(Advice("Move the threshold", reason, command=f"find --threshold {tally.better_threshold:.2f}"))
    if tally.recall < ENOUGH or (tally.map50 is not None and tally.map50 < GOOD):
        missed = things - tally.right.total() - tally.misnamed.total()
        lead = f"It misses {missed:,} of {things:,} things, or leaves them unknown. " if missed else ""
        reason = lead + "Give it photos or video of the place of use, with your things in it. They need no labels."
        steps.append(Advice("Show it the place", reason, command="retrain --unlabelled"))
        reason = "It picks the pictures that it is least sure of. Correct their boxes, then train again with them."
        steps.append(Advice("Correct a few pictures", reason, command="suggest"))
    invented = tally.named - tally.right.total() - tally.misnamed.total()
    if tally.precision < ENOUGH and invented > 0:
        reason = f"{invented:,} of its finds fit none of your things. Give it photos of the place without them."
        steps.append(Advice("Show it what is not a thing", reason, command="retrain --empty"))
    if tally.misnamed.total() > OFTEN_MISNAMED * things:
        reason = "These are found, but given another name. Photograph them from the sides that the mistakes show."
        steps.append(Advice("Tell them apart", reason, [name for name, _ in tally.misnamed.most_common()], "add"))
    if weak := _weak_classes(tally):
        reason = "Too few of these are found and named. Take more photos of them, as they look in use, and train again."
        steps.append(Advice("Photograph", reason, weak, "retrain"))
    return steps


def _weak_classes(tally: Tally) -> list[str]:
    """The worst first."""
    recall = {name: tally.right[name] / count for name, count in tally.shown.items()}
    return sorted((name for name in recall if recall[name] < USABLE), key=recall.__getitem__)


def _gaps(tally: Tally, classes: Sequence[str]) -> list[Gap]:
    gaps = spelling_gaps(tally.labels, classes)
    if tally.own:
        reason = f"the model learned from {tally.own:,} of its {tally.pictures:,} pictures"
        gaps.append(Gap(reason, "Take new ones, on another day."))
    if tally.map50 is None:
        remedy = "Only scenes with boxes show whether it finds things in the right place, and among others."
        gaps.append(Gap("its pictures have no boxes", remedy))
    if tally.shown.total() < FEWEST_THINGS or tally.pictures < FEWEST_PICTURES:
        remedy = f"Give {FEWEST_THINGS} things or more, in at least {FEWEST_PICTURES} pictures."
        gaps.append(Gap("it is so small", remedy))
    if untested := [name for name in classes if not tally.shown[name]]:
        gaps.append(Gap(f"it lacks {len(untested):,} of the classes", "Add pictures of these.", untested))
    return gaps
