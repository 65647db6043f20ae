"""The routes. /api/predict and /api/find are public; the rest serve the studio's own pages and may change."""

import mimetypes
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tck.errors import TckError
from tck.studio import exports, pictures, public
from tck.studio.actions import classes, labels, undoing
from tck.studio.actions.consequences import consequences
from tck.studio.cameras.previews import Previews
from tck.studio.cameras.settings import check_settings, watch_settings
from tck.studio.cameras.watching import Watching
from tck.studio.endpoints import REFUSED, endpoint, refusal
from tck.studio.guard import PUBLIC, Guard, Tokens
from tck.studio.intake import folders, uploads
from tck.studio.intake.broken import Broken
from tck.studio.intake.drops import take_drop
from tck.studio.job import Jobs
from tck.studio.screens import check, gather, improve, label, review, show, states, train
from tck.studio.screens.overview import overview
from tck.studio.trying import Trying
from tck.studio.wording import plain
from tck.studio.workspace import Values, Workspace


class Studio:
    def __init__(self, folder: Path) -> None:
        self.workspace = Workspace(folder)
        self.tokens = Tokens()
        self.jobs = Jobs(self.workspace)
        self.watching = Watching(self.workspace)
        self.previews = Previews(self.workspace, self.watching.addresses)
        self.broken = Broken(self.workspace)
        self._looking = threading.Lock()
        self._folders: list[int] | None = None  # their signature when they were last looked through
        self._seen: Mapping[str, int] = {}  # the files that the state then knew of

    def pulse(self) -> Values:
        """Cheap enough to ask for every second. Unless `revision` differs, so does nothing else."""
        self._notice_arrivals()
        self.watching.addresses.follow_desk()
        self.previews.follow_desk()
        self.broken.look()
        broken = self.broken.listed()
        revision = f"{self.workspace.revision} {hash(tuple(self._folders or ()))} {len(broken)}"
        return {"job": self.jobs.state(), "revision": revision, "broken": broken}

    def state(self) -> Values:
        return {**self.pulse(), **overview(self.workspace)}

    def _notice_arrivals(self) -> None:
        """A file may have been copied in, or a command may have gone to a state that has not seen it."""
        with self._looking, suppress(FileNotFoundError):  # files are still moving; the next look will do
            signature = folders.signature(self.workspace)
            if signature != self._folders or self.workspace.state().desk.seen != self._seen:
                folders.take_in(self.workspace)
            self._folders = signature
            self._seen = self.workspace.state().desk.seen

    def prepare_to_label(self) -> None:
        """These take a second or two to load, which a person spends looking at the first question."""
        with self.workspace.lock:  # or a label would import them at the same time
            for module in ("scipy.sparse.linalg", "sklearn.cluster"):
                import_module(module)

    async def upload(self, request: Request) -> Response:
        await uploads.receive(self.workspace, request)
        return JSONResponse({})

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.workspace.lock:
            self.workspace.furnish()
            yield

    @contextmanager
    def changing_labels(self) -> Iterator[None]:
        with self.changing():
            if self.jobs.is_learning():
                raise TckError("Training is reading these pictures. Wait for it, or cancel it.")
            yield

    @contextmanager
    def telling(self, within: Callable[[], AbstractContextManager], is_of_a_class: bool = False) -> Iterator[list[str]]:
        """Fills the list with what else the step has touched."""
        remarks: list[str] = []
        with within():
            before = self.workspace.state()
            yield remarks
            remarks += consequences(before, self.workspace.state(), is_of_a_class)


def _routes(studio: Studio) -> list[Route]:
    workspace = studio.workspace
    trying = Trying(workspace)
    watching = studio.watching
    # A large photo takes half a gigabyte to decode, so each of these decodes one at a time.
    answering = ThreadPoolExecutor(1)
    drawing = ThreadPoolExecutor(1)

    def routes(method: str, *functions: Callable, **options: Any) -> list[Route]:
        """Each is named for its function. One that is no method takes the workspace first."""
        return [
            Route(
                f"/api/{each.__name__}",
                endpoint(each, *([] if hasattr(each, "__self__") else [workspace]), **options),
                methods=[method],
            )
            for each in functions
        ]

    telling = partial(studio.telling, studio.changing)
    labelling = partial(studio.telling, studio.changing_labels)
    return [
        *routes("POST", public.predict, public.find, trying.look, lane=answering),
        *routes("GET", trying.look_at, lane=answering),
        *routes("GET", pictures.file_picture, trying.tried_picture, states.zone_picture, lane=drawing),
        *routes("GET", pictures.held_picture, pictures.file_clip, show.outline_picture, trying.tried_frame),
        *routes("GET", studio.pulse, studio.state, studio.prepare_to_label, classes.check_name, classes.check_class),
        *routes("GET", gather.all_tiles, show.outlines, label.tracks, train.training, review.trials, review.review),
        *routes("GET", trying.tried, trying.timeline, watching.cameras, studio.previews.view, watching.kept_clips),
        *routes("GET", improve.improvement, exports.programs, exports.download, check_settings, watch_settings),
        *routes("POST", label.question, trying.forget, exports.export, studio.jobs.start, studio.jobs.cancel),
        *routes("POST", check.check, studio.previews.gather_frames, watching.test_broker),
        *routes("POST", take_drop, check.draw_sample, lane=ThreadPoolExecutor(1)),
        *routes("POST", states.looks, lane=ThreadPoolExecutor(1)),
        *routes("POST", classes.new_class, watching.set_address, watching.set_broker, within=studio.changing),
        *routes("POST", watching.add_camera, within=studio.changing),
        *routes("POST", trying.correct, watching.remove_camera, watching.draw, within=telling),
        *routes("POST", classes.rename, classes.remove, within=partial(labelling, is_of_a_class=True)),
        *routes("POST", labels.take_out, labels.label, labels.confirm, within=labelling),
        *routes("POST", review.calibrate, check.fit_to_marks, improve.keep_new, within=labelling),
        *routes("POST", labels.point_at, labels.name_moment, labels.box_moment, within=studio.changing_labels),
        *routes("POST", labels.name_zone, classes.rename_tests, check.mark, within=studio.changing_labels),
        *routes("POST", review.set_threshold, improve.keep_old, within=studio.changing_labels),
        *routes("POST", undoing.undo, undoing.redo, within=studio.changing_labels),
        Route("/api/upload", studio.upload, methods=["POST"]),
    ]


def application(studio: Studio, port: int) -> Starlette:
    def refuse(request: Request, error: Exception) -> Response:
        return refusal(error, str if request.url.path in PUBLIC else partial(plain, studio.workspace))

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise, and modules then fail
    pages = Mount("/", StaticFiles(directory=str(files("tck.studio") / "page"), html=True))
    return Starlette(
        routes=[*_routes(studio), pages],
        middleware=[Middleware(Guard, port=port, tokens=studio.tokens)],
        exception_handlers=dict.fromkeys(REFUSED, refuse),
    )
