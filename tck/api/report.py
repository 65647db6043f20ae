"""`report`: one HTML file on what a model has learned and where it is wrong."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tck.devices import Device
from tck.errors import OnError, TckError
from tck.files import PathLike, as_paths, check_writable, replacing
from tck.media.paths import clips_under
from tck.model import CURVES, Model, load_model
from tck.progress import Progress, silent
from tck.recogniser import Crop, Recogniser, parse_crop
from tck.report_content import MOST_DOUBTS, doubted_labels, map_section, test_section
from tck.reporting import findings, page, plots
from tck.scoring import score, summarise
from tck.survey import survey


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
    footage = [clip for path in as_paths(video) for clip in clips_under(path)]
    gallery, recogniser = loaded.gallery, Recogniser(loaded, device)

    scored = summary = test = None
    if labelled is not None:
        scored = score(recogniser, Path(labelled), parse_crop(crop), on_error, progress, with_thumbnails=True)
        summary = summarise(scored, loaded.config.multi_label)
        test = test_section(gallery, scored, summary) if summary["count"] else None

    samples, labels = gallery.samples, gallery.labels[:, 0]
    frames_a_class = {
        name: int(((labels == at) & (samples.clip >= 0)).sum()) for at, name in enumerate(gallery.classes)
    }
    if footage:
        photos = np.flatnonzero(samples.clip < 0)
        frames, reached = survey(recogniser, footage, progress)
        samples, labels = samples.take(photos).join(frames), np.concatenate([labels[photos], reached])
    unreached = float((labels[samples.clip >= 0] < 0).mean()) if (samples.clip >= 0).any() else 0.0

    doubts = doubted_labels(gallery, scored)
    tone, verdict = findings.verdict(len(gallery.classes), summary, test["pixel_accuracy"] if test else None)
    html = page.render(
        name=loaded.folder.resolve().name,
        tone=tone,
        verdict=verdict,
        steps=findings.next_steps(frames_a_class, summary, len(doubts), unreached),
        test=test,
        map=map_section(samples, labels, gallery.classes),
        has_classes=bool(gallery.classes),
        doubts=doubts[:MOST_DOUBTS],
        doubt_count=len(doubts),
        training_plot=_training_plot(loaded),
    )
    with replacing(target) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return {"path": str(target), "verdict": verdict, "doubts": [doubt["query"]["source"] for doubt in doubts]}


def _training_plot(model: Model) -> bytes | None:
    header, *rows = (line.split(",") for line in model.file(CURVES).read_text().splitlines())
    return plots.training_plot(dict(zip(header, np.array(rows, float).T, strict=True))) if rows else None
