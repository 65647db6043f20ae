"""The one exception that callers are meant to catch, and helpers for raising and skipping it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum


class Remedy(Enum):
    """What mends a fault. Its value says so to someone who types commands; the studio has its own words for each."""

    ADD_CLASSES = "Label some frames (tck suggest), then run tck add."
    ALLOW_SEVERAL_LABELS = "To keep both, train with --multi-label."
    ANOTHER_SEED = "Train again with another --seed."
    CHECK_BOXES = "Check them with tck inspect --find --sheet."
    CLEAR_CACHE = "Or run tck cache --clear."
    DROP_FOOTAGE = "Drop --video or --features."
    EXPORT_EXACTLY = "Drop --int8."
    GIVE_ZONES = "Give --zones, with the settings file that has their corners."
    LIST_CLASSES = "tck info lists the model's classes."
    LOWER_RATE = "Lower training.learning_rate."
    MERGE_CLASSES = "If they are one, tck rename merges them."
    POINT_AT_THING = "Check with tck inspect --find --sheet, and give a point on the thing or a box around it."
    RESUME = "Run again with --resume."
    RETRAIN = "Run tck retrain."
    TRAIN_TO_FIND = "tck train --find makes that kind of model."
    UNDO = "tck undo takes it back."


class TckError(Exception):
    """Something the user can fix, on one line. One that only warns is logged, and not raised."""

    def __init__(self, problem: str, remedy: Remedy | None = None) -> None:
        super().__init__(problem, remedy)
        self.problem = problem  # which file, what is wrong, and any advice that holds however tck is used
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy.value}" if self.remedy else self.problem


def first_line(error: BaseException) -> str:
    """A library's complaint, cut down to fit inside one of our messages."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0][:200].rstrip(".")


class RunError(TckError):
    """The fault is not one input's, so no other file would fare better."""


class WriteError(RunError):
    """The disk refuses."""


class RangeError(TckError, ValueError):
    """A value outside what is allowed. Also a ValueError, which is what scikit-learn's users catch."""


OnError = Callable[[TckError], None] | None
"""Told of each unreadable file in a batch, which is then skipped. With None, the first one raises."""


@contextmanager
def skipping(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except TckError as error:
        if on_error is None or isinstance(error, RunError):
            raise
        on_error(error)
