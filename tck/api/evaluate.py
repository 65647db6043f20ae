"""`evaluate`: a model's accuracy on labelled pictures."""

from pathlib import Path
from typing import Any

from tck.base.devices import Device
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.errors import OnError
from tck.locate.locator import Crop
from tck.model.exported import load_runnable
from tck.review.trials import trial_of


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
    with trimming():  # a zip is unpacked there
        trial = trial_of(load_runnable(model), Path(labelled), device, crop, on_error, progress, with_thumbnails=False)
    return trial.summary
