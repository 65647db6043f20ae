"""One camera's way from frames to events."""

import dataclasses
import io
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing

import numpy as np

from tck.live.events import Event, Happening
from tck.live.keeping import Keeper
from tck.live.reloading import WatchedModel
from tck.live.renaming import Taught, new_names, renamed_totals
from tck.live.rules import LineRule, Totals, rules_of
from tck.live.seeing import Seen
from tck.live.settings import CameraSettings
from tck.media.annotate import Caption, captioned, colour_of
from tck.media.source import Outage, Sample, Source

log = logging.getLogger(__name__)

PICTURE_SIDE = 1280  # pixels, at most, of the picture that goes with an event


@dataclasses.dataclass(frozen=True)
class Counted:
    """What a camera's lines counted before this run. As it stands: nothing, and nothing is remembered."""

    totals: Mapping[str, Totals] = dataclasses.field(default_factory=dict)
    taught: Taught = dataclasses.field(default_factory=dict)  # of the model whose names they go by
    remember: Callable[[Mapping[str, Totals], Taught], None] = lambda totals, taught: None


class Station:
    """`run` belongs to one thread. Others may read the attributes, each of which is replaced whole."""

    def __init__(
        self,
        camera: CameraSettings,
        source: Source,
        model: WatchedModel,
        counted: Counted,
        keeper: Keeper | None,
        send: Callable[[Event], None],
    ) -> None:
        self.camera = camera
        self.source = source.as_stills() if model.loaded.kind == "states" else source
        self.online: bool | None = None  # until it is known
        self.seen: Seen | None = None
        self.answered = 0  # frames
        self.last_answer = 0.0  # by the monotonic clock
        self.delay = 0.0  # seconds from the last frame's arrival to its answer
        self.lines = dict(counted.totals)  # the last event of each, by name
        self.zones: dict[str, Mapping] = {}
        self.events = Counter[str]()  # by type
        self._model = model
        self._viewer = model.loaded.viewer_for(camera)
        self._rules = rules_of(camera, counted.totals, model.loaded.kind == "states")
        self._counted = counted
        self._taught = counted.taught
        self._keeper = keeper
        self._send = send
        self.shape = (camera.size[1], camera.size[0]) if camera.size else None  # that points refer to
        self._follow_names(model.loaded.taught)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set, or a recording ends."""
        try:
            with closing(self.source.watched(self.camera.fps, self._viewer.look, stop)) as arrivals:
                for arrival in arrivals:
                    if isinstance(arrival, Outage):
                        log.warning("%s: %s Trying again.", self.source.name, arrival.cause)
                        self._set_online(False, arrival.cause)
                    else:
                        self._set_online(True)
                        self._answer(arrival)
            if not stop.is_set():
                self._warn_of_silence()
                self._set_online(False, "has ended.")
        finally:
            if self._keeper:
                self._keeper.close()

    def tell(self, happening: Happening, seen: Seen | None = None) -> None:
        """Its time is that at which its frame arrived."""
        picture = _illustration(seen) if seen and happening.illustrated else None
        when = (seen.sample.arrived if seen else None) or time.time()
        self.events = self.events + Counter([happening.type])
        self._send(Event.of(happening, self.camera.name, when, picture))

    def _set_online(self, online: bool, cause: str = "") -> None:
        if online != self.online:
            self.online = online
            self.tell(Happening("camera", {"online": online} | ({"cause": f"It {cause}"} if cause else {})))
            if self._keeper:
                self._keeper.end_clip()

    def _answer(self, sample: Sample) -> None:
        if self._viewer.recogniser is not (loaded := self._model.loaded).recogniser:
            self._viewer.change_model(loaded.recogniser)
            self._follow_names(loaded.taught)
        # A camera may come back at another size. Its lines and zones then keep their places in the picture.
        self.shape = self.shape or sample.shape
        if not self.answered:
            self._warn_of_strays(self.shape)
        seen = self._viewer.see(dataclasses.replace(sample, shape=self.shape))
        for happening in (each for rule in self._rules for each in rule.update(seen)):
            details = happening.details
            if happening.type == "crossed":
                self.lines = self.lines | {details["line"]: details}
            if "zone" in details:
                self._note_zone(happening)
            moment = {"seconds": round(sample.time, 3)} | (
                {"path": sample.still} if sample.still and seen.states else {}
            )
            self.tell(dataclasses.replace(happening, details={**details, **moment}), seen)
        self.seen = seen
        self.answered += 1
        self.last_answer = time.monotonic()
        self.delay = time.time() - sample.arrived if sample.arrived else 0.0
        if self._keeper:
            self._keeper.see(seen)

    def _note_zone(self, happening: Happening) -> None:
        details = happening.details
        if happening.type == "label":  # its counts are of the whole camera
            label = details["label"]
            details = {**details, "counts": {} if label is None else {label: 1}, "unknown": int(label is None)}
        self.zones = self.zones | {details["zone"]: {**self.zones.get(details["zone"], {}), **details}}

    def _follow_names(self, taught: Taught) -> None:
        """A class that has been renamed takes its totals with it."""
        names = new_names(self._taught, taught)
        self._taught = taught
        self.lines = {line: renamed_totals(totals, names) for line, totals in self.lines.items()}
        for rule in self._rules:
            if isinstance(rule, LineRule):
                rule.rename(names)
        self._counted.remember(self.lines, taught)

    def _warn_of_silence(self) -> None:
        if self._model.loaded.kind != "find" and not self.events["label"] + self.events["zone"]:
            log.warning(
                "%s: no answer held for long enough to count. For separate photos, use tck predict.", self.source.name
            )

    def _warn_of_strays(self, shape: tuple[int, int]) -> None:
        lines = [(line.name, line.points) for line in self.camera.line]
        zones = [(zone.name, zone.points) for zone in self.camera.zone]
        for name, points in lines + zones:
            if (np.max(points, axis=0) <= 0).any() or (np.min(points, axis=0) >= shape[::-1]).any():
                where = f"{self.camera.name}: {name!r}"
                log.warning("%s lies outside the picture, which is %d×%d. Check its points.", where, *shape[::-1])


def _illustration(seen: Seen) -> bytes:
    marks = [
        Caption(thing.label or "unknown", tuple(thing.box / seen.sample.scale), colour_of(thing.label))
        for thing in seen.things
    ]
    image = captioned(seen.sample.picture, marks)
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
