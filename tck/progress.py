"""How long work reports on itself; the library never prints."""

from collections.abc import Callable

Progress = Callable[[str, int, int, str], None]
"""Called with the stage's name, the units done, the units in all, and a note such as the losses."""


def silent(stage: str, done: int, total: int, note: str) -> None:
    """The progress callback that shows nothing."""
