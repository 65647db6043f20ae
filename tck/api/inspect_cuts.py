"""The part of `inspect --find` that shows what would be cut out of photos of one thing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from tck.base.progress import Progress
from tck.config import Config
from tck.formats.drawn import Row
from tck.formats.labelled import group_rows
from tck.media.annotate import Mark, marked
from tck.media.sheet import CELL, COLUMNS, LARGE_CELL, Strip

PHOTOS_A_ROW = COLUMNS * CELL // LARGE_CELL


def cut_strips(
    rows: Sequence[Row], empty: Sequence[Path], records: Sequence[dict[str, Any]], config: Config, progress: Progress
) -> list[Strip]:
    """Rows of photos with their outlines, those that need a look first. Notes `uncut` and `doubt` in the records."""
    from tck.locate.cut import cut_files
    from tck.locate.material import teacher_for

    by_path = {record["path"]: record for record in records}
    items = [item for item in group_rows(rows) if str(item.path) in by_path]
    if not items:
        return []
    uncut: dict[str, list[np.ndarray]] = {}
    doubted: dict[str, list[np.ndarray]] = {}
    sound: dict[str, list[np.ndarray]] = {}
    for item, outcome in cut_files(items, empty, teacher_for(config), progress).items():
        record = by_path[str(item.path)]  # several moments of one video share it
        record["uncut"] = record.get("uncut") or outcome.cut.fault
        record["doubt"] = record.get("doubt") or outcome.cut.doubt
        group = uncut if outcome.cut.fault else doubted if outcome.cut.doubt else sound
        group.setdefault(item.labels[0], []).append(_tile(outcome.drawn(LARGE_CELL), Path(item.name).name))
    return [
        (label + remark, tiles[at : at + PHOTOS_A_ROW])
        for group, remark in ((uncut, ": not cut out"), (doubted, ": unlike the others"), (sound, ""))
        for label, tiles in group.items()
        for at in range(0, len(tiles), PHOTOS_A_ROW)
    ]


def _tile(picture: np.ndarray, name: str) -> np.ndarray:
    square = ImageOps.pad(Image.fromarray(picture), (LARGE_CELL, LARGE_CELL), color="white", centering=(0, 0))
    return np.asarray(marked(np.asarray(square), [Mark(name)]))
