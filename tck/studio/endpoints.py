"""From a plain function to a route: its arguments, where it runs, and how it refuses."""

import asyncio
import errno
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from tck.errors import TckError, WriteError, first_line
from tck.studio.intake import uploads

IN_MEMORY = 1_000_000  # bytes of a body; the rest waits for its turn on disk
MOST_JSON = 10_000_000  # bytes
REFUSED = (TckError, OSError, ValueError, ClientDisconnect, MultiPartException)
Endpoint = Callable[[Request], Awaitable[Response]]


def endpoint(
    function: Callable,
    *leading: object,
    lane: Executor | None = None,
    within: Callable[[], AbstractContextManager] = nullcontext,
) -> Endpoint:
    """Its arguments come from the query and from a JSON body; or if it takes `content`, that is the body as a file.

    Work that needs much memory is given a `lane`, in which it waits its turn. What `within` gives is a list that it
    may fill with remarks, which join any that the function has `moved`.
    """
    takes_content = "content" in function.__annotations__
    checked = validate_call(config={"arbitrary_types_allowed": True})(function)

    def run(arguments: dict[str, Any]) -> Response:
        with within() as remarks:
            result = checked(*leading, **arguments)
        if remarks:
            result = dict(result or {})
            result["moved"] = " ".join(filter(None, [result.get("moved"), *remarks]))
        return result if isinstance(result, Response) else _json({} if result is None else result)

    async def answer(request: Request) -> Response:
        async with AsyncExitStack() as stack:
            given = {"content": await _content(request, stack)} if takes_content else await _arguments(request)
            work = partial(run, {**request.query_params, **given})
            return await (asyncio.wrap_future(lane.submit(work)) if lane else run_in_threadpool(work))

    return answer


async def _arguments(request: Request) -> dict[str, Any]:
    body = b"".join([chunk async for chunk in uploads.limited(request, "The request", MOST_JSON)])
    arguments = json.loads(body or "{}")
    if not isinstance(arguments, dict):
        raise TckError("The request is not a JSON object.")
    return arguments


async def _content(request: Request, stack: AsyncExitStack) -> object:
    """The whole body, or the one file of a form."""
    chunks = uploads.limited(request, "The picture", uploads.MOST_PICTURE_BYTES)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        form = await MultiPartParser(request.headers, chunks, max_files=1).parse()
        stack.push_async_callback(form.close)
        for value in form.values():
            if isinstance(value, UploadFile):
                return value.file
        raise TckError("The form has no file. Send one, as curl -F image=@photo.jpg does.")
    file = UploadFile(stack.enter_context(SpooledTemporaryFile(IN_MEMORY)))  # type: ignore[arg-type]  # noqa: SIM115
    async for chunk in chunks:
        await file.write(chunk)
    await file.seek(0)
    return file.file


def _json(value: object, status: int = 200) -> Response:
    """In ASCII, which even a file's name that is not Unicode can be written in."""
    return Response(json.dumps(value, allow_nan=False), status, media_type=JSONResponse.media_type)


def refusal(error: Exception, reword: Callable[[object], str]) -> Response:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return _json({"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}, 400)
    if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EFBIG):
        return _json({"error": reword(f"{error.filename or 'A file'}: {first_line(error)}.")}, 400)
    if isinstance(error, OSError):
        return _json({"error": f"The disk refused ({first_line(error)}). Free some space, and try again."}, 507)
    status = 413 if isinstance(error, uploads.TooLarge) else 507 if isinstance(error, WriteError) else 400
    return _json({"error": reword(error)}, status)
