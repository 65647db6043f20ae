"""Receiving bytes from the page: streamed to disk, and never more than a limit."""

import re
from collections.abc import AsyncGenerator
from pathlib import Path

from starlette.requests import Request

from tck.base.files import cannot_write, delete
from tck.errors import TckError
from tck.studio.workspace import Workspace

MOST_BYTES = 4_000_000_000  # of a file
MOST_PICTURE_BYTES = 100_000_000  # of a picture to answer for
ARRIVING = "arriving"  # among the notes; it is emptied at each start


class TooLarge(TckError):
    def __init__(self, name: str, limit: int) -> None:
        super().__init__(f"{name}: is larger than {limit // 10**6:,} MB. Shorten it or scale it down.")


async def limited(request: Request, name: str, limit: int) -> AsyncGenerator[bytes, None]:
    """The request's body. If it states its length, a refusal need not wait."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(name, limit)
    total = 0
    async for chunk in request.stream():
        total += len(chunk)
        if total > limit:
            raise TooLarge(name, limit)
        yield chunk


def batch_folder(workspace: Workspace, batch: str) -> Path:
    """A batch is all that was dropped at once, in the folders that it had. The page makes up its name."""
    if not re.fullmatch(r"[0-9a-f-]{1,40}", batch):
        raise TckError("That is no batch of files. Reload the page.")
    return workspace.inside(workspace.notes / ARRIVING / batch)


def place_in(workspace: Workspace, batch: str, path: str) -> Path:
    folder = batch_folder(workspace, batch)
    if "\0" in path or not (folder / path).resolve().parent.is_relative_to(folder):
        raise TckError(f"{path}: lies outside what was dropped. Rename it.")
    return folder / path


async def receive(workspace: Workspace, request: Request) -> None:
    name = request.query_params.get("path", "")
    target = place_in(workspace, request.query_params.get("batch", ""), name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            async for chunk in limited(request, name, MOST_BYTES):
                file.write(chunk)
    except BaseException as error:
        delete(target)
        if isinstance(error, OSError):
            raise cannot_write(Path(name), error) from error
        raise


def forget(workspace: Workspace, batch: str) -> None:
    delete(batch_folder(workspace, batch))
