"""What a step has touched beside what it was aimed at, in words for the page."""

from collections.abc import Iterator

from tck.model.model import Model


def consequences(before: Model, after: Model, is_of_a_class: bool) -> Iterator[str]:
    """A step that `is_of_a_class` renames or removes one, and so need not say that it has gone."""
    gone = set(before.classes) - set(after.classes)
    if gone and not is_of_a_class:
        yield f"The model had nothing else of {_listed(gone)}, and no longer knows it."
    if zones := after.desk.expecting(gone):
        yield f"{_listed(zones)} still expects it, and cannot be called complete. Edit the zone on Watch."
    elif before.desk.expecting(gone):
        yield "The zones that expect it follow the new name. Download the settings on Watch again."
    if before.classes and after.classes:
        old, new = (f"{model.head.calibrator.threshold:.0%}" for model in (before, after))
        if old != new:
            yield f"The threshold has moved from {old} to {new}."


def _listed(names: set[str] | list[str]) -> str:
    return ", ".join(f"“{name}”" for name in sorted(names))
