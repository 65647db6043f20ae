"""The images and videos that a command is asked about, from files, folders and arrays."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.files import PathLike
from tck.errors import OnError, skipping
from tck.media.given import as_rgb
from tck.media.paths import existing, is_video, media_under

Source = PathLike | np.ndarray


@dataclass(frozen=True)
class Input:
    name: str | None  # as the user wrote it; None for an array
    source: Path | np.ndarray | int  # a number is a camera's

    @property
    def clip(self) -> Path | int | None:
        """None for a still picture."""
        if isinstance(self.source, np.ndarray):
            return None
        return self.source if isinstance(self.source, int) or is_video(self.source) else None

    def image(self) -> np.ndarray:
        assert not isinstance(self.source, int)
        return as_rgb(self.source)


def expand(paths: Source | Iterable[Source], on_error: OnError = None, camera: int | None = None) -> list[Input]:
    single = isinstance(paths, str | os.PathLike) or (isinstance(paths, np.ndarray) and paths.ndim != 4)
    given: Any = [paths] if single else paths
    inputs = []
    for source in given:
        with skipping(on_error):
            if isinstance(source, np.ndarray):
                inputs.append(Input(None, source))
            elif existing(Path(source)).is_dir():
                files = media_under(Path(source))
                inputs += [Input(os.path.join(source, file.relative_to(source)), file) for file in files]
            else:
                inputs.append(Input(os.fspath(source), Path(source)))
    return inputs if camera is None else [*inputs, Input(f"camera {camera}", camera)]
