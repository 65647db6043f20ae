"""A way for a long run to say what it needs of a folder that other commands tidy. A killed run's lease lapses."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tck.base.files import clear_stale_drafts, drafting


@contextmanager
def lease(folder: Path, needs: str = "") -> Iterator[None]:
    with drafting(folder, ".lease") as file:
        file.write_text(needs, encoding="utf-8")
        yield


def leases_in(folder: Path) -> list[str]:
    """What each run that is still alive needs."""
    clear_stale_drafts(folder)
    needs = []
    for file in folder.glob(".*.draft.lease"):
        with suppress(FileNotFoundError):  # it has just ended
            needs.append(file.read_text(encoding="utf-8"))
    return needs
