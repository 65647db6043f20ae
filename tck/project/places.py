"""From a picture of a Collection back to the user's file."""

from pathlib import Path
from typing import Any

import numpy as np

from tck.data.collection import Collection
from tck.data.inputs import shape_of


def place_of(given: Collection, row: int) -> dict[str, Any]:
    """Where the user finds this picture."""
    return {"path": given.source[row], "time": round(float(given.time[row]), 3) if given.is_frame[row] else None}


def in_the_file(boxes: np.ndarray, shape: tuple[int, ...], source: str) -> np.ndarray:
    """From pixels of the smaller copy that is kept, which has this `shape`."""
    return boxes * max(shape_of(Path(source))) / max(shape[:2])
