"""Whether a camera that sends pictures can see: it may be blank, frozen or moved."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

from tck.data.zones import could_be_squeezed
from tck.live.anchor import Anchor, Placing, edges_of
from tck.live.belt import Belt
from tck.live.settings import CameraSettings
from tck.media.blind import is_featureless
from tck.media.source import Sample
from tck.media.stillness import changed_cells, is_grey
from tck.model.answers import Box

Problem = Literal["blank", "frozen", "moved"]
CAUSES: dict[Problem, str] = {
    "blank": "It shows nothing. Check its lens and its light.",
    "frozen": "It repeats one picture. Restart the camera.",
    "moved": "It no longer points where it did. Turn it back, or draw its zones and lines again and restart.",
}
LASTING = 10.0  # seconds for which a fault must last to be a problem; a hand or a van passes sooner
EVERY = 0.5  # seconds between checks, unless much of the picture changes
MUCH = 0.25  # of its cells
SETTLING = 1.0  # seconds for which the edges must stay put at the start, to be those of a fixed scene
BUSY_SECONDS = 3.0  # for which they may be lost among moving things, where a line is there to count those
FOLLOWED = 0.05  # of the picture: the largest shift that zones and lines follow
SAME_SCENE = 0.25  # the correlation of edges; two unrelated scenes reach about half of that
TRACE = 0.12  # and where it was, that is left of a scene in a new light
NEW_LIGHT = 1.5  # times as bright or as dark
BLACK, WHITE = 20, 250  # grey levels; a flat picture between them may be of a plain table, in a zone


class Sight:
    """`problem` is one that has lasted. `doubt` is what the last frame showed, and already stops its answers."""

    def __init__(self, camera: CameraSettings) -> None:
        self.problem: Problem | None = None
        self.doubt: Problem | None = None
        self.shift = np.zeros(2)  # that is being followed, in shares of the width and the height
        self._camera = camera
        self._is_placed = bool(camera.zone or camera.line)  # else it may point wherever it likes
        self._anchor: Anchor | None = None
        self._is_fixed = False  # whether the anchor has been seen to stay put
        self._anchored = self._placed = self._doubted = -math.inf  # times
        self._checked: Sample | None = None
        self._last_placing: Placing | None = None
        self._light = (1.0, False)  # the brightness and greyness when it was last placed
        self._is_blank = self._is_moved = False
        self._jumps = 0
        self._belt = Belt()

    def look(self, sample: Sample, things: Iterable[Box]) -> None:
        """`things` are the boxes of what was last found, which are no part of the scene."""
        before = self._checked
        changed = changed_cells(sample.thumbnail, before.thumbnail if before else None).mean()
        if before and sample.time - before.time < EVERY and changed < MUCH and not self.doubt:
            return
        self._checked = sample
        is_extreme = not BLACK < sample.thumbnail.mean() < WHITE
        self._is_blank = (is_extreme or self._is_fixed or not self._is_placed) and is_featureless(sample.picture)
        if self._is_blank:
            return
        if self._is_placed:
            is_turned = not could_be_squeezed(sample.picture.shape, sample.shape)
            self._is_moved = is_turned or self._has_moved(sample, things, changed < MUCH)

    @property
    def is_lost(self) -> bool:
        return self._is_moved and not self._is_blank

    def judge(self, sample: Sample, is_named: bool) -> None:
        """After `look`. A flat picture that the model names is one that it was taught, such as an empty lightbox."""
        is_blank = self._is_blank and not is_named
        doubt: Problem | None = (
            "blank" if is_blank else "moved" if self.is_lost else "frozen" if sample.frozen else None
        )
        if doubt != self.doubt:
            self._doubted = sample.time
        self.doubt = doubt
        if doubt in (None, "frozen") or sample.time - self._doubted >= LASTING:
            self.problem = doubt

    def steadied(self, sample: Sample) -> Sample:
        """The picture moved back by the shift, which is as good as moving the zones and lines with it.

        Where the scene jumps a new shot begins, since the things that jump with it have crossed no line.
        """
        sample = dataclasses.replace(sample, shot=sample.shot + self._jumps)
        if not self.shift.any():
            return sample
        size = sample.picture.shape[1::-1]
        matrix = np.column_stack([np.eye(2), np.round(-self.shift * size)])
        picture = cv2.warpAffine(sample.picture, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return dataclasses.replace(sample, picture=picture)

    def _has_moved(self, sample: Sample, things: Iterable[Box], is_at_rest: bool) -> bool:
        edges = edges_of(sample.picture)
        fixed = self._fixed_parts(edges.shape, sample.shape, things) * self._belt.clear_of(edges.shape)
        if self._anchor is None or not self._anchor.has_edges or not self._anchor.fits(edges):
            return self._anchor_on(edges, fixed, sample)
        placing = self._anchor.place(edges, fixed, self.shift)
        before, self._last_placing = self._last_placing, placing
        is_found = placing.likeness > SAME_SCENE
        is_steady = before is not None and placing.agrees_with(before)
        if self._camera.line and self._belt.is_learned(edges, is_found and not is_steady, sample.time):
            return self._anchor_on(edges, fixed * self._belt.clear_of(edges.shape), sample)
        has_jumped = is_found and not placing.has_stayed and (before is None or before.has_stayed or is_steady)
        self._jumps += self._is_fixed and has_jumped
        is_followed = self._is_fixed and is_steady and np.abs(placing.shift).max() <= FOLLOWED
        if is_found and (placing.has_stayed or is_followed):
            self._anchor.adapt(edges, fixed, placing.shift, sample.time - self._placed)
            self._is_fixed |= sample.time - self._anchored >= SETTLING
            self.shift = placing.shift
            self._placed = sample.time
            self._light = _light_of(sample)
            return False
        is_busy = not is_at_rest and not is_steady and sample.time - self._placed > BUSY_SECONDS
        is_relit = not is_found and is_at_rest and self._is_relit(sample, placing)
        if not self._is_fixed or (not self.problem and (is_relit or (is_busy and self._camera.line))):
            return self._anchor_on(edges, fixed, sample)
        return is_steady if is_found else is_at_rest or self._is_moved

    def _is_relit(self, sample: Sample, placing: Placing) -> bool:
        """In another light few of a scene's edges stay, but some do; in infrared, perhaps none."""
        brightness, grey = _light_of(sample)
        is_new = not 1 / NEW_LIGHT < brightness / self._light[0] < NEW_LIGHT
        return grey != self._light[1] or (is_new and placing.likeness_as_before > TRACE)

    def _anchor_on(self, edges: np.ndarray, fixed: np.ndarray, sample: Sample) -> Literal[False]:
        self._anchor = Anchor(edges, fixed, self.shift)
        self._is_fixed = False
        self._anchored = self._placed = sample.time
        self._light = _light_of(sample)
        self._last_placing = None
        return False

    def _fixed_parts(self, shape: tuple[int, ...], frame: tuple[int, int], things: Iterable[Box]) -> np.ndarray:
        scale = np.divide(shape, frame)[::-1]
        boxes = ([(left, top), (right, top), (right, bottom), (left, bottom)] for left, top, right, bottom in things)
        busy = np.zeros(shape, np.uint8)
        for outline in [*(zone.points for zone in self._camera.zone), *boxes]:
            cv2.fillPoly(busy, [np.round(np.multiply(outline, scale)).astype(np.int32)], (1,))
        return np.asarray(1 - cv2.dilate(busy, np.ones((3, 3), np.uint8)), np.float32)


def _light_of(sample: Sample) -> tuple[float, bool]:
    return float(sample.thumbnail.mean()) + 1, is_grey(sample.thumbnail)
