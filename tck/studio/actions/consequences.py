"""What a step has touched beside what it was aimed at, in words for the page."""

from collections.abc import Iterator

from tck.model.model import Model
from tck.project.checking import marks_of


def consequences(before: Model, after: Model, is_of_a_class: bool) -> Iterator[str]:
    """A step that `is_of_a_class` renames or removes one, and so need not say that it has gone."""
    gone = set(before.classes) - set(after.classes)
    if gone and not is_of_a_class:
        yield f"The model had nothing else of {_listed(gone)}, and no longer knows it."
    if zones := after.desk.expecting(gone):
        yield f"{_listed(zones)} still expects it, and cannot be called complete. Edit the zone on Watch."
    elif before.desk.expecting(gone):
        yield "The zones that expect it follow the new name. Download the settings on Watch again."
    undrawn = {name for _, name in _first_zones(before) - _first_zones(after)}
    if lost := undrawn and undrawn & _named_zones(before):
        yield f"What you named in {_listed(lost)} will be left out of the next training. Undo brings it back."
    if before.learned == after.learned or not before.classes or not after.classes:
        return
    old, new = (f"{model.head.calibrator.threshold:.0%}" for model in (before, after))
    if old != new:
        yield f"The threshold has moved from {old} to {new}."
    if marks_of(before) and not marks_of(after):
        yield "Your marks on Check were of its earlier answers, and no longer count. Undo brings them back."


def _first_zones(state: Model) -> set[tuple[str, str]]:
    """Those that States teaches, each with its camera."""
    return {(camera["id"], zone["name"]) for camera in state.desk.cameras[:1] for zone in camera["zone"]}


def _named_zones(state: Model) -> set[str]:
    held = state.collection.marks if state.is_trained else ()
    return {mark.zone for marks in (*state.desk.waiting.marks, *held) for mark in marks if mark.zone}


def _listed(names: set[str] | list[str]) -> str:
    return ", ".join(f"“{name}”" for name in sorted(names))
