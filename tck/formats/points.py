"""A table's `x` and `y` columns: a point on the thing in a photo, which tells cutting out what to take."""

import math
from collections.abc import Sequence
from pathlib import Path

from tck.errors import TckError
from tck.formats.cells import Opening, number_in
from tck.media.images import displayed_size
from tck.media.paths import is_image


def point_columns(header: Opening, rows: Sequence[list[str]]) -> tuple[int, int] | None:
    headings = header.headings
    if "x" not in headings or "y" not in headings:
        return None
    if headings.count("x") > 1 or headings.count("y") > 1:
        raise TckError(f"{header.where()}: has two 'x' or two 'y' columns. Keep one of each.")
    columns = (headings.index("x"), headings.index("y"))
    if all(cells[at].casefold() in ("0", "1", "true", "false") for cells in rows for at in columns):
        return None  # ticks for two classes that are called x and y
    if {"w", "h"} <= set(headings) or {"width", "height"} <= set(headings):
        raise TckError(
            f"{header.where()}: with a width and a height, x and y could be a box's corner or its centre. "
            "Give boxes as left,top,right,bottom, or points as x,y alone."
        )
    return columns


def point_in(
    cells: Sequence[str], columns: tuple[int, int] | None, path: Path, time: float | None, where: str
) -> tuple[float, float] | None:
    if columns is None or not any(cells[at] for at in columns):
        return None
    x, y = (number_in(cells[at], where, "both x and y") for at in columns)
    if not math.isfinite(x + y):
        raise TckError(f"{where}: x or y is not a number (NaN or infinity). Mend it, or leave both blank.")
    if not is_image(path) and time is None:
        raise TckError(f"{where}: a point needs one picture, and {path.name} is a clip. Give a time, or no point.")
    if 0 < x < 1 and 0 < y < 1:
        raise TckError(f"{where}: the point {x:g}, {y:g} seems to be in shares of the picture. Give it in pixels.")
    width, height = displayed_size(path) if is_image(path) else _frame_size(path)
    if not (0 <= x <= width and 0 <= y <= height):
        raise TckError(
            f"{where}: the point {x:g}, {y:g} is outside {path.name}, which is {width}×{height} as displayed. "
            "Give a point on the thing."
        )
    return min(x, width - 1), min(y, height - 1)


def _frame_size(clip: Path) -> tuple[int, int]:
    from tck.media.video import Reader  # PyAV is slow to load, and most tables name no clip

    return next(iter(Reader(clip))).shape[::-1]
