"""What keeps a test from showing that a model is good. Such a test can still show that one is bad."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tck.formats.names import near_misses
from tck.review.findings import Advice

FEWEST_THINGS = 20  # in a test; with fewer, all can be right by a model that misses one in seven
NAMED = 3  # classes in a sentence


@dataclass(frozen=True)
class Gap:
    reason: str
    remedy: str
    names: Sequence[str] = ()

    @property
    def advice(self) -> Advice:
        return Advice(
            "Test it", f"This test shows too little, since {self.reason}. {self.remedy}", self.names, "report"
        )

    def verdict(self, figures: str) -> tuple[str, str]:
        return "open", f"This test cannot show that the model works, since {self.reason}: {figures}."


def spelling_gaps(labels: Iterable[str], classes: Sequence[str]) -> list[Gap]:
    """A test's class that the model lacks counts as a stranger, and so as no mistake."""
    slips = sorted(near_misses(labels, classes))
    if not slips:
        return []
    reason = f"{len(slips):,} of its classes are spelt unlike the model's, and so are left out"
    return [Gap(reason, "Name them as the model does.", [f"{name}, not {known}" for name, known in slips])]


def naming_gaps(labels: Sequence[Sequence[str]], own: int, classes: Sequence[str]) -> list[Gap]:
    """Given each test picture's `labels`, and how many of the pictures are the model's `own`."""
    shown = {label for each in labels for label in each}
    gaps = spelling_gaps(shown, classes)
    if own:
        reason = f"the model learned from {own:,} of its {len(labels):,} pictures"
        gaps.append(Gap(reason, "Take new ones, on another day."))
    if sum(not set(each).isdisjoint(classes) for each in labels) < FEWEST_THINGS:
        gaps.append(Gap("it is so small", f"Give {FEWEST_THINGS} pictures or more."))
    if untested := [name for name in classes if name not in shown]:
        strangers = ", ".join(map(repr, sorted(shown - set(classes))[:NAMED]))
        remedy = "Add pictures of these." + (f" Those of {strangers} count as strangers." if strangers else "")
        gaps.append(Gap(f"it lacks {len(untested):,} of the classes", remedy, untested))
    return gaps
