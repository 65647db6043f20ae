"""Sources that do not wait for their reader. A thread takes every frame, and the reader gets the newest."""

import atexit
import dataclasses
import math
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing

from tck.base.addresses import Address
from tck.base.progress import Progress
from tck.errors import TckError
from tck.media.source import Outage, Source
from tck.media.video import Clock, Frame

# Seconds between attempts to connect. The pause doubles, but stays short so that a camera is soon missed no more.
FIRST_PAUSE = 0.125
LONGEST_PAUSE = 1.0
STOP_CHECK = 0.2  # seconds between looks at whether the reader should stop
FAREWELL = 1.0  # seconds that the thread gets to hang up
LONGEST_SILENCE = 20.0  # seconds for which even the slowest camera is waited for
LAST_FAREWELL = LONGEST_SILENCE + 2  # that the thread gets when Python exits
LOGIN_PAUSE = 60.0  # seconds after a refused password; cameras lock out whoever tries a few times in a row
REPEAT_SECONDS = 1.0  # after which a silent camera's last picture is given again
LARGEST_DRIFT = 2.0  # seconds by which a frame's stamp may disagree with its arrival before it is not believed


class RefusedLogin(TckError):
    def __init__(self, detail: str, address: Address) -> None:
        if address.login():
            super().__init__(f"refuses the user or the password ({detail}). Correct them in its address.")
        else:
            super().__init__(
                f"wants a user and a password ({detail}). Put USER:PASSWORD@ before the host in its address."
            )


class Inbox:
    """Holds the newest frame, after any outages that the reader has not heard of."""

    def __init__(self) -> None:
        self._items: deque[Frame | Outage | Exception] = deque(maxlen=8)
        self._filled = threading.Condition()

    def put(self, item: Frame | Outage | Exception) -> None:
        with self._filled:
            if isinstance(item, Frame):
                for unread in [each for each in self._items if isinstance(each, Frame)]:
                    item.after_gap |= unread.after_gap
                    self._items.remove(unread)
            self._items.append(item)
            self._filled.notify()

    def take(self, seconds: float) -> Frame | Outage | None:
        with self._filled:
            if not self._filled.wait_for(lambda: self._items, seconds):
                return None
            item = self._items.popleft()
        if isinstance(item, Exception):
            raise item
        return item


class Feed(Source):
    """A camera, local or on the network. When it fails it is opened again, for ever."""

    path = None
    endless = True
    lookahead = 0.0

    @abstractmethod
    def connection(self) -> Generator[Frame, None, None]:
        """Frames timed by any clock, until a `TckError` says why they stopped. It does not name the source.

        If they end with none, nothing is wrong, and the camera is opened again at once.
        """

    def _arrivals(self, rate: float, progress: Progress, stop: threading.Event) -> Iterator[Frame | Outage]:
        inbox = Inbox()
        finished = threading.Event()
        receiver = threading.Thread(target=self._receive, args=(inbox, finished), daemon=True)
        receiver.start()
        clock = Clock(rate)

        def hang_up(seconds: float) -> None:
            finished.set()
            receiver.join(seconds)

        # PyAV calls into Python while it waits for a camera, which crashes an interpreter that has shut down.
        atexit.register(hang_up, LAST_FAREWELL)
        try:
            for arrival in _with_repeats(inbox, stop):
                if isinstance(arrival, Outage) or clock.takes(arrival.time) or arrival.after_gap:
                    yield arrival
        finally:
            hang_up(FAREWELL)
            if not receiver.is_alive():
                atexit.unregister(hang_up)

    def _receive(self, inbox: Inbox, finished: threading.Event) -> None:
        timing = Timing()
        pause = 0.0
        cause = None  # of the outage that the reader has been told of
        while not finished.wait(pause):
            try:
                with closing(self.connection()) as frames:
                    for frame in frames:
                        if finished.is_set():
                            return
                        inbox.put(timing.placed(frame, reconnected=cause is not None))
                        pause = 0.0
                        cause = None
            except TckError as error:
                is_refusal = isinstance(error, RefusedLogin)
                if cause is None or (is_refusal and cause != str(error)):
                    cause = str(error)
                    inbox.put(Outage(cause))
                pause = LOGIN_PAUSE if is_refusal else min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)
            except Exception as error:  # a fault of ours, which the reader must not wait out
                inbox.put(error)
                return


def _with_repeats(inbox: Inbox, stop: threading.Event) -> Iterator[Frame | Outage]:
    """A picture stands until the next, so that what a slow camera shows can be seen to last."""
    last: Frame | None = None
    taken = time.monotonic()
    while not stop.is_set():
        arrival = inbox.take(STOP_CHECK)
        waited = time.monotonic() - taken
        if arrival is None and last and waited >= REPEAT_SECONDS:
            arrival = dataclasses.replace(
                last, time=last.time + waited, after_gap=False, is_repeat=True, arrived=time.time()
            )
        if arrival is None:
            continue
        if isinstance(arrival, Frame) and last:
            arrival.time = max(arrival.time, last.time)
        last = arrival if isinstance(arrival, Frame) else None
        taken = time.monotonic()
        yield arrival


class Timing:
    """Puts the frames of every connection on one clock, which starts at 0 and never goes back.

    A camera's own stamps are steadier than the arrivals, so they are used for as long as the two roughly agree.
    """

    def __init__(self) -> None:
        self._time = 0.0
        self._stamp = math.nan
        self._arrival = math.nan
        self._shape: tuple[int, int] | None = None

    def placed(self, frame: Frame, reconnected: bool) -> Frame:
        now = time.monotonic()
        if self._shape is not None:
            waited = now - self._arrival
            step = frame.time - self._stamp
            believed = not reconnected and step > 0 and abs(step - waited) < LARGEST_DRIFT
            self._time += step if believed else waited
            frame.after_gap = reconnected or frame.shape != self._shape
        self._stamp = frame.time
        self._arrival = now
        self._shape = frame.shape
        frame.time = self._time
        return frame
