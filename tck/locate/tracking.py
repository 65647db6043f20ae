"""Following boxes from frame to frame, by ByteTrack (Zhang et al., 2022).

Each track has a Kalman filter that says where its box should be now. Tracks take the strong boxes first and then
the weak ones, which start no track but keep one going. What is left gets a second chance, with two ideas from later
work: boxes are grown so that a fast thing still overlaps its track (C-BIoU, Yang et al., 2023), and a thing is also
looked for where it was last seen (OC-SORT, Cao et al., 2023).
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import lap
import numpy as np

from tck.locate.boxes import centres, nesting, overlaps

STRONG = 0.6  # a box that scores less may continue a track, but starts none
LEAST_OVERLAP = 0.2  # intersection over union, between a box and where its track expects it
SAME_PLACE = 0.6  # intersection over union from which two tracks are on one thing
# A second chance grows each box by this share of its size on every side. A new track's speed is not known yet, so
# its thing may have moved 1.3 times its size; a steady one's may stray by its size.
GROWTH_WHEN_NEW = 0.5
GROWTH_WHEN_STEADY = 0.25
STEADY_AFTER = 3  # sightings: two give a speed, and the third confirms it
KEPT_WHEN_STEADY = 2.0  # seconds unseen, long enough for a hand to pass
KEPT_WHEN_NEW = 0.3  # seconds unseen
KEPT_WHEN_FAINT = 3.0  # seconds with no strong box
# A box that overlaps a tracked one is often a part of that thing, or its shadow. So its score is lowered by the share
# that they have in common (Soft-NMS, Bodla et al., 2017). If it is then weak, it must stay sure for a while.
SURE = 0.8
NESTED_SECONDS = 0.5
# The filter's noise. Only their ratio matters, which makes it follow a change of speed within about four frames.
JITTER = 0.05  # of a box's size
ACCELERATION = 4.0  # sizes a second, each second
# The last boxes before a thing is lost are often poor, and so is the speed that they give. A track that is unseen for
# longer than KEPT_WHEN_NEW goes on at its speed over about this many seconds instead.
DRIFT_SECONDS = 1.0
SAME_NAME_BONUS = 0.1  # added to an overlap, to settle a near tie


@dataclass(eq=False)
class Track:
    box: np.ndarray  # as last seen
    time: float  # when that was
    name: int  # the last that it was given, or -1
    centre: np.ndarray
    last_unsure: float  # when it began, or last scored less than SURE
    last_strong: float  # when its box last was
    number: int = 0  # until it is taken for a thing of its own
    sightings: int = 1
    steady: bool = False
    speed: np.ndarray = field(default_factory=lambda: np.zeros(2))
    drift: np.ndarray = field(default_factory=lambda: np.zeros(2))
    doubt: np.ndarray = field(default_factory=lambda: np.eye(2))  # covariance of place and speed, along either axis

    def expected(self, time: float) -> np.ndarray:
        briefly = min(time - self.time, KEPT_WHEN_NEW)
        centre = self.centre + self.speed * briefly + self.drift * (time - self.time - briefly)
        half = (self.box[2:] - self.box[:2]) / 2
        return np.concatenate([centre - half, centre + half])

    def see(self, time: float, box: np.ndarray, name: int) -> None:
        seconds = max(time - self.time, 1e-3)
        as_expected = overlaps(self.expected(time)[None], box[None])[0, 0] > LEAST_OVERLAP
        self.sightings += 1
        if self.steady or (as_expected and self.sightings >= STEADY_AFTER):
            self.steady = True
            self._filter(centres(box), seconds)
            self.drift = self.speed + (self.drift - self.speed) * np.exp(-seconds / DRIFT_SECONDS)
        else:  # the match before may have been a neighbour, so only the last step counts
            self.speed = (centres(box) - self.centre) / seconds
            self.drift = self.speed
            self.centre = centres(box)
            self.doubt = JITTER**2 * np.array([[1, 1 / seconds], [1 / seconds, 2 / seconds**2]])
        self.box = box
        self.time = time
        if name >= 0:
            self.name = name

    def _filter(self, centre: np.ndarray, seconds: float) -> None:
        """One step of a Kalman filter for constant speed."""
        step = np.array([[1, seconds], [0, 1]])
        push = ACCELERATION * np.array([seconds**2 / 2, seconds])
        doubt = step @ self.doubt @ step.T + np.outer(push, push)
        gain = doubt[0] / (doubt[0, 0] + JITTER**2)
        expected = self.centre + self.speed * seconds
        self.centre = expected + gain[0] * (centre - expected)
        self.speed = self.speed + gain[1] * (centre - expected)
        self.doubt = doubt - np.outer(gain, doubt[0])


class Tracker:
    """For one unbroken shot. After a cut or a gap, call `end_all`."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._started = 0
        self._time = -np.inf

    @property
    def live(self) -> dict[int, Track]:
        """The tracks that have not ended, by number."""
        return {track.number: track for track in self._tracks if track.number}

    def end_all(self) -> None:
        self._tracks = []

    def update(
        self, time: float, boxes: np.ndarray, scores: np.ndarray | None = None, names: np.ndarray | None = None
    ) -> list[int]:
        """The number of each box's track, from 1; or 0 for a weak box, or one that seems a part of another.

        `time` is in seconds, and the best box comes first. `scores` say how surely something is there, and `names`
        number its class, with -1 for unknown.
        """
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        scores = np.ones(len(boxes)) if scores is None else np.asarray(scores)
        strong = scores >= STRONG
        names = np.full(len(boxes), -1) if names is None else np.asarray(names)
        self._tracks = [track for track in self._tracks if self._goes_on(track, time)]
        owners = self._match(time, boxes, strong, names)
        for column, track in owners.items():
            track.see(time, boxes[column], names[column])
            if strong[column]:
                track.last_strong = time
        for column in np.flatnonzero(strong).tolist():
            if column not in owners:
                owners[column] = Track(
                    boxes[column], time, names[column], centres(boxes[column]), last_unsure=time, last_strong=time
                )
                self._tracks.append(owners[column])
        self._number({owners[column]: scores[column] for column in sorted(owners)}, time)
        self._drop_doubles(time)
        self._time = time
        return [owners[column].number if column in owners else 0 for column in range(len(boxes))]

    def _goes_on(self, track: Track, time: float) -> bool:
        if track.last_strong == self._time:  # however slowly frames come
            return True
        # Weak boxes do not keep it for ever: a mark that a thing left behind may give one in every frame.
        if not track.number or time - track.last_strong > KEPT_WHEN_FAINT:
            return False
        return track.time == self._time or time - track.time <= (KEPT_WHEN_STEADY if track.steady else KEPT_WHEN_NEW)

    def _match(self, time: float, boxes: np.ndarray, strong: np.ndarray, names: np.ndarray) -> dict[int, Track]:
        """The track of each box that has one."""
        owners: dict[int, Track] = {}

        def offer(tracks: list[Track], offered: np.ndarray, measure: Callable) -> None:
            tracks = [track for track in tracks if track not in owners.values()]
            columns = [column for column in np.flatnonzero(offered).tolist() if column not in owners]
            if tracks and columns:
                fit = measure(tracks, time, boxes[columns])
                same_name = (np.array([[track.name] for track in tracks]) == names[columns]) & (names[columns] >= 0)
                for row, at in best_pairs(fit + SAME_NAME_BONUS * same_name, fit > LEAST_OVERLAP):
                    owners[columns[at]] = tracks[row]

        steady = [track for track in self._tracks if track.steady and track.number]
        in_sight = [track for track in steady if track.time == self._time]
        numbered = [track for track in self._tracks if track.number]
        # The surest pairs come first, so that a doubtful track cannot take the box of a sound one.
        offer(in_sight, strong, _close_fit)
        offer(steady, strong, _close_fit)  # things that were hidden
        offer(in_sight, ~strong, _close_fit)  # things that have grown faint
        offer(numbered, strong, _loose_fit)  # new things, and those that changed their speed
        offer(self._tracks, strong, _loose_fit)  # boxes that may yet prove to be things
        offer(numbered, ~strong, _close_fit)  # new and hidden things that are faint
        return owners

    def _number(self, seen: dict[Track, float], time: float) -> None:
        """`seen` has each one's score in this frame."""
        for track, score in seen.items():
            if track.number:
                continue
            if score < SURE:
                track.last_unsure = time
            others = np.array([other.box for other in seen if other.number]).reshape(-1, 4)
            shared = nesting(track.box[None], others).max(initial=0)
            if score * (1 - shared) >= STRONG or time - track.last_unsure >= NESTED_SECONDS:
                self._started += 1
                track.number = self._started

    def _drop_doubles(self, time: float) -> None:
        """An unseen track that travels with a seen one would take turns with it, and the thing would count twice."""
        seen = [track for track in self._tracks if track.time == time and track.number]
        unseen = [track for track in self._tracks if track.time < time]
        if seen and unseen:
            now, soon = (overlaps(_expected(unseen, at), _expected(seen, at)) for at in (time, time + KEPT_WHEN_NEW))
            for row in np.flatnonzero((np.minimum(now, soon) > SAME_PLACE).any(axis=1)):
                self._tracks.remove(unseen[row])


def _expected(tracks: list[Track], time: float) -> np.ndarray:
    return np.array([track.expected(time) for track in tracks])


def _close_fit(tracks: list[Track], time: float, boxes: np.ndarray) -> np.ndarray:
    return overlaps(_expected(tracks, time), boxes)


def _loose_fit(tracks: list[Track], time: float, boxes: np.ndarray) -> np.ndarray:
    expected = _expected(tracks, time)
    last = np.array([track.box for track in tracks])

    def grown_fit(places: np.ndarray, growth: float) -> np.ndarray:
        return overlaps(_grown(places, growth), _grown(boxes, growth))

    when_steady = np.maximum(grown_fit(expected, GROWTH_WHEN_STEADY), overlaps(last, boxes))
    when_new = np.maximum(grown_fit(expected, GROWTH_WHEN_NEW), grown_fit(last, GROWTH_WHEN_NEW))
    return np.where([[track.steady] for track in tracks], when_steady, when_new)


def _grown(boxes: np.ndarray, growth: float) -> np.ndarray:
    margin = growth * (boxes[:, 2:] - boxes[:, :2])
    return boxes + np.hstack([-margin, margin])


def best_pairs(worth: np.ndarray, allowed: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of a row and a column. A pair is worth 1 for itself, so that two fair ones beat one that is perfect."""
    columns = lap.lapjv(np.where(allowed, -1 - worth, 0), extend_cost=True)[1]
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0 and allowed[row, column]]
