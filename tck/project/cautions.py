"""What a change is allowed to do, but not in silence."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.errors import Remedy, TckError
from tck.formats.names import near_misses
from tck.model import history
from tck.model.model import Model
from tck.review.comparison import ANSWERS, Comparison
from tck.review.kept_tests import new_answers

log = logging.getLogger(__name__)


def judged(comparison: Comparison | None) -> dict[str, Any] | None:
    """What a change has moved, with a warning if that is for the worse."""
    if comparison and comparison.worse:
        faults = "; ".join(comparison.worse)
        log.warning(TckError(f"On its {comparison.compared_on}, the model is now worse: {faults}.", Remedy.UNDO))
    return comparison.summary() if comparison else None


def last_improvement(model: Model, given: Collection, device: Device, progress: Progress) -> dict[str, Any] | None:
    """Until they are learned, the answers to the questions of `improve` are a test of what it did."""
    earlier = history.before_last(model, "improve")
    if earlier is None:
        return None
    answers = new_answers(given, model.collection)
    if set(answers.classes).isdisjoint(model.classes):
        return None
    return Comparison.on(answers, ANSWERS, earlier, model, device, progress).summary()


def warn_of_near_misses(old: Sequence[str], given: Iterable[str]) -> None:
    for name, known in near_misses(given, old):
        log.warning(TckError(f"{name!r} is a new class, but is spelt nearly as {known!r} is.", Remedy.MERGE_CLASSES))


def warn_of_lookalikes(old: Model, new: Model) -> None:
    if not new.embeds_as(old):  # it has been solved again, to part them
        return
    for number, name in enumerate(new.classes):
        rows = (new.examples.given == number).any(axis=1) & ((new.examples.given >= 0).sum(axis=1) == 1)
        if name not in old.classes and rows.any():
            other, count = Counter(old.head.vote(new.gallery.vectors[rows]).labels).most_common(1)[0]
            if other and 2 * count >= rows.sum():
                log.warning(
                    TckError(f"{name!r} is too like {other!r} to be told apart reliably. Film both.", Remedy.RETRAIN)
                )
