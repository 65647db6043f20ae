"""One clip, decoded once: the frames worth training on go to a file, and what is known of them to a `Clip`."""

import hashlib
import itertools
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from tck.data import motion
from tck.data.pictures import Picture, content_key
from tck.errors import TckError
from tck.media import shots
from tck.media.images import Framing, fitted_shape
from tck.media.video import Clock, Frame, Reader

CHANNELS = 4  # RGB, and the mask of what moves
PAN = 0.4  # of the frame: once the view has slid this far, it may show another thing
FADE_REMNANT = 0.4  # seconds: a "shot" this short that touches a fade is more of that fade
HELD = 1.0  # seconds: a picture that stays this long is a scene, even if a fade ended on it
MASK_LAGS = (-3, -1, 1, 3)

# A track is the part of a shot over which the camera stays on one thing.
FRAME_FACTS = np.dtype(
    [
        *((name, "i4") for name in ("slot", "index", "shot", "track", "length", "mask_length")),
        *(("time", "f8"), ("seam", "f4"), ("key", "i8")),
    ]
)


@dataclass
class Clip:
    name: str
    file: Path  # the kept frames, packed one after another
    kept: np.ndarray  # FRAME_FACTS, a row for each frame that training sees
    width: int
    height: int
    frames: int
    seconds: float
    cuts: list[int]
    dropped: dict[str, int]
    warnings: list[str]

    @property
    def ends(self) -> np.ndarray:
        return np.cumsum(self.kept["length"] + self.kept["mask_length"], dtype=np.int64)

    def pictures(self) -> list[Picture]:
        places = zip(self.ends.tolist(), self.kept["length"].tolist(), self.kept["mask_length"].tolist(), strict=True)
        return [Picture(self.file, end - length - mask, length, mask) for end, length, mask in places]


@dataclass
class Scan:
    """What one pass of the decoder learns about the frames that it writes out."""

    index: list[int] = field(default_factory=list)
    time: list[float] = field(default_factory=list)
    onset: list[int] = field(default_factory=list)  # the frame since the last one written that changed most
    after_gap: list[bool] = field(default_factory=list)  # whether there was one since the last one written
    shapes: list[tuple[int, int]] = field(default_factory=list)
    blank: list[bool] = field(default_factory=list)
    differences: shots.Differences = field(default_factory=shots.Differences)
    dropped: Counter[str] = field(default_factory=Counter)
    shape: tuple[int, int] = (0, 0)
    seconds: float = 0.0


def ingest(reader: Reader, file: Path, size: int, every_frame: bool, framing: Framing = "whole") -> Clip:
    with tempfile.TemporaryFile(dir=file.parent) as output:
        scan = _scan(reader, output, size, every_frame, framing)
        if reader.decoded < 2:
            raise TckError(f"{reader.name}: has only one frame. Give footage of two or more, or use it as a photo.")
        facts = np.zeros(len(scan.index), FRAME_FACTS)
        facts["slot"] = np.arange(len(facts))
        facts["index"] = scan.index
        facts["time"] = scan.time
        cuts: list[int] = []
        if not every_frame:
            facts, cuts = _split_into_shots(facts, scan)
            _follow_motion(facts, output, size)
        _pack(facts, scan, output, file, size)
    warnings = reader.warnings()
    if len(np.unique(facts["track"])) == len(facts):
        warnings.append("shows nothing moving within a shot, so teaches nothing by coherence; film things turning")
    height, width = scan.shape
    dropped = {reason: count for reason, count in scan.dropped.items() if count}
    return Clip(reader.name, file, facts, width, height, reader.decoded, scan.seconds, cuts, dropped, warnings)


def _scan(reader: Reader, output: BinaryIO, size: int, every_frame: bool, framing: Framing) -> Scan:
    scan = Scan()
    clock = Clock()
    previous = None
    since: list[Frame] = []  # frames that the clock passed over, looked at only if a cut may lie among them
    after_gap = False
    last_time = 0.0
    waits = Counter[float]()
    for frame in reader:
        scan.shape = scan.shape if frame.index else frame.shape
        waits[round(frame.time - last_time, 3)] += frame.index > 0
        after_gap |= frame.after_gap
        last_time = frame.time
        if not every_frame and not clock.takes(frame.time):
            scan.dropped["rate"] += 1
            since = [*since[-19:], frame]
            continue
        pixels = frame.fitted(size, framing)
        onset = frame.index
        if not every_frame:
            current = shots.small(pixels)
            if not scan.differences.add_if_distinct(current):
                scan.dropped["idle"] += 1
                since = []
                previous = current
                continue
            if since and previous is not None and shots.may_be_cut(scan.differences):
                run = [previous, *(shots.small(passed.fitted(shots.SIDE, framing)) for passed in since), current]
                jumps = [cv2.norm(before, after) for before, after in itertools.pairwise(run)]
                onset = [*since, frame][int(np.argmax(jumps))].index
            scan.blank.append(shots.is_blank(current))
            previous = current
        output.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).tobytes())
        scan.index.append(frame.index)
        scan.time.append(frame.time)
        scan.shapes.append(frame.framed_shape(framing))
        scan.onset.append(onset)
        scan.after_gap.append(after_gap)
        since = []
        after_gap = False
    scan.seconds = last_time + waits.most_common(1)[0][0]
    return scan


def _split_into_shots(facts: np.ndarray, scan: Scan) -> tuple[np.ndarray, list[int]]:
    table = scan.differences.table()
    facts["seam"] = shots.seam_strength(table)
    blank = np.array(scan.blank)
    fading = _without_held_ends(shots.find_fades(scan.differences), scan) & ~blank
    gap = np.array(scan.after_gap)
    keep = ~(blank | fading)
    is_sudden = shots.find_cuts(table, facts["seam"]) | gap
    starts = is_sudden | np.concatenate([[False], ~keep[:-1]])
    facts["shot"] = np.cumsum(starts)
    for shot in np.split(np.arange(len(facts)), np.flatnonzero(starts)):
        held = shot[keep[shot]]
        if 0 < len(held) <= 4 and held[-1] + 1 < len(facts):
            brief = facts["time"][held[-1] + 1] - facts["time"][held[0]] <= FADE_REMNANT
            touches_fade = not keep[max(held[0] - 1, 0) : held[-1] + 2].all()
            keep[held] = not (brief and touches_fade)
    keep[0] |= not keep.any()  # a clip of darkness can still be a "nothing there" class
    scan.dropped.update(blank=int((~keep & blank).sum()), fade=int((~keep & ~blank).sum()))
    facts = facts[keep]
    _, firsts, facts["shot"] = np.unique(facts["shot"], return_index=True, return_inverse=True)
    # After a fade a still scene's first frames are dropped as idle, but its shot has begun.
    follows_fade = np.roll(fading, 1) & ~is_sudden
    onsets = np.where(follows_fade, np.roll(scan.index, 1) + 1, scan.onset)
    return facts, onsets[facts["slot"][firsts[1:]]].tolist()


def _without_held_ends(fading: np.ndarray, scan: Scan) -> np.ndarray:
    """Idle frames are dropped, so a still scene may have no frame but the one that ends the fade into it."""
    is_held = np.diff(scan.time, append=scan.seconds) >= HELD
    brightness = np.array(scan.differences.levels)[:, 0]
    is_lit = brightness >= shots.DIMMED * brightness[np.minimum(np.arange(len(fading)) + 1, len(fading) - 1)]
    is_last = fading & ~np.append(fading[1:], False)
    return fading & ~(is_last & is_held & is_lit)


def _follow_motion(facts: np.ndarray, file: BinaryIO, size: int) -> None:
    """Writes each frame's subject mask into the file, and starts a track where the view has slid away."""
    slots = facts["slot"].tolist()
    shot = facts["shot"].tolist()

    @lru_cache(maxsize=16)
    def load(row: int) -> tuple[np.ndarray, np.ndarray]:
        frame = _read_slot(file, slots[row], size)
        return frame, motion.working_copy(frame)

    track = -1
    slid = np.zeros(2)
    for row in range(len(facts)):
        frame, working = load(row)
        continues = row > 0 and shot[row - 1] == shot[row]
        if continues:
            slid += motion.travel(load(row - 1)[1], working)
        if not continues or np.abs(slid).max() > PAN:
            track += 1
            slid = np.zeros(2)
        facts["track"][row] = track
        near = [row + lag for lag in MASK_LAGS if 0 <= row + lag < len(facts) and shot[row + lag] == shot[row]]
        mask = motion.subject_mask(working, [load(other)[1] for other in near])
        file.seek(slots[row] * frame.nbytes)
        file.write(np.dstack([frame[..., :3], cv2.resize(mask, (size, size))]).tobytes())


def _read_slot(file: BinaryIO, slot: int, size: int) -> np.ndarray:
    length = size * size * CHANNELS
    file.seek(slot * length)
    return np.frombuffer(file.read(length), np.uint8).reshape(size, size, CHANNELS)


def _pack(facts: np.ndarray, scan: Scan, squares: BinaryIO, file: Path, size: int) -> None:
    """Writes the kept frames without their padding. Keys depend on the whole clip, so no two clips share one."""
    digest = hashlib.sha256()
    with file.open("wb") as pack:
        for fact in facts:
            height, width = fitted_shape(*scan.shapes[int(fact["slot"])], size)
            frame = _read_slot(squares, int(fact["slot"]), size)[(size - height) // 2 :, (size - width) // 2 :]
            picture = Picture.of(frame[:height, :width, :3], frame[:height, :width, 3])
            fact["length"] = picture.length
            fact["mask_length"] = picture.mask_length
            pack.write(picture.packed())
            digest.update(picture.packed())
    facts["key"] = [content_key(digest.digest() + index.tobytes()) for index in facts["index"]]
