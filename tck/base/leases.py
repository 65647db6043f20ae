"""A way for a long run to say what it needs of a folder that other commands tidy. A killed run's lease lapses."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tck.base.files import delete


@contextmanager
def lease(folder: Path, needs: str = "") -> Iterator[None]:
    file = folder / f".{uuid.uuid4().hex[:12]}.lease"
    try:
        with FileLock(_lock_of(file)):
            file.write_text(needs, encoding="utf-8")
            yield
    finally:
        delete(file)
        delete(_lock_of(file))


def leases_in(folder: Path) -> list[str]:
    """What each run that is still alive needs."""
    needs = []
    for file in list(folder.glob(".*.lease")):
        try:
            with FileLock(_lock_of(file), timeout=0):
                delete(file)
            delete(_lock_of(file))
        except Timeout:
            with suppress(FileNotFoundError):  # it has just ended
                needs.append(file.read_text(encoding="utf-8"))
    return needs


def _lock_of(file: Path) -> Path:
    return file.with_suffix(".lease-lock")
