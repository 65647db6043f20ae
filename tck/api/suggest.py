"""`suggest`: writing out the frames most worth labelling, with a table to fill in."""

import logging
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tck.base.devices import Device
from tck.base.files import PathLike, check_writable, replacing
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.errors import TckError
from tck.formats.cells import csv_line
from tck.formats.labelled import TABLE_NAME
from tck.labels.suggest import frames_to_label
from tck.media.paths import is_stray
from tck.media.video import frames_at
from tck.model.model import load_model
from tck.model.survey import survey

log = logging.getLogger(__name__)


def suggest(
    model: PathLike,
    *,
    video: PathLike | Iterable[PathLike],
    n: int,
    output: PathLike,
    device: Device = "auto",
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """The objects that `tck suggest --json` prints, most useful first."""
    folder = Path(output)
    if n < 1:
        raise TckError(f"n is {n}, but must be 1 or more.")
    if folder.exists() and (not folder.is_dir() or any(not is_stray(entry.name) for entry in folder.iterdir())):
        raise TckError(f"{folder}: is not empty, and may hold labels that someone filled in. Choose a new folder.")
    check_writable(folder)
    loaded = load_model(model)
    with trimming():
        surveyed, vectors = survey(loaded, video, device, progress)
        footage = np.flatnonzero(surveyed.given[:, 0] < 0)
        votes = loaded.head.vote(vectors) if loaded.classes else None
        confidence = votes.confidence if votes else np.zeros(len(surveyed))
        rows = list(islice(frames_to_label(surveyed, vectors, confidence, footage), n))
    if len(rows) < n:
        log.warning("The footage has only %d distinct frames, not the %d asked for.", len(rows), n)

    records: list[dict[str, Any]] = []
    for rank, row in enumerate(rows, 1):
        source = str(surveyed.source[row])
        time = round(float(surveyed.time[row]), 3)
        stem = re.sub(r"[^\w-]+", "_", Path(source).stem)[:40]
        image = folder / f"{rank:0{len(str(len(rows)))}}-{stem}-{time:.2f}s.jpg"
        guess = loaded.classes[votes.label[row]] if votes and votes.label[row] >= 0 else None
        records.append({"path": source, "time": time, "image": str(image), "guess": guess})
    _write(folder, records, progress)
    return records


def _write(folder: Path, records: list[dict[str, Any]], progress: Progress) -> None:
    names = {(record["path"], record["time"]): Path(record["image"]).name for record in records}
    with replacing(folder) as draft:
        draft.mkdir()
        sources = list(dict.fromkeys(source for source, _ in names))
        for done, source in enumerate(sources, 1):
            for time, image in frames_at(Path(source), [time for path, time in names if path == source]):
                Image.fromarray(image).save(draft / names[source, time], quality=97, subsampling=0)
            progress("Writing frames", done, len(sources), "")
        # The byte-order mark is what tells Excel that the file is UTF-8.
        with (draft / TABLE_NAME).open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            file.write("path,label,guess,source,source_time\r\n")
            for record in records:
                cells = [names[record["path"], record["time"]], "", record["guess"] or "", record["path"]]
                file.write(csv_line([*cells, record["time"]]) + "\r\n")
