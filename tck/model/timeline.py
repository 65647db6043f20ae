"""Answers along a video: smoothed within a shot, and merged into segments. Nothing here holds a whole video."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, cycle, islice, tee
from operator import itemgetter
from typing import Any

import numpy as np

from tck.base.progress import Progress, silent
from tck.media.source import Source
from tck.model.recogniser import Recogniser

BATCH = 12  # frames that are embedded together, where the first may wait for the rest


@dataclass(frozen=True)
class Moment:
    """What the head made of one picture."""

    embedding: np.ndarray
    scores: np.ndarray
    confidence: float
    time: float = 0.0
    shot: int = 0
    zone: str | None = None


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    label: str | None
    confidence: float
    zone: str | None = None


@dataclass
class OpenSegment:
    start: float
    label: str | None
    total: float = 0.0  # of its frames' confidences
    count: int = 0

    def until(self, end: float, zone: str | None) -> Segment:
        return Segment(self.start, end, self.label, self.total / self.count, zone)


def moments_of(recogniser: Recogniser, embeddings: np.ndarray) -> list[Moment]:
    """Of one frame after another, and within a frame of each zone."""
    found = recogniser.head.vote(embeddings)
    votes = zip(embeddings, found.scores, found.confidence.tolist(), cycle(recogniser.zones or [None]))
    return [Moment(embedding, scores, confidence, zone=zone) for embedding, scores, confidence, zone in votes]


def follow(
    recogniser: Recogniser, source: Source, fps: float, seconds: float, progress: Progress = silent
) -> Iterator[Moment]:
    """Smoothed over `seconds` around each frame, within its shot, as far as the source can wait for what follows."""
    count = len(recogniser.zones) or 1
    # A sample is one picture, so a frame's zones stand one above the other in it.
    samples = source.samples(fps, lambda frame: np.vstack([*recogniser.subjects_of(frame, source.name)]), progress)

    def frames() -> Iterator[list[Moment]]:
        while batch := list(islice(samples, BATCH if source.lookahead else 1)):
            embeddings = recogniser.embedder.embed(part for each in batch for part in np.split(each.picture, count))
            moments = iter(moments_of(recogniser, embeddings))
            for sample in batch:
                yield [dataclasses.replace(each, time=sample.time, shot=sample.shot) for each in islice(moments, count)]

    by_zone = (map(itemgetter(zone), copy) for zone, copy in enumerate(tee(frames(), count)))
    settled = [smoothed(moments, seconds / 2, min(seconds / 2, source.lookahead)) for moments in by_zone]
    return chain.from_iterable(zip(*settled, strict=True))


def smoothed(moments: Iterable[Moment], behind: float, ahead: float) -> Iterator[Moment]:
    """Each with the mean scores of the seconds around it, and the median confidence of the frames there that agree."""
    window = deque[Moment]()
    waiting = deque[Moment]()

    def settle(moment: Moment) -> Moment:
        while window[0].time < moment.time - behind or window[0].shot != moment.shot:
            window.popleft()
        near = [other for other in window if other.shot == moment.shot and other.time <= moment.time + ahead]
        scores = np.mean([other.scores for other in near], axis=0)
        agreeing = [other.confidence for other in near if other.scores.argmax() == scores.argmax()]
        return dataclasses.replace(moment, scores=scores, confidence=float(np.median(agreeing or [0])))

    for moment in moments:
        window.append(moment)
        waiting.append(moment)
        while waiting and waiting[0].time + ahead <= moment.time:
            yield settle(waiting.popleft())
    yield from map(settle, waiting)


def merge_segments(frames: Iterable[Mapping[str, Any]], interval: float) -> Iterator[Segment]:
    """Runs of one label among `predict`'s records. Each ends where its zone's next starts, the last a frame later."""
    times = deque[float](maxlen=26)  # enough to tell how long the last frame lasts
    runs: dict[str | None, OpenSegment] = {}
    for frame in frames:
        zone = frame.get("zone")
        if zone in runs and runs[zone].label != frame["label"]:
            yield runs.pop(zone).until(frame["time"], zone)
        run = runs.setdefault(zone, OpenSegment(frame["time"], frame["label"]))
        run.total += frame["confidence"]
        run.count += 1
        if not times or times[-1] != frame["time"]:
            times.append(frame["time"])
    last_length = float(np.median(np.diff(times))) if len(times) > 1 else interval
    for zone, run in runs.items():
        yield run.until(times[-1] + last_length, zone)
