"""Looking through one camera, with the parts of `tck watch`, while a page keeps asking or frames are wanted."""

import threading
import time
from collections import deque
from contextlib import closing

from tck.errors import TckError
from tck.live.events import Event
from tck.live.reloading import WatchedModel
from tck.live.settings import CameraSettings, Settings
from tck.live.station import Counted, Station
from tck.live.status import camera_view, picture_view
from tck.media.inputs import source_of
from tck.media.source import Outage, Sample
from tck.studio.cameras.frames import Gatherer
from tck.studio.workspace import Values, Workspace

IDLE_SECONDS = 10.0  # without a page asking, after which a camera is let go
RECENT = 50  # events
BARE_RATE = 4  # frames a second, while there is no model
BARE_SIDE = 1920  # pixels, at most


class Lookout:
    """In place of a Station, where there is no model to answer."""

    def __init__(self, camera: CameraSettings) -> None:
        self.sample: Sample | None = None
        self.cause: str | None = None
        self._source = source_of(camera.source)

    def run(self, stop: threading.Event) -> None:
        with closing(self._source.watched(BARE_RATE, lambda frame: frame.pixels(BARE_SIDE), stop)) as arrivals:
            for arrival in arrivals:
                if isinstance(arrival, Outage):
                    self.sample, self.cause = None, f"It {arrival.cause}"
                else:
                    self.sample, self.cause = arrival, None

    def view(self) -> Values:
        sample = self.sample
        nothing: Values = {"lines": [], "zones": [], "things": []}
        return {
            "online": sample is not None,
            "cause": self.cause,
            **nothing,
            **(picture_view(sample) if sample else {}),
        }


class Preview:
    def __init__(self, workspace: Workspace, settings: Settings, answers: bool, before: "Preview | None") -> None:
        """It goes on with the events, the counts and the gathering of the one `before`."""
        self.settings = settings
        self.events: deque[Event] = before.events if before else deque(maxlen=RECENT)
        self.gatherer: Gatherer | None = before.gatherer if before else None
        self.fault: str | None = None  # that ended the gathering
        self.asked = time.monotonic()
        self.stopping = threading.Event()
        self._model = WatchedModel(workspace.model_folder, settings, "auto") if answers else None
        self._eye: Station | Lookout = Lookout(settings.camera[0])
        if self._model:
            camera = self._model.loaded.settings.camera[0]
            counted = before._counted(camera) if before else Counted()
            self._eye = Station(camera, source_of(camera.source), self._model, counted, None, self._hear)
        self._watcher = threading.Thread(target=self._eye.run, args=[self.stopping], daemon=True)
        self._watcher.start()
        threading.Thread(target=self._attend, daemon=True).start()

    def _counted(self, camera: CameraSettings) -> Counted:
        """Over those of its lines that this camera has too."""
        if not isinstance(self._eye, Station) or not self._model:
            return Counted()
        same = {line.name for line in camera.line if line in self._eye.camera.line}
        return Counted(
            {name: self._eye.lines[name] for name in same & self._eye.lines.keys()}, self._model.loaded.taught
        )

    def view(self) -> Values:
        self.asked = time.monotonic()
        seen = camera_view(self._eye) if isinstance(self._eye, Station) else self._eye.view()
        return {**seen, "events": [event.record for event in reversed(list(self.events))]}

    def _hear(self, event: Event) -> None:
        self.events.append(Event(event.text))

    def _attend(self) -> None:
        while not self.stopping.wait(0.5) and (self.gatherer or time.monotonic() - self.asked < IDLE_SECONDS):
            eye = self._eye
            if isinstance(eye, Station) and self._model and (happening := self._model.check([eye.shape])):
                eye.tell(happening)
            sample = eye.sample if isinstance(eye, Lookout) else eye.seen and eye.seen.sample
            if sample and not eye.cause:
                self._gather(sample)
        self.stopping.set()

    def _gather(self, sample: Sample) -> None:
        if not (gatherer := self.gatherer):
            return
        try:
            gatherer.offer(sample)
        except TckError as error:
            self.fault = str(error)
        if gatherer.is_over or self.fault:
            self.gatherer = None

    def stop(self) -> None:
        """Waits, since a camera on this machine can be open only once."""
        self.stopping.set()
        self._watcher.join()
