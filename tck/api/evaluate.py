"""`evaluate`: a model's accuracy on labelled pictures."""

from pathlib import Path
from typing import Any

from tck.devices import Device
from tck.errors import OnError
from tck.files import PathLike
from tck.model import load_model
from tck.progress import Progress, silent
from tck.recogniser import Crop, Recogniser, parse_crop
from tck.scoring import score, summarise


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
    scored = score(Recogniser(loaded, device), Path(labelled), parse_crop(crop), on_error, progress)
    return summarise(scored, loaded.config.multi_label)
