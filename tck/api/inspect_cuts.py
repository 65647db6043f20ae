"""The part of `inspect --find` that shows what would be cut out of photos of one thing."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress
from tck.formats.drawn import Row
from tck.formats.labelled import group_rows
from tck.media.images import fit
from tck.media.sheet import COLUMNS, Strip


def cut_strips(
    rows: Sequence[Row], empty: Sequence[Path], records: Sequence[dict[str, Any]], side: int, progress: Progress
) -> list[Strip]:
    """Rows of each class's cut-outs, and of its pictures that gave none. Notes `uncut` in the files' records."""
    from tck.locate.cutting import cut_out, empties_under, shown, views_of

    by_path = {record["path"]: record for record in records}
    items = [item for item in group_rows(rows) if str(item.path) in by_path]
    cuts = cut_out(views_of(items, progress), empties_under(empty), progress) if items else []
    tiles: dict[str, list[np.ndarray]] = defaultdict(list)
    for item, (tile, fault) in shown(cuts).items():
        by_path[str(item.path)]["uncut"] = fault
        tiles[item.labels[0] + (": not cut out" if fault else "")].append(fit(tile, side))
    return [(name, row[at : at + COLUMNS]) for name, row in tiles.items() for at in range(0, len(row), COLUMNS)]
