"""`report`: one HTML file on what a model has learned and where it is wrong."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.files import PathLike, as_paths, check_writable, replacing
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.errors import OnError, TckError
from tck.formats.resolve import resolve_inputs
from tck.locate.locator import Crop
from tck.model.model import load_model
from tck.model.survey import survey
from tck.review import page, plots
from tck.review.assessment import assess
from tck.review.content import MOST_DOUBTS, doubted_labels, map_section
from tck.review.scenes import cut_outs
from tck.review.trials import trial_of
from tck.training.curves import TABLE_FILE, read_curves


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
    gallery = loaded.gallery
    curves = read_curves(loaded.read(TABLE_FILE))
    trial = trial_of(loaded, None if labelled is None else Path(labelled), device, crop, on_error, progress)
    progress("Drawing the report", 0, 1, "")

    if footage := as_paths(video):
        shown, vectors = survey(loaded, resolve_inputs(None, footage), device, progress)
        rows = np.flatnonzero((~shown.is_frame | shown.is_open) & ~shown.is_other)
        layout = map_section(shown, vectors, rows)
        assessment = assess(trial, shown.take(rows))
    else:
        layout = map_section(gallery.examples, gallery.vectors, np.flatnonzero(~gallery.examples.is_other))
        assessment = assess(trial)

    doubts = doubted_labels(gallery, assessment.doubts, trial.scored, assessment.doubted_tests)
    html = page.render(
        name=loaded.folder.resolve().name,
        tone=assessment.tone,
        verdict=assessment.verdict,
        steps=assessment.advice,
        cuts=cut_outs(loaded.collection, gallery.examples),
        map=layout,
        has_classes=bool(loaded.classes),
        doubts=doubts[:MOST_DOUBTS],
        doubt_count=len(doubts),
        training_plot=plots.training_plot(curves) if curves else None,
        **{"test": None, "scenes": None, **trial.sections()},
    )
    with replacing(target) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return {"path": str(target), "verdict": assessment.verdict, "doubts": [each["query"]["source"] for each in doubts]}
