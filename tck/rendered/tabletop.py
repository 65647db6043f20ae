"""The demo's blocks on a table, alone or several at once, for finding."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tck.rendered.turntable import BACKDROP, Block

WIDTH = 384  # pixels
HEIGHT = 256
BLOCK = 72
Placed = tuple[Any, ...]  # a block's number, its turn in degrees, and its left and top


@cache
def _table() -> np.ndarray:
    rng = np.random.default_rng(0)
    grain = cv2.resize(rng.normal(0, 9, (64, 6)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return (np.array([120, 88, 62]) + (grain + rng.normal(0, 2, grain.shape))[..., None]).clip(0, 255).astype(np.uint8)


def scene(blocks: Iterable[Placed]) -> tuple[np.ndarray, list[list[int]]]:
    """The picture, and the box of each block. A block may be partly or wholly outside."""
    image = np.pad(_table(), ((BLOCK, BLOCK), (BLOCK, BLOCK), (0, 0)))
    boxes = []
    for number, degrees, left, top in blocks:
        view = Block(number).view(degrees, BLOCK)
        mask = (np.abs(view.astype(int) - BACKDROP).max(axis=2) > 30).astype(np.uint8)
        if -BLOCK <= left <= WIDTH:
            image[top + BLOCK : top + 2 * BLOCK, left + BLOCK : left + 2 * BLOCK][mask > 0] = view[mask > 0]
        x, y, width, height = cv2.boundingRect(mask)
        boxes.append([left + x, top + y, left + x + width, top + y + height])
    return np.ascontiguousarray(image[BLOCK:-BLOCK, BLOCK:-BLOCK]), boxes


def photograph_alone(folder: Path, number: int, count: int = 8) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for at, place in enumerate(
        np.random.default_rng(number).integers([WIDTH - BLOCK, HEIGHT - BLOCK], size=(count, 2))
    ):
        Image.fromarray(scene([(number, at * 360 / count, *place)])[0]).save(folder / f"{at}.png")


def photograph_together(folder: Path, numbers: Sequence[int], scenes: int, each: int) -> None:
    """With `boxes.csv`, which calls each block block-N."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    rows = ["path,label,left,top,right,bottom"]
    for at in range(scenes):
        cells = np.sort(rng.permutation(12)[:each])
        chosen = rng.choice(numbers, each, replace=each > len(numbers))
        places = np.column_stack([cells % 4 * 96, cells // 4 * 82]) + rng.integers(20, size=(each, 2))
        image, boxes = scene(
            (number, rng.uniform(0, 360), *place) for number, place in zip(chosen, places, strict=True)
        )
        Image.fromarray(image).save(folder / f"{at}.png")
        rows += [
            f"{at}.png,block-{number},{','.join(map(str, box))}" for number, box in zip(chosen, boxes, strict=True)
        ]
    (folder / "boxes.csv").write_text("\n".join(rows) + "\n")
