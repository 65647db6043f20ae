"""A Sink delivers one event; a Courier brings it each event in turn, until it has."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from tck.live.events import Event, Kind
from tck.live.outbox import Outbox
from tck.media.feed import STOP_CHECK

log = logging.getLogger(__name__)

# Seconds between attempts, doubling from the first to the longest.
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 3.0


class Undelivered(Exception):
    """The sink is down, and the event should be tried again. The text says why, and holds no password."""


class Denied(Undelivered):
    """The sink is up, but takes no event of this one's topic for now. Those of other topics go ahead."""


class Refused(Exception):
    """The sink is up, but will not take this event. To try it again would hold up all the others for ever."""


class Sink(ABC):
    kind: ClassVar[str]  # names its queue, so that events wait on even if its address is changed

    @abstractmethod
    def deliver(self, event: Event) -> None:
        """Returns once the other side has it."""

    def open(self) -> None:  # noqa: B027 (not every sink has a connection)
        """Starts to connect, without waiting."""

    def describe(self, classes: Sequence[str], kind: Kind) -> None:  # noqa: B027
        """Is told of the model, at the start and when it changes."""

    def close(self) -> None:  # noqa: B027
        """Hangs up."""


class Courier:
    def __init__(self, sink: Sink, outbox: Outbox) -> None:
        self.sink = sink
        self.outbox = outbox
        self._outage: str | None = None  # why the last attempt failed
        self._denied: dict[str, tuple[str, float]] = {}  # by topic: why, and when to try again. It is replaced whole.
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def waiting(self) -> int:
        return self.outbox.waiting(self.sink.kind)

    @property
    def fault(self) -> str | None:
        return self._outage or next((cause for cause, _ in self._denied.values()), None)

    def start(self) -> None:
        self.sink.open()
        self._thread.start()

    def finish(self, deadline: float) -> None:
        """Delivers what it can until that time, by the monotonic clock."""
        while self.waiting and time.monotonic() < deadline:
            time.sleep(0.01)
        self._finished.set()
        self._thread.join(2 * STOP_CHECK)
        self.sink.close()
        if self.waiting:
            log.warning("%s: %d events are not delivered, and wait for the next start.", self.sink.kind, self.waiting)

    def _run(self) -> None:
        pause = 0.0
        while not self._finished.wait(pause):
            held_up = {topic for topic, (_, until) in self._denied.items() if time.monotonic() < until}
            if event := self.outbox.oldest(self.sink.kind, STOP_CHECK, held_up):
                had_fault = self.fault
                self._bring(event)
                if had_fault and not self.fault:
                    log.info("%s: is delivering again.", self.sink.kind)
                pause = min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE) if self._outage else 0.0

    def _bring(self, event: Event) -> None:
        kind = self.sink.kind
        outage = None
        denied = {topic: entry for topic, entry in self._denied.items() if topic != event.topic}
        try:
            self.sink.deliver(event)
        except Refused as error:
            log.warning("%s: %s. It is set aside; see: tck refused %s", kind, error, self.outbox.state.file)
            self.outbox.set_aside(kind, event, str(error))
        except Denied as error:
            if event.topic not in self._denied:
                log.warning("%s: %s. Its events wait, and it is tried again.", kind, error)
            denied[event.topic] = (str(error), time.monotonic() + LONGEST_PAUSE)
        except Exception as error:  # the text of any but our own may quote the address
            outage = str(error) if isinstance(error, Undelivered) else f"failed with {type(error).__name__}"
            if outage != self._outage:
                log.warning("%s: %s. Events wait, and it is tried again.", kind, outage)
        else:
            self.outbox.done(kind, event)
        self._outage = outage
        self._denied = denied
