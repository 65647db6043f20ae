"""Answers along a video: smoothed within a shot, and merged into segments. Nothing here holds a whole video."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tck.base.progress import Progress, silent
from tck.heads.head import Head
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


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    label: str | None
    confidence: float


def moments_of(head: Head, embeddings: np.ndarray) -> list[Moment]:
    found = head.vote(embeddings)
    return [*map(Moment, embeddings, found.scores, found.confidence.tolist())]


def follow(
    recogniser: Recogniser, source: Source, fps: float, seconds: float, progress: Progress = silent
) -> Iterator[Moment]:
    """Smoothed over `seconds` around each frame, within its shot, as far as the source can wait for what follows."""
    samples = source.samples(fps, lambda frame: recogniser.subject_of(frame, source.name), progress)

    def moments() -> Iterator[Moment]:
        while batch := list(islice(samples, BATCH if source.lookahead else 1)):
            embeddings = recogniser.embedder.embed(sample.picture for sample in batch)
            for moment, sample in zip(moments_of(recogniser.head, embeddings), batch, strict=True):
                yield dataclasses.replace(moment, time=sample.time, shot=sample.shot)

    return smoothed(moments(), seconds / 2, min(seconds / 2, source.lookahead))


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


def merge_segments(frames: Iterable[tuple[float, str | None, float]], interval: float) -> Iterator[Segment]:
    """Runs of one label among (time, label, confidence). Each ends where the next starts, the last a frame later."""
    times = deque[float](maxlen=26)  # enough to tell how long the last frame lasts
    current = None
    start = total = 0.0
    count = 0
    for time, label, confidence in frames:
        if count and label != current:
            yield Segment(start, time, current, total / count)
            count = 0
        if not count:
            current = label
            start = time
            total = 0.0
        total += confidence
        count += 1
        times.append(time)
    if count:
        last_length = float(np.median(np.diff(times))) if len(times) > 1 else interval
        yield Segment(start, times[-1] + last_length, current, total / count)
