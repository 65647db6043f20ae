"""A Sink delivers one event; a Courier brings it each event in turn, until it has."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from tck.live.events import Event
from tck.live.outbox import Outbox
from tck.media.feed import STOP_CHECK

log = logging.getLogger(__name__)

# Seconds between attempts, doubling from the first to the longest.
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 3.0


class Undelivered(Exception):
    """The sink is down, and the event should be tried again. The text says why, and holds no password."""


class Refused(Exception):
    """The sink is up, but will never take this event. To try it again would hold up all the others for ever."""


class Sink(ABC):
    kind: ClassVar[str]  # names its queue, so that events wait on even if its address is changed

    @abstractmethod
    def deliver(self, event: Event) -> None:
        """Returns once the other side has it."""

    def open(self) -> None:  # noqa: B027 (not every sink has a connection)
        """Starts to connect, without waiting."""

    def describe(self, classes: Sequence[str], finds: bool) -> None:  # noqa: B027
        """Is told of the model, at the start and when it changes."""

    def close(self) -> None:  # noqa: B027
        """Hangs up."""


class Courier:
    def __init__(self, sink: Sink, outbox: Outbox) -> None:
        self.sink = sink
        self.outbox = outbox
        self.fault: str | None = None  # why the last attempt failed
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def waiting(self) -> int:
        return self.outbox.waiting(self.sink.kind)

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
            if not (event := self.outbox.oldest(self.sink.kind, STOP_CHECK)):
                continue
            try:
                self.sink.deliver(event)
            except Refused as error:
                log.warning("%s: %s, so it is dropped.", self.sink.kind, error)
                self.fault = None
                pause = 0.0
                self.outbox.drop(self.sink.kind, event)
            except Exception as error:  # the text of any but our own may quote the address
                fault = str(error) if isinstance(error, Undelivered) else f"failed with {type(error).__name__}"
                if fault != self.fault:
                    log.warning("%s: %s. Events wait, and it is tried again.", self.sink.kind, fault)
                self.fault = fault
                pause = min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)
            else:
                if self.fault:
                    log.info("%s: is delivering again.", self.sink.kind)
                self.fault = None
                pause = 0.0
                self.outbox.done(self.sink.kind, event)
