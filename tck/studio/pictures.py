"""Pictures for the page, always as JPEG: the server decodes, so the page shows whatever tck reads."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from starlette.responses import FileResponse, Response

from tck.errors import TckError
from tck.media.images import fit, read_image, shrink
from tck.media.paths import is_video
from tck.media.video import frames_at
from tck.studio.originals import is_there
from tck.studio.workspace import Workspace

TILE = 160  # pixels
STRIP = 8  # frames that stand for a track
VIEW = 1280  # pixels, at most, of a picture that is looked at


def jpeg(image: np.ndarray, side: int = VIEW) -> bytes:
    content = io.BytesIO()
    Image.fromarray(shrink(image, side) if max(image.shape[:2]) > side else image).save(content, "JPEG", quality=85)
    return content.getvalue()


def as_address(content: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def served(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=600"})


def still(path: Path, time: float | None = None) -> np.ndarray:
    """A photo, or the frame of a clip at that time."""
    return next(frames_at(path, [time or 0]))[1] if is_video(path) else read_image(path)


def _squares(images: Sequence[np.ndarray], side: int) -> Response:
    return served(jpeg(np.hstack([fit(image, side) for image in images]), side * len(images)))


def file_picture(workspace: Workspace, source: str, time: float | None = None, large: bool = False) -> Response:
    workspace.inside(workspace.root / source)
    if not is_there(workspace, source):
        raise TckError("That file is no longer here.")
    image = still(workspace.root / source, time)
    return served(jpeg(image)) if large else _squares([image], TILE)


def file_clip(workspace: Workspace, source: str) -> Response:
    """As it is, for the browser to play."""
    if not is_there(workspace, source) or not source.endswith(".mp4"):
        raise TckError("That clip is no longer here.")
    return FileResponse(workspace.root / source, media_type="video/mp4")


def held_picture(workspace: Workspace, track: int = 0, key: int = 0, strip: bool = False) -> Response:
    """The row with this key; or the first frame of this track, or a strip of its frames."""
    model = workspace.trained()
    for table in (model.examples, model.collection):
        if len(rows := np.flatnonzero(table.key == key if key else table.track == track)):
            chosen = rows[np.linspace(0, len(rows) - 1, STRIP if strip else 1).astype(int)]
            return _squares(list(table.images(chosen)), 2 * TILE if key else TILE)
    raise TckError("The model no longer holds that picture.")
