"""Telling a value that has held from one that flickers."""

from collections import deque
from collections.abc import Hashable

from tck.media.source import Sample

AGREEMENT = 0.8  # the share of frames that must agree for a value to have held; the rest are flicker


class Settler:
    """Says whether a value has held for some seconds of one shot."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._recent = deque[tuple[float, Hashable]]()
        self._shot = 0

    def has_held(self, sample: Sample, value: Hashable) -> bool:
        if sample.shot != self._shot:
            self._recent.clear()
        self._shot = sample.shot
        self._recent.append((sample.time, value))
        start = sample.time - self._seconds
        while len(self._recent) > 1 and self._recent[1][0] <= start:
            self._recent.popleft()
        first_time, first_value = self._recent[0]
        agreeing = sum(each == value for _, each in self._recent)
        return first_time <= start and first_value == value and agreeing >= AGREEMENT * len(self._recent)

    def is_unanimous(self) -> bool:
        """Whether the latest value has come more than once running, or is the first of its shot."""
        return len({value for _, value in list(self._recent)[-2:]}) == 1
