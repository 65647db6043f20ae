"""`suggest`: writing out the frames most worth labelling, with a table to fill in."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from tck.base.devices import Device
from tck.base.files import PathLike, as_paths, check_writable, replacing
from tck.base.progress import Progress, counted, silent
from tck.data.cache import trimming
from tck.data.gather import gather
from tck.data.inputs import File, pictures_in
from tck.data.marks import Role
from tck.errors import TckError
from tck.formats.cells import csv_line
from tck.formats.labelled import TABLE_NAME
from tck.formats.resolve import resolve_inputs
from tck.media.annotate import caption_of, captioned
from tck.media.paths import is_stray
from tck.model.model import load_model
from tck.project.asking import questions

log = logging.getLogger(__name__)

Record = dict[str, Any]
BOX_TABLE = "boxes.csv"
MARKED = "marked"  # the folder of copies with the boxes drawn on them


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
    if not inputs.files:
        raise TckError("There is nothing to choose from. Give footage with --video, or photos with --unlabelled.")
    with trimming():
        records = questions(loaded, gather(inputs, loaded.keeping, progress), n, device, progress)
    if len(records) < n:
        log.warning("The footage has only %d distinct frames, not the %d asked for.", len(records), n)

    for rank, record in enumerate(records, 1):
        del record["track"]
        stem = re.sub(r"[^\w-]+", "_", Path(record["path"]).stem)[:40]
        moment = "" if record["time"] is None else f"-{record['time']:.2f}s"
        record["image"] = str(folder / f"{rank:0{len(str(len(records)))}}-{stem}{moment}.jpg")
    _write(folder, records, progress)
    return records


def _write(folder: Path, records: list[Record], progress: Progress) -> None:
    has_boxes = any("objects" in record for record in records)
    by_file = {File(record["path"], Role.UNLABELLED, time=record["time"]): record for record in records}
    with replacing(folder) as draft:
        draft.mkdir()
        for file, image in counted(pictures_in(by_file), len(records), "Writing frames", progress):
            name = Path(by_file[file]["image"]).name
            Image.fromarray(image).save(draft / name, quality=97, subsampling=0)
            if has_boxes:
                things = enumerate(by_file[file]["objects"], 1)
                captions = [caption_of(thing["label"], thing["box"], f"{number} ") for number, thing in things]
                (draft / MARKED).mkdir(exist_ok=True)
                captioned(image, captions).save(draft / MARKED / name, quality=90)
        lines = (csv_line(row) + "\r\n" for row in (_box_rows if has_boxes else _label_rows)(records))
        # The byte-order mark is what tells Excel that the file is UTF-8.
        table = draft / (BOX_TABLE if has_boxes else TABLE_NAME)
        table.write_text("".join(lines), encoding="utf-8-sig", errors="replace", newline="")


def _box_rows(records: list[Record]) -> Iterator[list[object]]:
    """Labels are left blank, and the table is refused while any is, so that no guess is learned unread."""
    yield ["path", "label", "guess", "number", "left", "top", "right", "bottom", "source", "source_time"]
    for record in records:
        name = Path(record["image"]).name
        origin = [record["path"], record["time"]]
        for number, thing in enumerate(record["objects"], 1):
            yield [name, "", thing["label"], number, *thing["box"], *origin]
        if not record["objects"]:  # with no box, the row would say that the picture is empty
            yield [name, "", "", "", *["?"] * 4, *origin]


def _label_rows(records: list[Record]) -> Iterator[list[object]]:
    yield ["path", "label", "guess", "source", "source_time"]
    for record in records:
        yield [Path(record["image"]).name, "", record["guess"], record["path"], record["time"]]
