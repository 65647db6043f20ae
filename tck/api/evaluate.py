"""`evaluate`: a model's accuracy on labelled pictures."""

from pathlib import Path
from typing import Any

from tck.base.devices import Device
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.errors import OnError
from tck.formats.boxes import read_boxes
from tck.locate.locator import Crop
from tck.model.model import load_model
from tck.model.recogniser import Recogniser
from tck.review.matching import summarise_finding, try_on
from tck.review.scoring import score, summarise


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
    loaded = load_model(model)
    if loaded.finds and (scenes := read_boxes(Path(labelled), "test")):
        recogniser = Recogniser.of(loaded, device, crop)
        return summarise_finding(try_on(recogniser, scenes, on_error, progress), loaded.classes, recogniser.threshold)
    return summarise(score(loaded, Path(labelled), device, crop, on_error, progress))
