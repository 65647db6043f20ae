"""The parts of `inspect --find`: boxes as they were read, and what would be cut out of photos of one thing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageOps

from tck.base.progress import Progress, counted
from tck.config import Config
from tck.data.gather import gather
from tck.data.inputs import File, Inputs, shape_of
from tck.data.marks import Role
from tck.data.runs import evenly
from tck.errors import OnError, skipping
from tck.formats.boxes import Scenes
from tck.formats.splits import Part
from tck.locate.finder import KEEPING
from tck.media.annotate import Caption, caption_of, captioned
from tck.media.images import read_image, shrink
from tck.media.sheet import CELL, COLUMNS, LARGE_CELL, Strip

TILES_A_ROW = COLUMNS * CELL // LARGE_CELL
MOST_DRAWN = 60  # scenes of each part, evenly spread
Record = dict[str, Any]


def scene_records(parts: Mapping[Part | None, Scenes]) -> list[Record]:
    """A picture that is in several parts is listed once, under the first."""
    records: dict[Path, Record] = {}
    for split, scenes in parts.items():
        for scene in scenes.boxed:
            height, width = shape_of(scene.path)
            record = {
                "path": str(scene.path),
                "width": width,
                "height": height,
                "split": split,
                "labels": list(dict.fromkeys(scene.labels)),
                "objects": _objects(scene.labels, scene.boxes),
            }
            if scene.crowd_labels:
                record["crowds"] = _objects(scene.crowd_labels, scene.crowds)
            records.setdefault(scene.path, record)
    return list(records.values())


def _objects(labels: Sequence[str], boxes: np.ndarray) -> list[Record]:
    return [
        {"label": label or None, "box": [round(edge, 2) for edge in box]}
        for label, box in zip(labels, boxes.tolist(), strict=True)
    ]


def scene_strips(records: Sequence[Record], on_error: OnError, progress: Progress) -> list[Strip]:
    groups: dict[str, list[np.ndarray]] = {}
    for split in dict.fromkeys(record["split"] for record in records):
        part = [record for record in records if record["split"] == split]
        picked = evenly(part, MOST_DRAWN)
        heading = (split or "scenes") + (f" ({len(picked)} of {len(part)})" if len(picked) < len(part) else "")
        for record in counted(picked, len(picked), "Drawing boxes", progress):
            with skipping(on_error):
                image = read_image(Path(record["path"]))
                scale = LARGE_CELL / max(image.shape[:2])
                things = [(thing["label"], thing["box"]) for thing in record["objects"]]
                things += [("crowd", crowd["box"]) for crowd in record.get("crowds", ())]
                captions = [caption_of(label, np.multiply(box, scale)) for label, box in things]
                groups.setdefault(heading, []).append(_tile(shrink(image, LARGE_CELL), record["path"], captions))
    return _in_rows(groups)


def cut_strips(files: Sequence[File], records: Mapping[str, Record], config: Config, progress: Progress) -> list[Strip]:
    """Rows of photos with their outlines, those that need a look first. Notes `uncut` and `doubt` in the records."""
    from tck.locate.cut import cut_rows, outcomes_of
    from tck.locate.material import teacher_for

    collection = gather(Inputs(files), KEEPING, progress)
    rows = collection.rows_of(Role.THING)
    outcomes = outcomes_of(collection, rows, cut_rows(collection, rows, teacher_for(config), progress))
    sources = {file.name: file.source for file in files}
    groups: dict[str, list[np.ndarray]] = {}
    for outcome in sorted(outcomes, key=lambda each: (not each.cut.fault, not each.cut.doubt)):
        record = records[sources[outcome.source]]  # several moments of one video share it
        record["uncut"] = record.get("uncut") or outcome.cut.fault
        record["doubt"] = record.get("doubt") or outcome.cut.doubt
        remark = ": not cut out" if outcome.cut.fault else ": unlike the others" if outcome.cut.doubt else ""
        groups.setdefault(outcome.view.label + remark, []).append(_tile(outcome.drawn(LARGE_CELL), outcome.source))
    return _in_rows(groups)


def _tile(picture: np.ndarray, source: str, captions: Sequence[Caption] = ()) -> np.ndarray:
    square = ImageOps.pad(captioned(picture, captions), (LARGE_CELL, LARGE_CELL), color="white", centering=(0, 0))
    return np.asarray(captioned(np.asarray(square), [Caption(Path(source).name)]))


def _in_rows(groups: Mapping[str, list[np.ndarray]]) -> list[Strip]:
    return [
        (heading, tiles[at : at + TILES_A_ROW])
        for heading, tiles in groups.items()
        for at in range(0, len(tiles), TILES_A_ROW)
    ]
