"""A contact sheet: captioned rows of small pictures."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from tck.base.files import replacing
from tck.errors import TckError
from tck.media.annotate import typeface

log = logging.getLogger(__name__)

COLUMNS = 12
CELL = 72  # pixels: the side of a tile
LARGE_CELL = 4 * CELL  # for whole scenes, whose boxes and names must be legible
CAPTION = 20  # pixels: the height of a row's caption
MOST_PIXELS = 300 * (CELL + CAPTION)  # the sheet's height

Strip = tuple[str, Sequence[np.ndarray]]  # a caption, and a row of square pictures


def write_sheet(path: Path, rows: Sequence[Strip]) -> None:
    """Pictures of `LARGE_CELL` pixels keep their size if the row has room for that. Others shrink to a tile."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise TckError(f"{path}: a contact sheet is a .png or .jpg file. Change its name.")
    cells = [_cell_of(pictures) for _, pictures in rows]
    bottoms = np.cumsum([cell + CAPTION for cell in cells])
    shown = int(np.count_nonzero(bottoms <= MOST_PIXELS))
    if shown < len(rows):
        log.warning("%s: shows the first %d of %d rows.", path, shown, len(rows))
    width = max(6 * CELL, *(cell * len(pictures) for cell, (_, pictures) in zip(cells[:shown], rows, strict=False)))
    sheet = Image.new("RGB", (width, int(bottoms[shown - 1])), "white")
    draw = ImageDraw.Draw(sheet)
    top = 0
    for cell, (caption, pictures) in zip(cells[:shown], rows, strict=False):
        draw.text((2, top + 3), caption, "black", typeface(13))
        for column, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture).resize((cell - 2, cell - 2)), (column * cell, top + CAPTION))
        top += cell + CAPTION
    with replacing(path) as draft:
        sheet.save(draft)


def _cell_of(pictures: Sequence[np.ndarray]) -> int:
    is_large = len(pictures) * LARGE_CELL <= COLUMNS * CELL and all(len(each) == LARGE_CELL for each in pictures)
    return LARGE_CELL if pictures and is_large else CELL
