"""Receiving a file: streamed to disk, tried, and only then put in its place."""

import hashlib
import uuid
from collections.abc import AsyncIterator
from itertools import islice
from pathlib import Path, PureWindowsPath

from starlette.concurrency import run_in_threadpool

from tck.base.files import cannot_write, delete
from tck.errors import TckError, WriteError
from tck.media.images import read_image
from tck.media.paths import has_media_suffix, is_video
from tck.media.video import Reader
from tck.studio.workspace import EMPTY, FOOTAGE, Workspace, safe

MOST_BYTES = 4_000_000_000  # of a file
MOST_PICTURE_BYTES = 100_000_000  # of a picture to answer for, which is held in memory


class TooLarge(TckError):
    def __init__(self, name: str, limit: int) -> None:
        super().__init__(f"{name}: is larger than {limit // 10**6:,} MB. Shorten it or scale it down.")


async def limited(chunks: AsyncIterator[bytes], stated: str | None, name: str, limit: int) -> AsyncIterator[bytes]:
    """`stated` is the length that the request gives, if any, so that a refusal need not wait."""
    if stated and int(stated) > limit:
        raise TooLarge(name, limit)
    total = 0
    async for chunk in chunks:
        if (total := total + len(chunk)) > limit:
            raise TooLarge(name, limit)
        yield chunk


async def receive(workspace: Workspace, folder: Path, given: str, chunks: AsyncIterator[bytes]) -> Path:
    """The file keeps its name, with a mark of its content, so that two files never replace each other."""
    name = Path(PureWindowsPath(given).name)
    if not has_media_suffix(name):
        raise TckError(f"{name}: is not a kind of picture or video that tck reads.")
    arriving = workspace.notes / "arriving" / f"{uuid.uuid4().hex}{name.suffix}"
    content = hashlib.sha256()
    try:
        arriving.parent.mkdir(exist_ok=True)
        with arriving.open("wb") as file:
            async for chunk in chunks:
                file.write(chunk)
                content.update(chunk)
        await run_in_threadpool(_try, arriving, str(name), folder.name if folder.parent == workspace.root else "")
        folder.mkdir(parents=True, exist_ok=True)
        return arriving.replace(folder / f"{safe(name.stem[:40] or 'file')}-{content.hexdigest()[:8]}{name.suffix}")
    except OSError as error:
        raise cannot_write(name, error) from error
    finally:
        delete(arriving)


def _try(file: Path, name: str, shelf: str) -> None:
    try:
        if not is_video(file):
            read_image(file)
            if shelf == FOOTAGE:
                raise TckError(f"{file}: is a photo, and footage is video. Drop it on the thing that it shows.")
        elif len(list(islice(Reader(file), 2))) < 2 and shelf != EMPTY:
            raise TckError(f"{file}: has only one frame. Film for longer.")
    except WriteError:
        raise
    except TckError as error:
        raise TckError(str(error).replace(str(file), name)) from error
