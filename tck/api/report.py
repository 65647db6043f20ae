"""`report`: one HTML file on what a model has learned and where it is wrong."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tck.base.devices import Device
from tck.base.files import PathLike, as_paths, check_writable
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.data.zones import Crop
from tck.errors import OnError, TckError
from tck.formats.resolve import resolve_inputs, resolve_tests
from tck.locate import reading
from tck.model.model import load_model
from tck.model.revise import gallery_of_footage
from tck.review.exam import examine
from tck.review.page import write_report


@trimming()
def report(
    model: PathLike,
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[PathLike] = (),
    output: PathLike,
    crop: Crop | str | None = None,
    device: Device = "auto",
    on_error: OnError = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Returns the `path` written, its `verdict`, and the files whose labels it `doubts`."""
    loaded = load_model(model)
    target = Path(output)
    if target.suffix.lower() not in (".html", ".htm"):
        raise TckError(f"{target}: a report is an .html file. Change its name.")
    check_writable(target)
    tests = [] if labelled is None else resolve_tests(labelled, **reading(loaded.config))
    footage = resolve_inputs(None, as_paths(video))
    exam = examine(loaded, tests, labelled, device, crop, on_error, progress, with_thumbnails=True) if tests else None
    mapped = gallery_of_footage(loaded, footage, device, progress) if footage.files else loaded.gallery
    progress("Drawing the report", 0, 1, "")
    return write_report(target, loaded, exam, mapped)
