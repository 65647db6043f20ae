"""Rules turn what is seen, frame after frame, into events. They know no clock but the frames', and no network."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import cv2
import numpy as np

from tck.live.crossing import Gate
from tck.live.events import Happening
from tck.live.renaming import renamed_counts
from tck.live.seeing import Seen
from tck.live.settings import CameraSettings, LineSettings, ZoneSettings
from tck.live.settling import Settler
from tck.live.states import StateRule
from tck.media.source import Sample
from tck.media.stillness import changed_cells

LABEL_SECONDS = 0.5  # for which the whole picture's answer must hold
STIR = 0.03  # the share of a zone that must change for something to be moving in it
RESTLESS = 6  # a zone that never comes to rest, such as one on a belt, reports after this many times its `settle`

Totals = Mapping[str, Any]
"""A line's crossings so far: `forward` and `back` by class, and the net number of `unknown` things."""


class Rule(Protocol):
    def update(self, seen: Seen) -> list[Happening]: ...

    def forget(self) -> list[Happening]:
        """The camera cannot see, so what it showed no longer holds, and is to be told afresh."""


def rules_of(camera: CameraSettings, totals: Mapping[str, Totals], has_states: bool) -> list[Rule]:
    """`totals` are those of the lines that have counted before, by name."""
    if has_states:
        return [StateRule(camera.zone), *(ZoneRule(zone) for zone in camera.zone if zone.expect is not None)]
    lines = [LineRule(line, totals.get(line.name, {})) for line in camera.line]
    return [*lines, *map(ZoneRule, camera.zone), LabelRule()]


class LineRule:
    def __init__(self, settings: LineSettings, totals: Totals) -> None:
        self._name = settings.name
        self._gate = Gate((*settings.points[0], *settings.points[1]))
        self._crossed = {direction: Counter[str](totals.get(direction, {})) for direction in ("forward", "back")}
        self._unknown = totals.get("unknown", 0)

    def update(self, seen: Seen) -> list[Happening]:
        happenings = []
        for crossing in self._gate.crossings(seen.sightings):
            if crossing.label is None:
                self._unknown += 1 if crossing.direction == "forward" else -1
            else:
                self._crossed[crossing.direction][crossing.label] += 1
            details = {"line": self._name, "label": crossing.label, "track": crossing.track}
            happenings.append(Happening("crossed", details | {"direction": crossing.direction} | self._totals()))
        return happenings

    def forget(self) -> list[Happening]:
        return []

    def rename(self, names: Mapping[str, str]) -> None:
        self._crossed = {direction: renamed_counts(counts, names) for direction, counts in self._crossed.items()}
        self._gate.rename(names)

    def _totals(self) -> dict[str, Any]:
        forward = self._crossed["forward"]
        back = self._crossed["back"]
        net = {label: forward[label] - back[label] for label in sorted(forward | back)}
        return {"counts": net, "unknown": self._unknown, "forward": dict(forward), "back": dict(back)}


class ZoneRule:
    """What lies in the zone has settled once it has held, and nothing there has moved, for `settle` seconds.

    A hand that hides a part changes what is seen, but it moves; so it raises no alarm.
    """

    def __init__(self, settings: ZoneSettings) -> None:
        self._settings = settings
        self._briefly = Settler(settings.settle)
        self._at_length = Settler(RESTLESS * settings.settle)
        self._reported: Counter[str | None] | None = None
        self._at_rest: np.ndarray | None = None  # the thumbnail when something last moved
        self._moved = -math.inf

    def update(self, seen: Seen) -> list[Happening]:
        contents = Counter(seen.labels_in(self._settings.points))
        held_briefly = self._briefly.has_held(seen.sample, frozenset(contents.items()))
        held_at_length = self._at_length.has_held(seen.sample, frozenset(contents.items()))
        is_still = self._seconds_still(seen.sample) >= self._settings.settle
        if contents == self._reported or not ((held_briefly and is_still) or held_at_length):
            return []
        self._reported = contents
        details = zone_details(self._settings, contents.elements())
        return [Happening("zone", details, illustrated=details.get("complete") is False)]

    def forget(self) -> list[Happening]:
        self._reported = None
        return []

    def _seconds_still(self, sample: Sample) -> float:
        height, width = sample.thumbnail.shape[:2]
        corners = np.array(self._settings.points) * [width / sample.shape[1], height / sample.shape[0]]
        inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners.astype(np.int32)], (1,)) > 0
        if changed_cells(sample.thumbnail, self._at_rest)[inside].sum() > STIR * inside.sum():
            self._at_rest = sample.thumbnail
            self._moved = sample.time
        return sample.time - self._moved


def zone_details(zone: ZoneSettings, labels: Iterable[str | None]) -> dict[str, Any]:
    labels = list(labels)
    counts = Counter(sorted(label for label in labels if label is not None))
    unknown = labels.count(None)
    details = {"zone": zone.name, "counts": dict(counts), "unknown": unknown}
    if zone.expect is None:
        return details
    missing = Counter(zone.expect) - counts
    extra = counts - Counter(zone.expect)
    return details | {"complete": not (missing or extra or unknown), "missing": dict(missing), "extra": dict(extra)}


class LabelRule:
    """For a model that names the whole picture."""

    def __init__(self) -> None:
        self._settler = Settler(LABEL_SECONDS)
        self._reported: list[str | None] = []

    def update(self, seen: Seen) -> list[Happening]:
        answer = seen.whole
        if not answer or not self._settler.has_held(seen.sample, answer.label) or self._reported == [answer.label]:
            return []
        self._reported = [answer.label]
        return [Happening("label", {"label": answer.label, "confidence": answer.confidence})]

    def forget(self) -> list[Happening]:
        self._reported = []
        return []
