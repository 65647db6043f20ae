"""What a comparison of two models shows, in a sentence. `tck improve` and the studio both say this."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from tck.review.comparison import is_sample
from tck.review.findings import FEWEST_THINGS, USABLE
from tck.review.measures import in_words

Tone = Literal["good", "fair", "poor", "open"]


def judgement(summary: Mapping[str, Any], classes: Sequence[str]) -> tuple[Tone, str]:
    """It is good only where a fair test has shown each class to be no worse, and usable."""
    per_class = summary.get("per_class", {})  # a studio of format 3 did not note it
    if summary["worse"]:
        return "poor", f"The new model is worse: {'; '.join(summary['worse'])}."
    if not is_sample(summary["compared_on"]) or summary["after"]["count"] < FEWEST_THINGS:
        return "open", "Nothing here can show whether the new model is better or worse."
    if untested := [name for name in classes if name not in per_class]:
        return "open", f"The test has no {', '.join(untested)}, so that may have got worse."
    fallen = {each["label"] for each in summary["fell"]}
    if weak := [name for name in classes if name in fallen or per_class[name]["right"] < USABLE]:
        figures = (f"{name} {in_words(per_class[name]['right'], per_class[name]['count'])}" for name in weak)
        return "fair", f"No worse in all, but these are weak or fell. Right: {'; '.join(figures)}."
    return "good", "The new model is no worse."
