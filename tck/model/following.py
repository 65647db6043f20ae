"""Things in video: tracked, named by a vote over each track's life, and counted. Nothing here holds a whole video."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tck.locate.boxes import centres
from tck.locate.tracking import Tracker
from tck.media.video import Frame
from tck.model.recogniser import Found, Recogniser

LOOK_AHEAD = 10.0  # seconds that a file's frame may wait for its tracks to end
FLICKER = 3  # frames; a track seen in fewer is not counted
Line = tuple[float, float, float, float]


@dataclass
class Life:
    """All that is kept of a track."""

    box: np.ndarray
    scores: np.ndarray  # summed, each frame by its weight
    support: np.ndarray  # for each class: the confidence of the frames that named it, likewise
    weight: float = 0.0
    frames: int = 0
    crossings: int = 0  # those one way, less those the other

    def see(self, box: np.ndarray, scores: np.ndarray, confidence: float, whole: bool, line: Line | None) -> None:
        weight = 1.0 if whole else 0.05  # a thing that is half out of the picture says little
        self.scores += weight * confidence * scores
        self.support[scores.argmax()] += weight * confidence
        self.crossings += _crossing(centres(self.box), centres(box), line) if line else 0
        self.box, self.weight, self.frames = box, self.weight + weight, self.frames + 1

    @property
    def confidence(self) -> float:
        return float(self.support[self.scores.argmax()] / self.weight)


def _crossing(start: np.ndarray, end: np.ndarray, line: Line) -> int:
    def side(point: np.ndarray, first: np.ndarray, second: np.ndarray) -> int:
        along, across = second - first, point - first
        return int(along[0] * across[1] > along[1] * across[0])

    first, second = np.reshape(line, (2, 2))
    return (side(end, first, second) - side(start, first, second)) * (
        side(first, start, end) != side(second, start, end)
    )


@dataclass
class Follower:
    """For one video or camera. `counts` grows as tracks end."""

    recogniser: Recogniser
    name: object
    line: Line | None = None
    counts: Counter[str | None] = field(default_factory=Counter)

    def follow(self, frames: Iterable[Frame], look_ahead: float = LOOK_AHEAD) -> Iterator[tuple[float, list[Found]]]:
        """Each frame's time and things, once their tracks have ended or it has waited long enough."""
        tracker, lives = Tracker(), dict[int, Life]()
        waiting = deque[tuple[float, list[tuple[int, np.ndarray, Life]]]]()

        def settled() -> tuple[float, list[Found]]:
            time, things = waiting.popleft()
            return time, [
                self.recogniser.found(box, life.scores, life.confidence, number) for number, box, life in things
            ]

        try:
            for frame in frames:
                image = frame.pixels(self.recogniser.locator.longest_side(self.recogniser.embedder.size))
                boxes, scores, confidence = self.recogniser.candidates(image, self.name)
                boxes, limits = boxes * (max(frame.shape) / max(image.shape[:2])), np.array(frame.shape[::-1])
                tracked = np.array(tracker.update(frame.time, boxes, scores.argmax(axis=1)), int)
                boxes, scores, confidence = (each[tracked > 0] for each in (boxes, scores, confidence))
                numbers = tracked[tracked > 0].tolist()
                for number, box, row, sure in zip(numbers, boxes, scores, confidence.tolist(), strict=True):
                    whole = bool((box[:2] > 0.005 * limits).all() and (box[2:] < 0.995 * limits).all())
                    lives.setdefault(number, Life(box, 0 * row, 0 * row)).see(box, row, sure, whole, self.line)
                waiting.append((frame.time, [(n, box, lives[n]) for n, box in zip(numbers, boxes, strict=True)]))
                for number in lives.keys() - tracker.live.keys():
                    self._count(lives.pop(number))
                while waiting and (
                    waiting[0][0] + look_ahead <= frame.time or not any(thing[0] in lives for thing in waiting[0][1])
                ):
                    yield settled()
            while waiting:
                yield settled()
        finally:  # a camera ends only by Ctrl-C
            for life in lives.values():
                self._count(life)

    def _count(self, life: Life) -> None:
        if life.crossings if self.line else life.frames >= FLICKER:
            self.counts[self.recogniser.found(life.box, life.scores, life.confidence).label] += 1
