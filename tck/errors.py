"""The one exception that callers are meant to catch, and helpers for raising and skipping it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class TckError(Exception):
    """Something the user can fix. The message is one line: what is wrong, where, and what to do."""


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
