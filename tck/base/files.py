"""Writing files so that a kill or a full disk never leaves half of one."""

import os
import re
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tck.errors import WriteError, first_line

PathLike = str | os.PathLike[str]

DRAFT = re.compile(r"(\.[0-9a-f]{12}\.draft)(\.[^.]*|-lock)?")
# Windows refuses to rename a file that is open elsewhere. The studio's page or a virus scanner lets go in moments.
PATIENCE_SECONDS = 5.0
RETRY_SECONDS = 0.02


@contextmanager
def drafting(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yields a hidden path in `folder`. What is left there is deleted: at the end, or by another run after a kill."""
    from filelock import FileLock

    name = f".{uuid.uuid4().hex[:12]}.draft"
    draft = folder / f"{name}{suffix}"
    lock = folder / f"{name}-lock"
    try:
        with FileLock(lock):  # which tells other runs that this one is alive
            yield draft
    finally:
        delete(draft)
        delete(lock)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path beside `target` to write a file or folder at, and renames it into place on success."""
    target = target.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with drafting(target.parent, target.suffix) as draft:
            yield draft
            if draft.is_dir() and target.is_dir():
                _swap_folders(draft, target)
            else:
                move(draft, target)
    except OSError as error:
        raise cannot_write(target, error) from error


def move(source: Path, target: Path) -> None:
    """Renames `source` over `target`, waiting a little if another program has either open."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(RETRY_SECONDS)


def delete(path: Path) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def clear_stale_drafts(folder: Path) -> None:
    """Deletes what killed runs left: a draft whose lock nobody holds."""
    from filelock import FileLock

    for path in list(folder.glob(".*.draft*")):
        if match := DRAFT.fullmatch(path.name):
            with suppress(OSError):  # a lock that is held times out, which is one
                with FileLock(lock := folder / f"{match[1]}-lock", timeout=0):
                    delete(path)
                delete(lock)


def _swap_folders(draft: Path, target: Path) -> None:
    old = draft.with_name(draft.name + ".replaced.old")
    move(target, old)
    try:
        move(draft, target)
    except BaseException:
        move(old, target)
        raise
    shutil.rmtree(old, ignore_errors=True)


def cannot_write(path: Path, error: Exception) -> WriteError:
    if isinstance(error, PermissionError):
        advice = "Close any program that has it open, or choose a place that you may write to."
    else:
        advice = "Free some space or choose another place."
    return WriteError(f"{path}: cannot write ({first_line(error)}). {advice}")


def check_writable(target: Path) -> None:
    """Fails now, not after the long work, if nothing can be written beside `target`. Also tidies there."""
    try:
        folder = target.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        with drafting(folder) as probe:
            probe.touch()
        clear_stale_drafts(folder)
    except OSError as error:
        raise cannot_write(target, error) from error


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
