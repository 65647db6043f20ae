"""Showing what a change has moved."""

from typing import Any

from .console import say

OWN_PICTURES = (
    "It has no test pictures, so these are its labelled ones, changed a little and each held out of the vote. "
    "They can show harm, but not a gain. tck improve --test gives it real ones."
)


def say_comparison(summary: dict[str, Any]) -> None:
    from tck.review.comparison import ANSWERS, LABELLED, table_of

    say()
    say(f"Compared on {summary['compared_on']}.")
    remarks = {LABELLED: OWN_PICTURES, ANSWERS: "Those tend to be the hard cases."}
    say(remarks.get(summary["compared_on"], "In brackets are the count and the 95% interval."))
    rows = [("", "Before", "After"), *table_of(summary)]
    width = max(len(cell) for row in rows for cell in row[1:])
    for title, before, after in rows:
        say(f"{before:>{width}}  {after:>{width}}  {title}".rstrip())


def say_judgement(facts: dict[str, Any]) -> None:
    """Of `add` or `retrain`."""
    if earlier := facts["last_improvement"]:
        say()
        say("First, what you have just labelled is a test of the last tck improve.")
        say_comparison(earlier)
        if earlier["worse"]:
            say(f"By those, it made the model worse: {'; '.join(earlier['worse'])}. tck undo, twice, takes it back.")
        say()
        say("And this is what learning them has moved.")
    if facts["moved"]:
        say_comparison(facts["moved"])
