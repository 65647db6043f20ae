"""`suggest`: writing out the frames most worth labelling, with a table to fill in."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tck.api import suggest_scenes as scenes
from tck.base.devices import Device
from tck.base.files import PathLike, as_paths, check_writable, replacing
from tck.base.progress import Progress, counted, silent
from tck.data.cache import trimming
from tck.data.inputs import Inputs
from tck.errors import TckError
from tck.formats.cells import csv_line
from tck.formats.labelled import TABLE_NAME
from tck.formats.resolve import resolve_inputs
from tck.labels.suggest import frames_to_label
from tck.media.images import read_image
from tck.media.paths import is_stray
from tck.media.video import frames_at
from tck.model.model import Model, load_model
from tck.model.survey import survey

log = logging.getLogger(__name__)

Record = dict[str, Any]


def suggest(
    model: PathLike,
    *,
    video: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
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
    inputs = resolve_inputs(None, as_paths(video), unlabelled=unlabelled)
    if not inputs.footage and not inputs.unlabelled:
        raise TckError("There is nothing to choose from. Give footage with --video, or photos with --unlabelled.")
    with trimming():
        choose = scenes.scene_suggestions if loaded.finds else _suggestions
        records = choose(loaded, inputs, n, device, progress)
    if len(records) < n:
        log.warning("The footage has only %d distinct frames, not the %d asked for.", len(records), n)

    for rank, record in enumerate(records, 1):
        stem = re.sub(r"[^\w-]+", "_", Path(record["path"]).stem)[:40]
        moment = "" if record["time"] is None else f"-{record['time']:.2f}s"
        record["image"] = str(folder / f"{rank:0{len(str(len(records)))}}-{stem}{moment}.jpg")
    _write(folder, records, loaded.finds, progress)
    return records


def _suggestions(model: Model, inputs: Inputs, n: int, device: Device, progress: Progress) -> list[Record]:
    surveyed, vectors = survey(model, inputs, device, progress)
    footage = np.flatnonzero(surveyed.is_open)
    votes = model.head.vote(vectors) if model.classes else None
    confidence = votes.confidence if votes else np.zeros(len(surveyed))
    return [
        {
            "path": str(surveyed.source[row]),
            "time": round(float(surveyed.time[row]), 3) if surveyed.is_frame[row] else None,
            "guess": model.classes[votes.label[row]] if votes and votes.label[row] >= 0 else None,
        }
        for row in islice(frames_to_label(surveyed, vectors, confidence, footage), n)
    ]


def _write(folder: Path, records: list[Record], finds: bool, progress: Progress) -> None:
    with replacing(folder) as draft:
        draft.mkdir()
        for record, image in counted(_with_images(records), len(records), "Writing frames", progress):
            Image.fromarray(image).save(draft / Path(record["image"]).name, quality=97, subsampling=0)
            if finds:
                scenes.save_marked(record, image, draft)
        table = draft / (scenes.TABLE_NAME if finds else TABLE_NAME)
        rows = scenes.box_rows(records) if finds else _label_rows(records)
        # The byte-order mark is what tells Excel that the file is UTF-8.
        with table.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            file.writelines(csv_line(row) + "\r\n" for row in rows)


def _with_images(records: list[Record]) -> Iterator[tuple[Record, np.ndarray]]:
    """Each clip is decoded once."""
    for source in dict.fromkeys(record["path"] for record in records):
        moments = {record["time"]: record for record in records if record["path"] == source}
        if None in moments:
            yield moments[None], read_image(Path(source))
        else:
            for time, image in frames_at(Path(source), moments):
                yield moments[time], image


def _label_rows(records: list[Record]) -> Iterator[list[object]]:
    yield ["path", "label", "guess", "source", "source_time"]
    for record in records:
        yield [Path(record["image"]).name, "", record["guess"], record["path"], record["time"]]
