"""The SQLite file in which counts and waiting events outlive a restart, a kill or a power cut.

A change that the disk refuses stays in memory, and is written as soon as there is room.
"""

import json
import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tck.base.addresses import shown
from tck.errors import TckError, first_line

log = logging.getLogger(__name__)

# Not a write-ahead log, with which a full disk would stop even the reading.
SCHEMA = """
pragma journal_mode = truncate;
pragma synchronous = full;
pragma secure_delete = on;
create table if not exists waiting (number integer primary key, sink text, event text, picture blob);
create table if not exists totals (camera text, line text, event text, primary key (camera, line));
create table if not exists taught (camera text primary key, classes text);
create table if not exists refused (number integer primary key, sink text, event text, cause text, again integer);
create index if not exists to_send_again on refused (again) where again;
"""

Row = tuple[Any, ...]


class State:
    """For one thread at a time. With no `file`, nothing outlives the process."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        self.fault: str | None = None  # why the last changes are not on disk
        self._lock = FileLock(f"{file}.lock", timeout=0, thread_local=False)
        self._database: sqlite3.Connection | None = None
        self._unsaved: dict[tuple[str, Row], Row | None] = {}  # by table and key; None takes the row out
        if file:
            self._open_first(file)

    def _open_first(self, file: Path) -> None:
        try:
            self._opened()
        except Timeout as error:
            raise TckError(f"{file}: another tck watch is using it. Stop that one, or give another --state.") from error
        except (OSError, sqlite3.OperationalError) as error:
            if file.is_file() and file.stat().st_size:  # to go on would count from zero
                raise TckError(f"{file}: cannot be opened ({first_line(error)}). Mend that, or move it.") from error
            self._fail(error)
        except sqlite3.DatabaseError as error:
            raise TckError(f"{file}: is damaged ({first_line(error)}). Move it away to count from zero.") from error

    def _opened(self) -> sqlite3.Connection:
        assert self.file
        if self._database is None:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            try:
                self._database = sqlite3.connect(self.file, check_same_thread=False)
                self._database.executescript(SCHEMA)
            except sqlite3.Error:
                self._let_go()
                raise
        return self._database

    def rows(self, query: str, *values: object) -> list[Row]:
        """As they were last saved."""
        return self._database.execute(query, values).fetchall() if self._database else []

    def put(self, table: str, key: Row, *rest: object) -> None:
        if self.file:
            self._unsaved[table, key] = (*key, *rest)

    def remove(self, table: str, number: int) -> None:
        """Of a table whose rows are each put only once, so one that is unsaved is not on disk."""
        if self.file and self._unsaved.pop((table, (number,)), None) is None:
            self._unsaved[table, (number,)] = None

    def save(self) -> None:
        """All the changes so far, or none of them."""
        if not self._unsaved and not self.fault:
            return
        try:
            with self._opened() as database:
                for (table, key), row in self._unsaved.items():
                    if row is None:
                        database.execute(f"delete from {table} where number = ?", key)
                    else:
                        database.execute(f"replace into {table} values ({', '.join('?' * len(row))})", row)
        except (OSError, sqlite3.Error) as error:
            self._fail(error)
        else:
            if self.fault:
                log.info("Counts and waiting events are saved again.")
            self._unsaved.clear()
            self.fault = None

    def _fail(self, error: Exception) -> None:
        if not self.fault:
            log.warning(
                "%s: cannot be written (%s). Until it can, a restart loses events.", self.file, first_line(error)
            )
        self.fault = f"Counts and waiting events cannot be saved ({first_line(error)})"

    def close(self) -> None:
        self.save()
        self._let_go()

    def _let_go(self) -> None:
        if self._database:
            self._database.close()
        self._database = None
        self._lock.release(force=True)


def refused_in(file: Path, resend: bool) -> list[dict[str, Any]]:
    """The events that are set aside. To `resend` marks them for the `tck watch` that has the file, or next has it."""
    if not file.is_file():
        raise TckError(f"{shown(file)}: no such file. tck watch shows the path of its state when it starts.")
    try:
        with closing(sqlite3.connect(file)) as database, database:
            rows = database.execute("select sink, cause, event from refused order by number").fetchall()
            if resend:
                database.execute("update refused set again = 1")
    except sqlite3.Error as error:
        raise TckError(f"{file}: cannot be used as a state of tck watch ({first_line(error)}).") from error
    return [{"sink": sink, "cause": cause, "event": json.loads(text)} for sink, cause, text in rows]
