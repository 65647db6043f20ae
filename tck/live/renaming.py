"""Keeping a class's total when the class gets another name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

Taught = Mapping[str, Sequence[int]]
"""For each class, a number for each picture that taught it."""


def new_names(before: Taught, after: Taught) -> dict[str, str]:
    """A class has become whichever now has most of its pictures. So this also follows a merger, or an undo.

    One that still has any of them has only been split, and its total cannot be.
    """
    class_of = {number: name for name, numbers in after.items() for number in numbers}
    names = {}
    for old, numbers in before.items():
        heirs = Counter(class_of[number] for number in numbers if number in class_of)
        for new, count in heirs.items():
            if 2 * count > len(numbers) and old not in heirs:
                names[old] = new
    return names


def renamed_counts(counts: Mapping[str, int], names: Mapping[str, str]) -> Counter[str]:
    renamed = Counter[str]()
    for name, count in counts.items():
        renamed[names.get(name, name)] += count
    return renamed


def renamed_totals(totals: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Of a line's last event."""
    return {**totals, **{key: dict(renamed_counts(totals[key], names)) for key in ("counts", "forward", "back")}}
