"""The routes. /api/predict and /api/find are public; the rest serve the studio's own pages and may change."""

import errno
import mimetypes
from collections.abc import Callable
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tck.api.find import as_objects
from tck.api.predict import record_for
from tck.errors import TckError, WriteError, first_line
from tck.media.given import as_rgb
from tck.studio import actions, exports, screens, uploads
from tck.studio.guard import Guard
from tck.studio.job import CUTS, Jobs
from tck.studio.workspace import Workspace

REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'none'"  # it has a policy of its own, and needs nothing of ours


class Studio:
    """A method a route. Its arguments come from the query, but for `content`, which is the request's body."""

    def __init__(self, folder: Path) -> None:
        self.workspace = Workspace(folder)
        self.jobs = Jobs(self.workspace, folder)

    def predict(self, content: bytes, top: int | None = None, threshold: float | None = None) -> Any:
        recogniser = self.workspace.recogniser().at_threshold(threshold)
        return record_for(recogniser, as_rgb(content), top and max(top, 1))

    def find(self, content: bytes, threshold: float | None = None) -> Any:
        recogniser = self.workspace.recogniser()
        return {"path": None, "objects": as_objects(recogniser.at_threshold(threshold).find(content))}

    def state(self) -> Any:
        return {**screens.overview(self.workspace), "job": self.jobs.state()}

    def job(self) -> Any:
        """Cheap enough to ask for every second. When `changed` differs, so may the state."""
        notes = (self.workspace.notes / name for name in (actions.JOURNAL, "touched", "taken.json"))
        return {
            **self.jobs.state(),
            "changed": f"{self.workspace.revision} {[n.stat().st_mtime_ns for n in notes if n.exists()]}",
        }

    def tracks(self, name: str | None = None, start: int = 0) -> Any:
        return screens.tracks(self.workspace, name, start)

    def prepare_to_label(self) -> None:
        """These take a second or two to load, which a person spends looking at the first question."""
        with self.workspace.lock:  # or a label would import them at the same time
            for module in ("scipy.sparse.linalg", "sklearn.cluster"):
                import_module(module)

    def picture(self, file: str = "", track: int = 0, key: int = 0, cut: int = -1, strip: bool = False) -> Response:
        if cut >= 0:
            return Response((self.workspace.notes / CUTS / f"{cut}.jpg").read_bytes(), media_type="image/jpeg")
        if file:
            content = screens.file_picture(self.workspace, file)
        else:
            content = screens.held_picture(
                self.workspace, "key" if key else "track", key or track, screens.STRIP if strip else 1
            )
        return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=600"})

    def cuts(self) -> Any:
        listed = enumerate(self.workspace.note(f"{CUTS}.json", []))
        return [{**cut, "cut": number} for number, cut in listed if (self.workspace.root / cut["file"]).exists()]

    def download(self, kind: str) -> Response:
        if not (file := exports.exported_file(self.workspace, kind)).is_file():
            raise TckError("That has not been exported yet.")
        if kind == "report":
            return FileResponse(file, headers={"Content-Security-Policy": REPORT_POLICY})
        return FileResponse(file, filename=f"model{file.suffix}")

    def correct(self, content: bytes, name: str, box: str | None = None) -> None:
        edges = box and [*map(float, box.split(","))]
        if edges and not (
            len(edges) == 4 and all(0 <= edge < 2**14 for edge in edges) and edges[0] < edges[2] and edges[1] < edges[3]
        ):
            raise TckError("That is not a box.")
        actions.correct(self.workspace, content, name, edges or None)

    async def upload(self, request: Request) -> Response:
        query = request.query_params
        name = query.get("file", "")
        folder = self.workspace.folder_of(query.get("shelf", ""), query.get("name"))
        chunks = uploads.limited(request.stream(), request.headers.get("content-length"), name, uploads.MOST_BYTES)
        file = await uploads.receive(self.workspace, folder, name, chunks)
        (self.workspace.notes / "touched").touch()
        return JSONResponse({"file": self.workspace.relative(file)})

    def unless_training(self) -> None:
        if self.jobs.is_running():
            raise TckError("Training is reading these files. Wait for it, or cancel it.")


def _endpoint(function: Callable, *leading: object, before: Callable[[], None] | None = None) -> Callable:
    """Checks the query against the function's types, and runs it off the event loop."""
    checked = validate_call(config={"arbitrary_types_allowed": True})(function)

    def run(arguments: dict[str, Any]) -> Response:
        if before:
            before()
        result = checked(*leading, **arguments)
        return result if isinstance(result, Response) else JSONResponse({} if result is None else result)

    async def endpoint(request: Request) -> Response:
        arguments: dict[str, Any] = dict(request.query_params)
        if "content" in function.__annotations__:
            length = request.headers.get("content-length")
            chunks = uploads.limited(request.stream(), length, "The picture", uploads.MOST_PICTURE_BYTES)
            arguments["content"] = b"".join([chunk async for chunk in chunks])
        return await run_in_threadpool(run, arguments)

    return endpoint


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}, 400)
    if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EFBIG):
        return JSONResponse({"error": f"{error.filename or 'A file'}: {first_line(error)}."}, 400)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"The disk refused ({first_line(error)}). Free some space, and try again."}, 507)
    status = 413 if isinstance(error, uploads.TooLarge) else 507 if isinstance(error, WriteError) else 400
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, status)


def application(studio: Studio, port: int) -> Starlette:
    workspace = studio.workspace
    reading = {
        **{
            name: _endpoint(getattr(studio, name))
            for name in ("state", "job", "tracks", "prepare_to_label", "picture", "cuts", "download")
        },
        **{
            each.__name__: _endpoint(each, workspace)
            for each in (screens.class_tiles, screens.questions, screens.trials, screens.review, exports.snippet)
        },
    }
    anytime = (actions.new_class, actions.set_threshold, actions.calibrate, exports.export)
    moving_files = (
        actions.rename,
        actions.remove,
        actions.remove_file,
        actions.remove_track,
        actions.label_track,
        actions.undo,
    )
    changing = {
        **{
            each.__name__: _endpoint(each)
            for each in (studio.predict, studio.find, studio.correct, studio.jobs.start, studio.jobs.cancel)
        },
        **{each.__name__: _endpoint(each, workspace) for each in anytime},
        **{each.__name__: _endpoint(each, workspace, before=studio.unless_training) for each in moving_files},
        "upload": studio.upload,
    }
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise, and modules then fail
    routes = [
        *(Route(f"/api/{name}", endpoint) for name, endpoint in reading.items()),
        *(Route(f"/api/{name}", endpoint, methods=["POST"]) for name, endpoint in changing.items()),
        Mount("/", StaticFiles(directory=str(files("tck.studio") / "page"), html=True)),
    ]
    refused = dict.fromkeys((TckError, OSError, ValueError, ClientDisconnect), _refusal)
    return Starlette(routes=routes, middleware=[Middleware(Guard, port=port)], exception_handlers=refused)
