"""Running it all: a thread for each camera, one for each sink, and one that tends the model and the outbox."""

import hashlib
import logging
import queue
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from tck.live.events import Event
from tck.live.keeping import ClipFolder, Keeper
from tck.live.outbox import Outbox
from tck.live.reloading import WatchedModel
from tck.live.server import serving
from tck.live.settings import CameraSettings, Settings
from tck.live.sinks.mqtt import Mqtt
from tck.live.sinks.sink import Courier, Sink
from tck.live.sinks.webhook import Webhook
from tck.live.state import State
from tck.live.station import Counted, Station
from tck.live.status import Status
from tck.media.feed import STOP_CHECK
from tck.media.inputs import source_of

log = logging.getLogger(__name__)

TENDING = 0.5  # seconds between looks at the model's files, and at the outbox
LAST_DELIVERIES = 5.0  # seconds that the sinks get once the watching has ended
UNREAD = 10_000  # events that the caller may fall behind by, before the cameras wait for it


class Service:
    def __init__(self, model: WatchedModel, settings: Settings, state: Path) -> None:
        self._model = model
        self._settings = settings
        self._sinks = _sinks_of(settings, state)
        self._sources = {camera.name: source_of(camera.source) for camera in settings.camera}
        has_feed = any(source.endless for source in self._sources.values())
        self._state = state if has_feed or self._sinks else None
        self._clips = ClipFolder(settings.keep) if settings.keep else None
        self._unread: queue.Queue[Event] = queue.Queue()
        self._recent = deque[Event](maxlen=20)
        self._sending = threading.Lock()
        self._ending = threading.Event()
        self._failures: list[Exception] = []

    def events(self, stop: threading.Event) -> Generator[Event, None, None]:
        """Until `stop` is set, every recording has ended, or the caller closes the generator."""
        with ExitStack() as stack:
            cameras, couriers = self._start(stack)
            while any(thread.is_alive() for thread in cameras) or not self._unread.empty():
                if stop.is_set():
                    self._ending.set()
                try:
                    event = self._unread.get(timeout=STOP_CHECK)
                except queue.Empty:
                    continue
                yield event
            while any(each.waiting and not each.fault for each in couriers) and not stop.wait(STOP_CHECK):
                pass  # after a recording, a sink that is only slow gets all its events
        if self._failures:
            raise self._failures[0]

    def _start(self, stack: ExitStack) -> tuple[list[threading.Thread], list[Courier]]:
        """Whatever can be refused comes first. The stack ends the parts in the opposite order."""
        settings = self._settings
        state = stack.enter_context(closing(State(self._state)))
        outbox = Outbox(state, [sink.kind for sink in self._sinks], settings.queue_limit)
        outbox.tend()
        stations = [self._station(camera, outbox) for camera in settings.camera]
        couriers = [Courier(sink, outbox) for sink in self._sinks]
        if settings.port is not None:
            status = Status(stations, couriers, outbox, self._model, self._clips, self._recent)
            stack.enter_context(serving(settings.host, settings.port, status))
        if self._state:
            log.info("Counts and waiting events are kept in %s", self._state)
        self._describe_model()
        for courier in couriers:
            courier.start()
        stack.callback(_finish, couriers)
        cameras = [self._thread(partial(station.run, self._ending)) for station in stations]
        for thread in [*cameras, self._thread(partial(self._tend, stations, outbox))]:
            stack.callback(thread.join)
        stack.callback(self._ending.set)
        return cameras, couriers

    def _station(self, camera: CameraSettings, outbox: Outbox) -> Station:
        source = self._sources[camera.name]
        counts_on = source.endless  # a recording is counted from zero each time

        def send(event: Event) -> None:
            while self._unread.qsize() >= UNREAD and not self._ending.wait(STOP_CHECK):
                pass
            with self._sending:  # saved before it is shown, and in one order for all who hear it
                outbox.add(event, remember_totals=counts_on)
                self._recent.append(Event(event.text))
                self._unread.put(Event(event.text))

        name = camera.name
        counted = Counted(outbox.totals(name), outbox.taught(name), partial(outbox.remember, name))
        keeper = Keeper(self._clips, camera.name) if self._clips else None
        return Station(camera, source, self._model, counted if counts_on else Counted(), keeper, send)

    def _thread(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:  # the caller's thread raises it
                self._failures.append(error)
                self._ending.set()

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _tend(self, stations: Sequence[Station], outbox: Outbox) -> None:
        while not self._ending.wait(TENDING):
            outbox.tend()
            if happening := self._model.check(station.shape for station in stations):
                if self._model.fault:
                    log.warning("The changed model is refused, and the old one goes on. %s", self._model.fault)
                self._describe_model()
                for station in stations:
                    station.tell(happening)

    def _describe_model(self) -> None:
        for sink in self._sinks:
            sink.describe(self._model.loaded.recogniser.classes, self._model.loaded.kind)


def _sinks_of(settings: Settings, state: Path) -> list[Sink]:
    sinks: list[Sink] = []
    if settings.mqtt:
        # The same after a restart, so that the broker drops the old connection at once.
        identity = hashlib.sha256(ascii((socket.gethostname(), str(state.resolve()))).encode()).hexdigest()[:12]
        sinks.append(Mqtt(settings.mqtt, settings.camera, identity))
    if settings.webhook:
        sinks.append(Webhook(settings.webhook))
    return sinks


def _finish(couriers: Sequence[Courier]) -> None:
    deadline = time.monotonic() + LAST_DELIVERIES
    for courier in couriers:
        courier.finish(deadline)
