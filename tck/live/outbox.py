"""Events that wait for their sinks, and the lines' totals.

The queues are in memory, and every change is also written to SQLite. So a restart loses nothing, and a full disk
stops nothing.
"""

import json
import logging
import sqlite3
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tck.errors import TckError, first_line
from tck.live.events import Event

log = logging.getLogger(__name__)

MOST_PICTURES = 100  # that wait for one sink; later events wait without theirs
SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists waiting (number integer primary key, sink text, event text, picture blob);
create table if not exists totals (camera text, line text, event text, primary key (camera, line));
"""

Statement = tuple[str, tuple[Any, ...]]


class Outbox:
    def __init__(self, database: sqlite3.Connection, sinks: Iterable[str], limit: int) -> None:
        self._database = database
        self._limit = limit
        self._changed = threading.Condition()
        self._queues = {sink: deque[tuple[int, Event]]() for sink in sinks}
        self._pictures = Counter[str]()
        self._last_number = 0
        self.dropped = Counter[str]()
        self.fault: str | None = None  # why it is not on disk
        for number, sink, text, picture in database.execute("select * from waiting order by number"):
            self._last_number = number
            if sink in self._queues:
                self._queues[sink].append((number, Event(text, picture)))
                self._pictures[sink] += picture is not None

    def totals(self, camera: str) -> dict[str, dict[str, Any]]:
        """The last `crossed` event that was remembered for each of its lines."""
        with self._changed:
            rows = self._database.execute("select line, event from totals where camera = ?", (camera,))
            return {line: json.loads(text) for line, text in rows}

    def add(self, event: Event, remember_totals: bool) -> None:
        record = event.record
        statements: list[Statement] = []
        if remember_totals and record["type"] == "crossed":
            statements.append(("replace into totals values (?, ?, ?)", (record["camera"], record["line"], event.text)))
        with self._changed:
            for sink, queue in self._queues.items():
                while len(queue) >= self._limit:
                    log.warning("%s: %d events are waiting, so the oldest are being dropped.", sink, self._limit)
                    self.dropped[sink] += 1
                    statements.append(self._pop(sink))
                picture = event.picture if self._pictures[sink] < MOST_PICTURES else None
                self._pictures[sink] += picture is not None
                self._last_number += 1
                queue.append((self._last_number, Event(event.text, picture)))
                row = (self._last_number, sink, event.text, picture)
                statements.append(("insert into waiting values (?, ?, ?, ?)", row))
            self._write(statements)
            self._changed.notify_all()

    def oldest(self, sink: str, seconds: float) -> Event | None:
        """Waits so long for there to be one. It stays until it is `done`."""
        with self._changed:
            self._changed.wait_for(lambda: self._queues[sink], seconds)
            return self._queues[sink][0][1] if self._queues[sink] else None

    def done(self, sink: str, event: Event) -> None:
        with self._changed:
            if self._queues[sink] and self._queues[sink][0][1] is event:  # or it was dropped meanwhile
                self._write([self._pop(sink)])

    def drop(self, sink: str, event: Event) -> None:
        with self._changed:
            self.dropped[sink] += 1
            self.done(sink, event)

    def waiting(self, sink: str) -> int:
        return len(self._queues[sink])

    def _pop(self, sink: str) -> Statement:
        number, event = self._queues[sink].popleft()
        self._pictures[sink] -= event.picture is not None
        return "delete from waiting where number = ?", (number,)

    def _write(self, statements: Iterable[Statement]) -> None:
        try:
            with self._database:
                for statement in statements:
                    self._database.execute(*statement)
        except sqlite3.Error as error:
            self.fault = f"Counts and waiting events could not be saved ({first_line(error)})"
            log.warning("%s, so a restart may lose them.", self.fault)


@contextmanager
def opened_outbox(file: Path | None, sinks: Iterable[str], limit: int) -> Iterator[Outbox]:
    """With no `file`, or one that cannot be written, nothing outlives the process."""
    with ExitStack() as stack:

        def open_at(place: Path | str) -> Outbox:
            database = stack.enter_context(closing(sqlite3.connect(place, check_same_thread=False)))
            database.executescript(SCHEMA)
            return Outbox(database, sinks, limit)

        outbox = None
        fault = None
        try:
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(f"{file}.lock", timeout=0, thread_local=False))
                outbox = open_at(file)
        except Timeout as error:
            raise TckError(f"{file}: another tck watch is using it. Stop that one, or give another --state.") from error
        except (OSError, sqlite3.OperationalError) as error:
            fault = f"{file} cannot be opened ({first_line(error)}), so counts began at zero and are not saved"
            log.warning("%s.", fault)
        except sqlite3.DatabaseError as error:
            raise TckError(f"{file}: is damaged ({first_line(error)}). Move it away to count from zero.") from error
        outbox = outbox or open_at(":memory:")
        outbox.fault = fault
        yield outbox
