"""The images and videos that a command is asked about, from files, folders, addresses and arrays."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.addresses import Address, is_address, shown
from tck.base.files import PathLike
from tck.errors import OnError, TckError, skipping
from tck.media import http, rtsp
from tck.media.camera import Camera
from tck.media.given import as_rgb
from tck.media.images import stored_size
from tck.media.paths import existing, has_media_suffix, is_video, media_under
from tck.media.source import Recording, Source
from tck.media.video import Reader

PathOrArray = PathLike | np.ndarray
SCHEMES = (*rtsp.SCHEMES, *http.SCHEMES)


def source_of(given: Address | PathLike | int) -> Source:
    """A camera's number, a network address, or the path of a video or of a folder of frames."""
    if isinstance(given, int):
        return Camera(given)
    if not isinstance(given, Address) and not is_address(given):
        return Recording(Path(given))
    address = given if isinstance(given, Address) else Address.parse(str(given), SCHEMES)
    return (http.HttpCamera if address.scheme in http.SCHEMES else rtsp.RtspCamera)(address)


@dataclass(frozen=True)
class Input:
    name: str | None  # as the user wrote it, or an address's host; None for an array
    source: Path | np.ndarray | Source

    @property
    def clip(self) -> Source | None:
        """None for a still picture."""
        return self.source if isinstance(self.source, Source) else None

    @property
    def is_endless(self) -> bool:
        return self.clip is not None and self.clip.endless

    def image(self) -> np.ndarray:
        if isinstance(self.source, Source):
            raise TckError(f"{self.name}: is a video, and a still picture is needed here.")
        return as_rgb(self.source)


def expand(
    paths: PathOrArray | Iterable[PathOrArray],
    on_error: OnError = None,
    camera: int | None = None,
    addresses: bool = False,
) -> list[Input]:
    """Only a caller that answers as it goes may take `addresses`, since a camera never ends."""
    single = isinstance(paths, str | os.PathLike) or (isinstance(paths, np.ndarray) and paths.ndim != 4)
    each: Any = [paths] if single else paths
    inputs = []
    for given in each:
        with skipping(on_error):
            if isinstance(given, np.ndarray):
                inputs.append(Input(None, given))
            elif is_address(given) and not addresses:
                raise TckError(
                    f"{shown(given)}: only local files are read here. For a camera, use tck.watch, "
                    "or a loaded model's stream or track."
                )
            elif is_address(given):
                inputs.append(_of_feed(source_of(given)))
            elif existing(Path(given)).is_dir():
                files = media_under(Path(given))
                inputs += [_of_file(os.path.join(given, file.relative_to(given)), file) for file in files]
            else:
                inputs.append(_of_file(os.fspath(given), Path(given)))
    return inputs if camera is None else [*inputs, _of_feed(Camera(camera))]


def _of_file(name: str, file: Path) -> Input:
    return Input(name, Recording(file) if is_video(file) or _is_other_recording(file) else file)


def _is_other_recording(file: Path) -> bool:
    """Recorders make up their own suffixes, so a file of no known kind is video if any of it decodes as that."""
    if has_media_suffix(file) or stored_size(file):
        return False
    try:
        return next(iter(Reader(file)), None) is not None
    except TckError:
        return False


def _of_feed(feed: Source) -> Input:
    return Input(feed.name, feed)
