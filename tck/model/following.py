"""Things in video: tracked, and named by a vote over each track's life. Nothing here holds a whole video."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from tck.data.detections import UNKNOWN, Detections
from tck.heads.head import Head
from tck.locate.boxes import overlaps
from tck.locate.tracking import SAME_PLACE, STRONG, Tracker
from tck.media.source import Sample
from tck.media.stillness import changed_cells
from tck.model.answers import Found, Tracked, as_box

HINDSIGHT = 10.0  # seconds that a recording's frame waits for the rest of its tracks' votes
SWAP_SECONDS = 1.0  # for which a thing that stays put must look like another before it is taken to be one
BORDER = 0.005  # of the picture: a box that reaches this near its edge is taken to be partly outside
PARTIAL_WEIGHT = 0.05  # of the vote of such a box, which says little
LUCK = 48  # views; one name among more than these may be chance
DOUBTFUL = 0.6  # of a track's mean confidence; a view that falls no lower may only be a poor one

ByClass = defaultdict[int, float]


def _zeros() -> ByClass:
    return defaultdict(float)


@dataclass
class Ballot:
    """The votes on a thing's name, from `start` on. All its views choose the name, and the best says how sure that is.

    A poor view is no evidence against a name. A view that gives another name is.
    """

    head: Head
    number: int
    start: float
    # Each is by class.
    support: ByClass = field(default_factory=_zeros)  # the sum of the confidences
    named: ByClass = field(default_factory=_zeros)  # the views that gave the name
    clearest: ByClass = field(default_factory=_zeros)  # the highest confidence of a whole view
    weight: float = 0.0

    def add(self, best: int, confidence: float, whole: bool) -> None:
        weight = 1.0 if whole else PARTIAL_WEIGHT
        self.support[best] += weight * confidence
        self.named[best] += weight * bool(self.head.calibrator.accepts(confidence))
        self.clearest[best] = max(self.clearest[best], whole * confidence)
        self.weight += weight

    def absorb(self, other: "Ballot") -> None:
        for best in other.support:
            self.support[best] += other.support[best]
            self.named[best] += other.named[best]
            self.clearest[best] = max(self.clearest[best], other.clearest[best])
        self.weight += other.weight

    @property
    def best(self) -> int:
        return max(self.support, key=self.support.__getitem__, default=-1)

    @property
    def confidence(self) -> float:
        if not self.weight:
            return 0.0
        agreeing = self.named[self.best] / max(sum(self.named.values()), self.weight / LUCK)
        return max(self.clearest[self.best] * agreeing, self.support[self.best] / self.weight)

    @property
    def label(self) -> str | None:
        return _label(self.head, self.best, self.confidence) if self.weight else None

    def is_contradicted(self, best: int, confidence: float) -> bool:
        if best == self.best and self.label is not None:
            return confidence < min(DOUBTFUL * self.support[best] / self.weight, self.head.calibrator.threshold)
        return _label(self.head, best, confidence) != self.label


def _label(head: Head, best: int, confidence: float) -> str | None:
    return head.classes[best] if head.calibrator.accepts(confidence) else None


class Life:
    """The names along one of the tracker's tracks. It goes by place, so two things that are swapped share a track."""

    def __init__(self, head: Head, numbers: Iterator[int], time: float) -> None:
        self._numbers = numbers
        # Each lasts at least SWAP_SECONDS, so these reach as far back as hindsight does.
        self._ballots = deque([Ballot(head, next(numbers), time)], maxlen=round(HINDSIGHT / SWAP_SECONDS) + 2)
        self._dissent: Ballot | None = None  # the latest frames, if they all say something else
        self._dissent_box = np.zeros(4)

    def vote(self, time: float, box: np.ndarray, best: int, confidence: float, whole: bool) -> None:
        ballot = self._ballots[-1]
        disagrees = time - ballot.start >= SWAP_SECONDS and ballot.is_contradicted(best, confidence)
        if self._dissent and not (disagrees and overlaps(box[None], self._dissent_box[None])[0, 0] > SAME_PLACE):
            ballot.absorb(self._dissent)
            self._dissent = None
        if disagrees and not self._dissent:
            self._dissent = Ballot(ballot.head, ballot.number, time)
            self._dissent_box = box
        (self._dissent or ballot).add(best, confidence, whole)
        if self._dissent and time - self._dissent.start >= SWAP_SECONDS:
            if ballot.label is not None and self._dissent.best != ballot.best:  # not merely more or less sure
                self._dissent.number = next(self._numbers)
            self._ballots.append(self._dissent)
            self._dissent = None

    def vote_again(self, head: Head, time: float) -> None:
        self._ballots.append(Ballot(head, self._ballots[-1].number, time))
        self._dissent = None

    def found(self, time: float, box: np.ndarray) -> Found:
        """As it was at that time, by all the votes so far."""
        ballot = next((each for each in reversed(self._ballots) if each.start <= time), self._ballots[0])
        return Found(ballot.label, ballot.confidence, as_box(box), ballot.number)


@dataclass(frozen=True)
class Sighting:
    """One thing in one frame."""

    found: Found  # by the votes up to this frame
    life: Life  # the same object for as long as the tracker holds on
    steady: bool  # whether it has been seen often enough to be more than a flicker
    whole: bool  # whether all of it is in the picture


class Follower:
    """For one source. `detect` gives a picture's candidates, which are `trusted` for so many seconds of stillness."""

    def __init__(self, head: Head, detect: Callable[[np.ndarray], Detections], trusted: float = math.inf) -> None:
        self._trusted = trusted
        self._head = head
        self._detect = detect
        self._tracker = Tracker()
        self._lives: dict[int, Life] = {}
        self._numbers = count(1)
        self._shot = 0
        self._time = 0.0
        self._examined: tuple[Sample, Detections] | None = None  # the last frame that the model was run for

    def change_model(self, head: Head, detect: Callable[[np.ndarray], Detections]) -> None:
        """The tracks go on, and are named anew."""
        self._head = head
        self._detect = detect
        self._examined = None
        for life in self._lives.values():
            life.vote_again(head, self._time)

    def see(self, sample: Sample) -> list[Sighting]:
        if sample.shot != self._shot:
            self._tracker.end_all()
        self._shot = sample.shot
        self._time = sample.time
        candidates = self._candidates(sample)
        boxes = candidates.boxes * sample.scale
        named = candidates.accepted
        scores = np.maximum(candidates.objectness, STRONG * named)  # whatever a photo would name can start a track
        numbers = self._tracker.update(sample.time, boxes, scores, np.where(named, candidates.best, UNKNOWN))
        live = self._tracker.live
        self._lives = {
            number: self._lives.get(number) or Life(self._head, self._numbers, sample.time) for number in sorted(live)
        }
        sightings = []
        for at, (number, box) in enumerate(zip(numbers, boxes, strict=True)):
            if number:
                life = self._lives[number]
                whole = _is_whole(box, sample.shape)
                if candidates.scores[at].any():
                    life.vote(sample.time, box, int(candidates.best[at]), float(candidates.confidence[at]), whole)
                sightings.append(Sighting(life.found(sample.time, box), life, live[number].steady, whole))
        return sightings

    def _candidates(self, sample: Sample) -> Detections:
        """The model is run only when the picture has changed since it last was, or that is too long ago."""
        last = self._examined
        if (
            not last
            or sample.time - last[0].time >= self._trusted
            or changed_cells(sample.thumbnail, last[0].thumbnail).any()
        ):
            last = self._examined = (sample, self._detect(sample.picture))
        return last[1]


def _is_whole(box: np.ndarray, shape: tuple[int, int]) -> bool:
    size = np.array(shape[::-1])
    return bool((box[:2] > BORDER * size).all() and (box[2:] < (1 - BORDER) * size).all())


def in_hindsight(frames: Iterable[tuple[float, list[Sighting]]], lookahead: float) -> Iterator[Tracked]:
    """Each frame once it has waited as long as it may, with its things named by the votes until then."""
    waiting = deque[tuple[float, list[Sighting]]]()

    def settled() -> Tracked:
        time, sightings = waiting.popleft()
        return Tracked(time, tuple(each.life.found(time, np.array(each.found.box)) for each in sightings))

    for time, sightings in frames:
        waiting.append((time, sightings))
        while waiting and (not waiting[0][1] or waiting[0][0] + min(lookahead, HINDSIGHT) <= time):
            yield settled()
    while waiting:
        yield settled()
