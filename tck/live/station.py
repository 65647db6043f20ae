"""One camera's way from frames to events."""

import dataclasses
import io
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing

import cv2
import numpy as np

from tck.data.zones import could_be_squeezed
from tck.live.events import Event, Happening
from tck.live.keeping import Keeper
from tck.live.reloading import WatchedModel
from tck.live.renaming import Taught, new_names, renamed_totals
from tck.live.rules import LineRule, Totals, ZoneRule, rules_of
from tck.live.seeing import Seen
from tck.live.settings import CameraSettings
from tck.live.sight import CAUSES, Problem, Sight
from tck.media.annotate import Caption, captioned, colour_of
from tck.media.source import Outage, Sample, Source
from tck.media.stillness import Attention, is_grey

log = logging.getLogger(__name__)

PICTURE_SIDE = 1280  # pixels, at most, of the picture that goes with an event
SQUEEZED = 0.02  # of the width; less is only rounding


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
        self.problem: Problem | None = None
        self.seen: Seen | None = None
        self.answered = 0  # frames
        self.last_answer = 0.0  # by the monotonic clock
        self.delay = 0.0  # seconds from the last frame's arrival to its answer
        self.lines = dict(counted.totals)  # the last event of each, by name
        self.zones: dict[str, Mapping] = {}
        self.events = Counter[str]()  # by type
        self._model = model
        self._sight = Sight(camera)
        self._outage = ""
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
            with closing(
                self.source.watched(self.camera.fps, self._viewer.look, stop, _attention_of(self.camera))
            ) as arrivals:
                for arrival in arrivals:
                    if isinstance(arrival, Outage):
                        log.warning("%s: %s Trying again.", self.source.name, arrival.cause)
                        for withdrawn in self._set_online(False, arrival.cause):
                            self.tell(withdrawn)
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

    def _set_online(self, online: bool, cause: str = "") -> list[Happening]:
        """Gives the states that no longer hold."""
        cause = f"It {cause}" if cause else ""
        if (online, cause) == (self.online, self._outage):
            return []
        self.online = online
        self._outage = cause
        withdrawn = self._forget()
        details = {"online": online} | ({"cause": cause} if cause else {})
        self.tell(Happening("camera", details | (self._problem_details() if online and self.problem else {})))
        return withdrawn

    def _set_problem(self, seen: Seen) -> None:
        if self._sight.problem == self.problem:
            return
        self.problem = self._sight.problem
        withdrawn = self._forget()
        if self.problem:
            log.warning("%s: %s", self.camera.name, self.cause)
        for happening in [Happening("camera", {"online": True, **self._problem_details()}), *withdrawn]:
            self._tell_of(happening, seen)

    def _problem_details(self) -> dict[str, str | None]:
        return {"problem": self.problem, "cause": CAUSES[self.problem]} if self.problem else {"problem": None}

    @property
    def cause(self) -> str | None:
        """Why nothing is claimed, if so."""
        return self._outage or (CAUSES[self.problem] if self.problem else None)

    def _forget(self) -> list[Happening]:
        self.zones = {}
        if self._keeper:
            self._keeper.end_clip()
        return [happening for rule in self._rules for happening in rule.forget()]

    def _answer(self, sample: Sample) -> None:
        self._take_up_model(is_grey(sample.thumbnail))
        # A camera may come back at another size. Its lines and zones then keep their places in the picture.
        self.shape = self.shape or sample.shape
        if not self.answered:
            self._warn_of_strays(self.shape)
        seen = self._seen_in(_stretched_to(self.shape, sample))
        self._set_problem(seen)
        for rule in () if self.problem else self._rules:
            # A blank frame's labels are all unknown, which is true; but a kit is not incomplete.
            if not self._sight.doubt or (self._sight.doubt == "blank" and not isinstance(rule, ZoneRule)):
                for happening in rule.update(seen):
                    self._note(happening)
                    self._tell_of(happening, seen)
        self.seen = seen
        self.answered += 1
        self.last_answer = time.monotonic()
        self.delay = time.time() - sample.arrived if sample.arrived else 0.0
        if self._keeper and not self._sight.doubt:
            self._keeper.see(seen)

    def _take_up_model(self, in_grey: bool) -> None:
        loaded = self._model.loaded
        if self._viewer.recogniser is not (recogniser := loaded.in_grey if in_grey else loaded.recogniser):
            self._viewer.change_model(recogniser)
            self._follow_names(loaded.taught)

    def _seen_in(self, sample: Sample) -> Seen:
        sight = self._sight
        sight.look(sample, [each.found.box for each in self.seen.sightings] if self.seen else ())
        sample = sight.steadied(sample)
        seen = Seen(sample, (), lambda _: []) if sight.is_lost or sample.frozen else self._viewer.see(sample)
        named = [thing.label is not None for thing in seen.things]
        sight.judge(sample, is_named=all(named) if seen.states else any(named))
        return seen

    def _tell_of(self, happening: Happening, seen: Seen) -> None:
        sample = seen.sample
        moment = {"seconds": round(sample.time, 3)} | ({"path": sample.still} if sample.still and seen.states else {})
        self.tell(dataclasses.replace(happening, details={**happening.details, **moment}), seen)

    def _note(self, happening: Happening) -> None:
        details = happening.details
        if happening.type == "crossed":
            self.lines = self.lines | {details["line"]: details}
        elif "zone" in details:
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


def _attention_of(camera: CameraSettings) -> Attention:
    """What crosses a line may come from anywhere."""
    outlines = [zone.points for zone in camera.zone] + [line.points for line in camera.line]
    return Attention(outlines, everywhere=bool(camera.line or not camera.zone), size=camera.size)


def _stretched_to(shape: tuple[int, int], sample: Sample) -> Sample:
    """A camera's second stream may be squeezed to another shape, which makes a round thing oval."""
    height, width = sample.picture.shape[:2]
    wanted = round(height * shape[1] / shape[0])
    is_squeezed = abs(wanted / width - 1) >= SQUEEZED and could_be_squeezed((height, width), shape)
    picture = cv2.resize(sample.picture, (wanted, height)) if is_squeezed else sample.picture
    return dataclasses.replace(sample, picture=picture, shape=shape)


def _illustration(seen: Seen) -> bytes:
    marks = [
        Caption(thing.label or "unknown", tuple(thing.box / seen.sample.scale), colour_of(thing.label))
        for thing in seen.things
    ]
    image = captioned(seen.sample.picture, marks)
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
