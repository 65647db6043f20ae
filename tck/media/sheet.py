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

CELL, CAPTION = 72, 20
MOST_ROWS = 300


def write_sheet(path: Path, rows: Sequence[tuple[str, Sequence[np.ndarray]]]) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise TckError(f"{path}: a contact sheet is a .png or .jpg file. Change its name.")
    if len(rows) > MOST_ROWS:
        log.warning("%s: shows the first %d of %d rows.", path, MOST_ROWS, len(rows))
    rows = rows[:MOST_ROWS]
    sheet = Image.new("RGB", (CELL * max(6, *(len(row[1]) for row in rows)), (CELL + CAPTION) * len(rows)), "white")
    draw, font = ImageDraw.Draw(sheet), typeface(13)
    for number, (caption, pictures) in enumerate(rows):
        top = number * (CELL + CAPTION)
        draw.text((2, top + 3), caption, "black", font)
        for column, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture).resize((CELL - 2, CELL - 2)), (column * CELL, top + CAPTION))
    with replacing(path) as draft:
        sheet.save(draft)
