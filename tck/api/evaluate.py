"""`evaluate`: how often a model is right, wrong and unknown on labelled pictures."""

from typing import Any

from tck.base.devices import Device
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.data.zones import Crop
from tck.errors import OnError
from tck.formats.resolve import resolve_tests
from tck.locate import reading
from tck.model.exported import load_runnable
from tck.review.exam import examine


@trimming()  # a zip is unpacked there
def evaluate(
    model: PathLike,
    labelled: PathLike,
    *,
    crop: Crop | str | None = None,
    device: Device = "auto",
    on_error: OnError = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The object that `tck evaluate --json` prints."""
    loaded = load_runnable(model)
    tests = resolve_tests(labelled, **reading(loaded.config))
    return examine(loaded, tests, labelled, device, crop, on_error, progress).summary
