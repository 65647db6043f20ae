"""The part of `inspect --find` that shows boxes as they were read, in every part of a split."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageOps

from tck.base.progress import Progress, counted
from tck.errors import OnError, skipping
from tck.formats.boxes import Scenes
from tck.formats.splits import Part
from tck.media.annotate import Mark, colour_of, marked
from tck.media.images import displayed_size, read_image, shrink
from tck.media.sheet import CELL, COLUMNS, LARGE_CELL, Strip

SCENES_A_ROW = COLUMNS * CELL // LARGE_CELL
MOST_DRAWN = 60  # scenes of each part, evenly spread
Record = dict[str, Any]


def scene_records(parts: Mapping[Part | None, Scenes]) -> list[Record]:
    """A picture that is in several parts is listed once, under the first."""
    records: dict[Path, Record] = {}
    for split, scenes in parts.items():
        for scene in scenes.boxed:
            width, height = displayed_size(scene.path)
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
    strips: list[Strip] = []
    for split in dict.fromkeys(record["split"] for record in records):
        part = [record for record in records if record["split"] == split]
        picked = [part[at] for at in np.unique(np.linspace(0, len(part) - 1, MOST_DRAWN).round().astype(int))]
        tiles = []
        for record in counted(picked, len(picked), "Drawing boxes", progress):
            with skipping(on_error):
                tiles.append((Path(record["path"]).name, _tile(record)))
        heading = split or "scenes"
        if len(picked) < len(part):
            heading += f" ({len(picked)} of {len(part)})"
        for start in range(0, len(tiles), SCENES_A_ROW):
            names, pictures = zip(*tiles[start : start + SCENES_A_ROW], strict=True)
            strips.append((f"{heading}: {', '.join(names)}", pictures))
    return strips


def _tile(record: Record) -> np.ndarray:
    image = read_image(Path(record["path"]))
    scale = LARGE_CELL / max(image.shape[:2])
    marks = [
        Mark(thing["label"], tuple(np.multiply(thing["box"], scale)), colour_of(thing["label"]))
        for thing in record["objects"]
    ]
    for crowd in record.get("crowds", ()):
        marks.append(Mark("crowd", tuple(np.multiply(crowd["box"], scale)), colour_of(None)))
    drawn = marked(shrink(image, LARGE_CELL), marks)
    return np.asarray(ImageOps.pad(drawn, (LARGE_CELL, LARGE_CELL), color="white", centering=(0, 0)))
