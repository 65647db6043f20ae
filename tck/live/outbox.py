"""Events that wait for their sinks, those that a sink refused, and the lines' totals.

The queues are in memory, and every change is also put in the `State`. So a full disk stops nothing.
"""

import json
import logging
import threading
from collections import Counter, deque
from collections.abc import Container, Iterable, Mapping
from typing import Any

from tck.live.events import Event
from tck.live.renaming import Taught
from tck.live.state import State

log = logging.getLogger(__name__)

MOST_PICTURES = 100  # that wait for one sink; later events wait without theirs

Numbered = tuple[int, Event]


class Queue:
    """One sink's events, kept by topic, so that a topic which a broker denies holds up no other."""

    def __init__(self) -> None:
        self.pictures = 0
        self.refused = deque[int]()  # the numbers of those that are set aside
        self._by_topic: dict[str, deque[Numbered]] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def append(self, number: int, event: Event) -> None:
        self._by_topic.setdefault(event.topic, deque()).append((number, event))
        self.pictures += event.picture is not None
        self._length += 1

    def oldest(self, held_up: Container[str] = ()) -> Event | None:
        firsts = {each[0][0]: each[0][1] for topic, each in self._by_topic.items() if each and topic not in held_up}
        return firsts[min(firsts)] if firsts else None

    def take_out(self, event: Event) -> int | None:
        """Gives its number, or None if it was dropped meanwhile."""
        waiting = self._by_topic[event.topic]
        if not waiting or waiting[0][1] is not event:
            return None
        self.pictures -= event.picture is not None
        self._length -= 1
        return waiting.popleft()[0]


class Outbox:
    def __init__(self, state: State, sinks: Iterable[str], limit: int) -> None:
        self.state = state
        self.dropped = Counter[str]()
        self._limit = limit
        self._changed = threading.Condition()
        self._queues = {sink: Queue() for sink in sinks}
        numbers = state.rows("select max(number) from waiting union select max(number) from refused")
        self._last_number = max((number or 0 for (number,) in numbers), default=0)
        for sink, queue in self._queues.items():
            for number, _, text, picture in state.rows("select * from waiting where sink = ? order by number", sink):
                queue.append(number, Event(text, picture))
            queue.refused.extend(row[0] for row in state.rows("select number from refused where sink = ?", sink))

    def totals(self, camera: str) -> dict[str, dict[str, Any]]:
        """The last `crossed` event that was remembered for each of its lines."""
        with self._changed:
            rows = self.state.rows("select line, event from totals where camera = ?", camera)
        return {line: json.loads(text) for line, text in rows}

    def taught(self, camera: str) -> Taught:
        """Of the model whose names those totals go by."""
        with self._changed:
            rows = self.state.rows("select classes from taught where camera = ?", camera)
        return json.loads(rows[0][0]) if rows else {}

    def remember(self, camera: str, totals: Mapping[str, Any], taught: Taught) -> None:
        with self._changed:
            for line, record in totals.items():
                self.state.put("totals", (camera, line), json.dumps(record))
            self.state.put("taught", (camera,), json.dumps(taught))
            self.state.save()

    def add(self, event: Event, remember_totals: bool) -> None:
        """It is on disk when this returns, if the disk has room."""
        record = event.record
        with self._changed:
            if remember_totals and record["type"] == "crossed":
                self.state.put("totals", (record["camera"], record["line"]), event.text)
            for sink in self._queues:
                self._enqueue(sink, event)
            self.state.save()

    def _enqueue(self, sink: str, event: Event) -> None:
        queue = self._queues[sink]
        while len(queue) >= self._limit and (oldest := queue.oldest()):
            log.warning("%s: %d events are waiting, so the oldest are being dropped.", sink, self._limit)
            self.dropped[sink] += 1
            self.done(sink, oldest)
        picture = event.picture if queue.pictures < MOST_PICTURES else None
        self._last_number += 1
        queue.append(self._last_number, Event(event.text, picture))
        self.state.put("waiting", (self._last_number,), sink, event.text, picture)
        self._changed.notify_all()

    def oldest(self, sink: str, seconds: float, held_up: Container[str] = ()) -> Event | None:
        """Waits so long for there to be one of a topic that is not `held_up`. It stays until it is `done`."""
        with self._changed:
            return self._changed.wait_for(lambda: self._queues[sink].oldest(held_up), seconds)

    def done(self, sink: str, event: Event) -> None:
        """It is saved with the next change, or by `tend`: to lose this only sends the event twice."""
        with self._changed:
            if number := self._queues[sink].take_out(event):
                self.state.remove("waiting", number)

    def set_aside(self, sink: str, event: Event, cause: str) -> None:
        queue = self._queues[sink]
        with self._changed:
            if number := queue.take_out(event):
                self.state.remove("waiting", number)
                self.state.put("refused", (number,), sink, event.text, cause, 0)
                queue.refused.append(number)
            while len(queue.refused) > self._limit:
                self.dropped[sink] += 1
                self.state.remove("refused", queue.refused.popleft())

    def tend(self) -> None:
        """Call it now and then. It saves what is unsaved, and queues what `tck refused --resend` has marked."""
        with self._changed:
            self.state.save()
            for sink, queue in self._queues.items() if not self.state.fault else ():
                marked = dict[int, str](
                    self.state.rows("select number, event from refused where again and sink = ?", sink)
                )
                for number, text in sorted(marked.items()):
                    self.state.remove("refused", number)
                    self._enqueue(sink, Event(text))
                if marked:
                    queue.refused = deque(number for number in queue.refused if number not in marked)

    def waiting(self, sink: str) -> int:
        return len(self._queues[sink])

    def refused(self, sink: str) -> int:
        return len(self._queues[sink].refused)
