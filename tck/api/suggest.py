"""`suggest`: writing out the frames most worth labelling, with a table to fill in."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tck.base.devices import Device
from tck.base.files import PathLike, as_paths, check_writable, replacing
from tck.base.progress import Progress, counted, silent
from tck.data.cache import trimming
from tck.data.gather import gather
from tck.data.inputs import File, pictures_in
from tck.data.marks import Role
from tck.errors import TckError
from tck.formats.cells import write_table
from tck.formats.labelled import TABLE_NAME
from tck.formats.resolve import resolve_inputs
from tck.formats.sample import HIDDEN, write_sample
from tck.locate import zones_of
from tck.media.annotate import Caption, caption_of, captioned
from tck.media.paths import is_stray
from tck.model.model import load_model
from tck.project.asking import questions
from tck.project.checking import random_answers, vote_id

log = logging.getLogger(__name__)

Record = dict[str, Any]
BOX_TABLE = "boxes.csv"
SHOWN_SIDE = 640  # pixels, up to which a small picture is enlarged, so that its caption does not hide it
MARKED = "marked"  # the folder of copies with the boxes drawn on them
ASKED = "#cf222e"


def suggest(
    model: PathLike,
    *,
    video: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    n: int,
    output: PathLike,
    random: bool = False,
    device: Device = "auto",
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """The objects that `tck suggest --json` prints, most useful first; or with `random`, as chance drew them."""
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
        given = gather(inputs, loaded.keeping, progress)
        records = (random_answers if random else questions)(loaded, given, n, device, progress)
    if len(records) < n:
        what = "looks that have no label" if loaded.config.get("zones") and not random else "distinct frames"
        log.warning("The footage has only %d %s, not the %d asked for.", len(records), what, n)

    names: dict[tuple[str, float | None], str] = {}  # several zones of one frame share its picture
    for rank, record in enumerate(records, 1):
        record.pop("track", None)
        stem = re.sub(r"[^\w-]+", "_", Path(record["path"]).stem)[:40]
        moment = "" if record["time"] is None else f"-{record['time']:.2f}s"
        name = f"{rank:0{len(str(len(records)))}}-{stem}{moment}.jpg"
        record["image"] = str(folder / names.setdefault((record["path"], record["time"]), name))
    with replacing(folder) as draft:
        draft.mkdir()
        if random:
            _write_sample(draft, records, vote_id(loaded), progress)
        elif len(zones_of(loaded.config)) > 1:
            _write_zones(draft, records, progress)
        else:
            _write_questions(draft, records, progress)
    return [{key: value for key, value in record.items() if key not in HIDDEN} for record in records]


def _pictures(records: list[Record], progress: Progress) -> Iterator[tuple[Record, str, np.ndarray]]:
    """Each with its record, and the name that it is to be saved under."""
    by_file = {File(record["path"], Role.UNLABELLED, time=record["time"]): record for record in records}
    for file, image in counted(pictures_in(by_file), len(by_file), "Writing frames", progress):
        yield by_file[file], Path(by_file[file]["image"]).name, image


def _write_questions(folder: Path, records: list[Record], progress: Progress) -> None:
    has_boxes = any("objects" in record for record in records)
    for record, name, image in _pictures(records, progress):
        Image.fromarray(image).save(folder / name, quality=97, subsampling=0)
        if has_boxes:
            things = enumerate(record["objects"], 1)
            captions = [caption_of(thing["label"], thing["box"], f"{number} ") for number, thing in things]
            (folder / MARKED).mkdir(exist_ok=True)
            captioned(image, captions).save(folder / MARKED / name, quality=90)
    write_table(folder / (BOX_TABLE if has_boxes else TABLE_NAME), (_box_rows if has_boxes else _label_rows)(records))


def _write_zones(folder: Path, records: list[Record], progress: Progress) -> None:
    """A marked copy of each frame shows which of its zones are asked about."""
    (folder / MARKED).mkdir()
    for first, name, image in _pictures(records, progress):
        Image.fromarray(image).save(folder / name, quality=97, subsampling=0)
        captions = [Caption(each["zone"], each["box"], ASKED) for each in records if each["image"] == first["image"]]
        captioned(image, captions).save(folder / MARKED / name, quality=90)
    rows = ([Path(each["image"]).name, each["zone"], "", each["guess"], each["path"], each["time"]] for each in records)
    write_table(folder / TABLE_NAME, [["path", "zone", "label", "guess", "source", "source_time"], *rows])


def _write_sample(folder: Path, records: list[Record], model_id: str, progress: Progress) -> None:
    for record, name, image in _pictures(records, progress):
        zoom = max(1, SHOWN_SIDE // max(image.shape[:2]))
        larger = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        is_whole = record["box"] == [0, 0, *image.shape[1::-1]]
        caption = (
            Caption(record["guess"]) if is_whole else caption_of(record["guess"], np.multiply(zoom, record["box"]))
        )
        captioned(larger, [caption]).save(folder / name, quality=90)
    write_sample(folder, records, model_id)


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
