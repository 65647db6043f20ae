"""How long work reports on itself; the library never prints."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Self, TypeVar

T = TypeVar("T")
Progress = Callable[[str, int, int, str], None]
"""Called with the stage's name, the units done, the units in all, and a note such as the losses."""


class Losses(str):
    """A note that reads "label loss 0.123, ...", and keeps the numbers for whoever draws them."""

    values: Mapping[str, float]

    def __new__(cls, values: Mapping[str, float]) -> Self:
        note = super().__new__(cls, ", ".join(f"{name} {value:.3f}" for name, value in values.items()))
        note.values = dict(values)
        return note

    def __reduce__(self) -> tuple[type, tuple[Mapping[str, float]]]:
        """So that it can be copied, or sent to another process, as any note can."""
        return type(self), (self.values,)


def silent(stage: str, done: int, total: int, note: str) -> None:
    """The progress callback that shows nothing."""


def counted(items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, max(done, total), "")
