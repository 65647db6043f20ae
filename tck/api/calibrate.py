"""`calibrate`: resetting the confidence and threshold from photos taken by the camera in service."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.errors import TckError
from tck.heads.calibration import fit_calibration, stranger_evidence
from tck.locate.locator import Crop
from tck.model import history
from tck.model.model import Model
from tck.review.scoring import score

log = logging.getLogger(__name__)


def calibrate(
    model: PathLike,
    labelled: PathLike,
    *,
    reject: float | None = None,
    crop: Crop | str | None = None,
    device: Device = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """`reject` is the share of these photos that may come out unknown; by default, as in the model's config."""
    if reject is not None and not 0 <= reject < 1:
        raise TckError(f"reject is {reject}, but must be at least 0 and below 1.")
    result: dict[str, Any] = {}

    def change(loaded: Model) -> Model:
        share = loaded.head.settings.reject if reject is None else reject
        scored = score(loaded, Path(labelled), device, crop, None, progress, part="val")
        known = scored.known
        evidence = scored.votes.evidence
        if not known.any():
            raise TckError(f"{labelled}: shows none of the model's classes. Name its folders as tck info does.")
        if 0 < share * known.sum() < 1:
            log.warning(
                "%d photos are too few to place a %g%% threshold; give %d or more.",
                known.sum(),
                100 * share,
                np.ceil(1 / share),
            )
        hidden = stranger_evidence(loaded.head, scored.embedding[known], scored.truth[known].argmax(axis=1))
        ours = scored.votes.ours[known]
        calibration = fit_calibration(
            evidence[known], scored.right[known], np.concatenate([evidence[~known], hidden]), share, ours
        )
        accepted = calibration.confidence(evidence[known]) * ours >= calibration.threshold
        result.update(threshold=calibration.threshold, count=int(known.sum()), coverage=float(accepted.mean()))
        return loaded.with_calibration(dataclasses.replace(calibration, from_service=True))

    with trimming():  # a zip is unpacked there
        history.edit(model, f"calibrate {Path(labelled).name}", change)
    return result
