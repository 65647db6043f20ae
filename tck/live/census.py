"""The totals that `find` gives for a video: of its tracks, or of what crossed a line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from tck.live.crossing import Gate, Line
from tck.locate.tracking import STEADY_AFTER
from tck.model.answers import Tracked
from tck.model.following import Sighting, in_hindsight

Frames = Iterable[tuple[float, list[Sighting]]]


class TrackCensus:
    """Each track that is more than a flicker counts once, under the name that most of its frames were given."""

    def __init__(self) -> None:
        self._labels: dict[int | None, Counter[str | None]] = defaultdict(Counter)

    def counting(self, frames: Frames, lookahead: float) -> Iterator[Tracked]:
        for tracked in in_hindsight(frames, lookahead):
            for thing in tracked.things:
                self._labels[thing.track][thing.label] += 1
            yield tracked

    def counts(self) -> Counter[str | None]:
        return Counter(
            labels.most_common(1)[0][0] for labels in self._labels.values() if labels.total() >= STEADY_AFTER
        )


class LineCensus:
    """Each thing counts that crossed, in either direction, and did not return."""

    def __init__(self, line: Line) -> None:
        self._gate = Gate(line)
        self._counts = Counter[str | None]()

    def counting(self, frames: Frames, lookahead: float) -> Iterator[Tracked]:
        return in_hindsight(map(self._count, frames), lookahead)

    def _count(self, frame: tuple[float, list[Sighting]]) -> tuple[float, list[Sighting]]:
        for crossing in self._gate.crossings(frame[1]):
            self._counts[crossing.label] += -1 if crossing.returned else 1
        return frame

    def counts(self) -> Counter[str | None]:
        return +self._counts
