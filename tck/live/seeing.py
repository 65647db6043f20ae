"""What a model makes of each frame, in the one form that rules take, whether the model finds things or names."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np

from tck.data.zones import ZoneMap
from tck.live.settings import CameraSettings, Outline
from tck.locate.boxes import centres, window
from tck.locate.locator import Regions
from tck.locate.zones.locator import Zones
from tck.media.source import Sample
from tck.media.stillness import DOZING_INTERVAL, Attention, changed_cells
from tck.media.video import Frame
from tck.model.answers import Found, as_found
from tck.model.following import Follower, Sighting
from tck.model.recogniser import Recogniser

DOUBT = 0.25  # an answer is unsure until its confidence is this share of the way from the threshold to 1
VIEWED_SIDE = 640  # pixels; the live view and the kept clips need so many, however few the zones do
FINE_CELL = 8  # pixels a side, over which the noise of colours averages out
STALE = 5.0  # seconds after which zones are answered again, though none has changed


@dataclass(frozen=True)
class Seen:
    sample: Sample
    things: Sequence[Found]  # all that there is to draw
    labels_in: Callable[[Outline], list[str | None]]  # of what lies in one of the camera's zones
    unsure: bool = False
    sightings: Sequence[Sighting] = ()  # the things that are tracked
    whole: Found | None = None  # the answer for the whole picture, from a model that gives one
    states: Mapping[str, Found] = field(default_factory=dict)  # by the zone's name, from a model that has zones
    classes: Sequence[str] = ()  # of that model


class Viewer(ABC):
    """A model at work for one camera."""

    def __init__(self, recogniser: Recogniser, camera: CameraSettings) -> None:
        self.recogniser = recogniser
        self.camera = camera

    def look(self, frame: Frame) -> np.ndarray:
        return self.recogniser.pixels_of(frame)

    @abstractmethod
    def see(self, sample: Sample) -> Seen: ...

    def change_model(self, recogniser: Recogniser) -> None:
        """To another of the same kind."""
        self.recogniser = recogniser

    def _is_unsure(self, found: Found) -> bool:
        return found.confidence < self.recogniser.threshold + DOUBT * (1 - self.recogniser.threshold)


class FindingViewer(Viewer):
    def __init__(self, recogniser: Recogniser, camera: CameraSettings) -> None:
        super().__init__(recogniser, camera)
        trusted = DOZING_INTERVAL if camera.zone else math.inf  # a thing in a zone may be too small for a cell
        self._follower = Follower(recogniser.head, partial(recogniser.to_track, name=camera.name), trusted)

    def change_model(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self._follower.change_model(recogniser.head, partial(recogniser.to_track, name=self.camera.name))

    def see(self, sample: Sample) -> Seen:
        sightings = self._follower.see(sample)
        things = [sighting.found for sighting in sightings]
        unsure = any(each.steady and each.whole and self._is_unsure(each.found) for each in sightings)
        return Seen(sample, things, partial(labels_within, things), unsure, sightings)


def labels_within(things: Sequence[Found], outline: Outline) -> list[str | None]:
    """A thing lies where the middle of its box does."""
    corners = np.array(outline, np.float32)
    return [
        thing.label
        for thing in things
        if cv2.pointPolygonTest(corners, centres(np.array(thing.box)).tolist(), measureDist=False) >= 0
    ]


class NamingViewer(Viewer):
    """It names the whole picture or an exported file's crop, and the box round each zone as a picture of its own."""

    def look(self, frame: Frame) -> np.ndarray:
        return frame.pixels() if self.camera.zone else super().look(frame)  # a small zone needs every pixel

    def see(self, sample: Sample) -> Seen:
        whole, zones = self._name(sample)
        things = list(zones.values()) or [whole]
        return Seen(
            sample,
            things,
            lambda outline: [zones[outline].label] if outline in zones else [],
            unsure=any(map(self._is_unsure, things)),
            whole=whole,
        )

    def _name(self, sample: Sample) -> tuple[Found, Mapping[Outline, Found]]:
        whole = self.recogniser.locator.locate(sample.picture, self.camera.name, None).boxes[0] * sample.scale
        boxes = {(): whole} | {
            zone.points: np.concatenate([np.min(zone.points, axis=0), np.max(zone.points, axis=0)])
            for zone in self.camera.zone
        }
        crops = {key: sample.picture[window(box / sample.scale, sample.picture.shape, 0)] for key, box in boxes.items()}
        crops = {key: crop for key, crop in crops.items() if crop.size}
        regions = Regions(np.array([boxes[key] for key in crops]), np.ones(len(crops)), list(crops.values()))
        named: dict[Outline, Found] = dict(
            zip(crops, as_found(self.recogniser.named(regions, len(crops))), strict=True)
        )
        return named.pop(()), named


class StateViewer(Viewer):
    """It straightens the camera's zones, which need not be those that the model was trained on."""

    def __init__(self, recogniser: Recogniser, camera: CameraSettings) -> None:
        super().__init__(recogniser, camera)
        self._zones: Zones | None = None  # once it is known what size their points refer to
        self._answered: tuple[np.ndarray, Seen] | None = None  # the last answers, and their frame's fine cells

    def change_model(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self._zones = self._answered = None

    def look(self, frame: Frame) -> np.ndarray:
        return frame.pixels(max(self._zones.decoded_side or 0, VIEWED_SIDE) if self._zones else None)

    def see(self, sample: Sample) -> Seen:
        size = [max(side // FINE_CELL, 1) for side in sample.picture.shape[1::-1]]
        cells = cv2.resize(sample.picture, size, interpolation=cv2.INTER_AREA)
        if self._answered:
            earlier, seen = self._answered
            inside = Attention([zone.points for zone in self.camera.zone], False).cells(cells.shape, sample.shape)
            if sample.time - seen.sample.time < STALE and not changed_cells(cells, earlier)[inside].any():
                return replace(seen, sample=sample)
        self._answered = cells, self._answer(sample)
        return self._answered[1]

    def _answer(self, sample: Sample) -> Seen:
        zones = self.camera.zone
        if self._zones is None:
            zone_map = ZoneMap(
                tuple(zone.name for zone in zones), tuple(zone.points for zone in zones), sample.shape[::-1]
            )
            self._zones = Zones(zone_map, self.recogniser.embedder.size)
        regions = Regions(
            self._zones.map.boxes_in(sample.shape), np.ones(len(zones)), self._zones.straightened(sample.picture)
        )
        things = as_found(self.recogniser.named(regions, len(zones)))
        by_outline = {zone.points: thing for zone, thing in zip(zones, things, strict=True)}
        return Seen(
            sample,
            things,
            lambda outline: [by_outline[outline].label],
            unsure=any(map(self._is_unsure, things)),
            states=dict(zip(self._zones.zones, things, strict=True)),
            classes=self.recogniser.classes,
        )
