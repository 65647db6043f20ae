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
from tck.formats.boxes import read_boxes
from tck.locate.locator import Crop
from tck.model.model import load_model
from tck.model.recogniser import Recogniser
from tck.model.survey import survey
from tck.review import findings, page, plots
from tck.review.content import MOST_DOUBTS, doubted_labels, map_section, test_section
from tck.review.diagnosis import diagnose
from tck.review.matching import summarise_finding, try_on
from tck.review.scenes import cut_outs, scenes_section
from tck.review.scoring import score, summarise
from tck.training.curves import TABLE_FILE, read_curves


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
    loaded, target = load_model(model), Path(output)
    if target.suffix.lower() not in (".html", ".htm"):
        raise TckError(f"{target}: a report is an .html file. Change its name.")
    check_writable(target)
    gallery, curves = loaded.gallery, read_curves(loaded.read(TABLE_FILE))

    scored = summary = test = scenes = None
    if labelled is not None and loaded.finds and (boxed := read_boxes(Path(labelled), "test")):
        recogniser = Recogniser.of(loaded, device, crop)
        tried = try_on(recogniser, boxed, on_error, progress)
        summary = summarise_finding(tried, loaded.classes, recogniser.threshold)
        scenes = {**scenes_section(tried, recogniser.threshold, loaded.classes), "summary": summary}
    elif labelled is not None:
        scored = score(loaded, Path(labelled), device, crop, on_error, progress, with_thumbnails=True)
        summary = summarise(scored)
        test = test_section(gallery, scored, summary) if summary["count"] else None
    progress("Drawing the report", 0, 1, "")

    shown, vectors = gallery.examples, gallery.vectors
    if footage := as_paths(video):
        with trimming():
            shown, vectors = survey(loaded, footage, device, progress)
            rows = np.flatnonzero(~shown.is_frame | (shown.given[:, 0] < 0))
            layout = map_section(shown, vectors, rows)
    else:
        layout = map_section(shown, vectors, rows := np.arange(len(shown)))
    frames = rows[shown.is_frame[rows]]
    unreached = float((shown.labels[frames, 0] < 0).mean()) if len(frames) else 0.0

    doubts = doubted_labels(gallery, scored)
    if scenes:
        tone, verdict = findings.finding_verdict(scenes["summary"])
    else:
        tone, verdict = findings.verdict(len(loaded.classes), summary, test["pixel_accuracy"] if test else None)
    html = page.render(
        name=loaded.folder.resolve().name,
        tone=tone,
        verdict=verdict,
        steps=findings.next_steps(gallery.examples, summary, diagnose(loaded, scored), len(doubts), unreached),
        test=test,
        scenes=scenes,
        cuts=cut_outs(gallery.examples) if loaded.finds else [],
        map=layout,
        has_classes=bool(loaded.classes),
        doubts=doubts[:MOST_DOUBTS],
        doubt_count=len(doubts),
        training_plot=plots.training_plot(curves) if curves else None,
    )
    with replacing(target) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return {"path": str(target), "verdict": verdict, "doubts": [doubt["query"]["source"] for doubt in doubts]}
