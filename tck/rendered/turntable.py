"""A tiny renderer of painted blocks on a turntable, for the demo and the tests."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tck.media.encode import writing_video

PAINTS = np.array([(214, 69, 56), (240, 190, 60), (70, 160, 90), (60, 120, 210), (235, 235, 230), (140, 80, 170)])
LIGHT = np.array([-0.4, 0.6, 0.7])
BACKDROP = (38, 42, 50)
TILT = 0.35
OVERSAMPLE = 2


class Block:
    """A waisted or bulging prism. All blocks share their paints, so one side says little about the others."""

    def __init__(self, number: int) -> None:
        rng = np.random.default_rng(number)
        sides = int(rng.integers(4, 7))
        angles = np.arange(sides) * 2 * np.pi / sides
        outline = np.column_stack([np.cos(angles), np.zeros(sides), np.sin(angles) * rng.uniform(0.6, 1)])
        rings = [outline * rng.uniform(0.5, 0.8) + [0, height, 0] for height in (-0.65, rng.uniform(-0.2, 0.2), 0.65)]
        self.faces = [
            np.array([low[at - 1], high[at - 1], high[at], low[at]])
            for low, high in itertools.pairwise(rings)
            for at in range(sides)
        ] + [rings[-1][::-1]]
        self.paints = PAINTS[[*rng.integers(len(PAINTS), size=len(self.faces) - 1), 4]]

    def view(self, degrees: float, size: int = 96) -> np.ndarray:
        cos = np.cos(np.radians(degrees))
        sin = np.sin(np.radians(degrees))
        tilt = np.array([[1, 0, 0], [0, np.cos(TILT), -np.sin(TILT)], [0, np.sin(TILT), np.cos(TILT)]])
        camera = tilt @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        side = size * OVERSAMPLE
        image = np.full((side, side, 3), BACKDROP, np.uint8)
        faces = [face @ camera.T for face in self.faces]
        for at in np.argsort([face[:, 2].mean() for face in faces]):
            normal = np.cross(faces[at][1] - faces[at][0], faces[at][2] - faces[at][0])
            if normal[2] > 0:
                shade = 0.65 + 0.35 * normal @ LIGHT / np.linalg.norm(normal)
                corners = (side / 2 + faces[at][:, :2] * [1, -1] * side * 0.46).round().astype(np.int32)
                cv2.fillConvexPoly(image, corners, (self.paints[at] * shade).tolist())
        return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)


def photograph(folder: Path, number: int, angles: Iterable[int]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for angle in angles:
        Image.fromarray(Block(number).view(angle)).save(folder / f"{angle}.png")


def film(path: Path, numbers: Iterable[int], angles: range = range(0, 360, 10)) -> None:
    """One file, block after block."""
    with writing_video(path) as writer:
        for block in map(Block, numbers):
            for angle in angles:
                writer.write(block.view(angle))
