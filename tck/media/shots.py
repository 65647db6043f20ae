"""Where one shot ends and the next begins: cuts and fades, from how frames differ from those before."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

T = TypeVar("T")

SIDE = 48  # frames are compared at this size, whatever the training size
# How far back each frame is compared. Only distinct frames count, so no dissolve has more, however slow it is.
LAGS = 48
DARK_REACH = 12  # frames either side of the bottom of a fade in which the picture must have been bright
WINDOW = 5  # frames either side of a step that are searched for a match across it
CUT = 2.0  # times the usual difference
AHEAD = 16  # frames after a step that bear on whether it is a cut
BATCH = 12  # frames that are judged together, to share the cost
DIMMED = 0.35  # of the brightness either side, at the bottom of a fade

LAYOUT, PALETTE, BANDS, DETAIL, EDGES = range(5)
# For layout, palette and bands: differences that are mere noise, and the most that motion usually makes.
NOISE = np.array([0.015, 0.04, 0.05])
MOTION = np.array([0.09, 0.25, 0.35])

_BELL = np.exp(-(np.linspace(-1.43, 1.43, SIDE) ** 2))
_CENTRE_WEIGHT = np.outer(_BELL, _BELL).ravel() / _BELL.sum() ** 2
_BAND_OFFSET = (np.arange(SIDE) * 4 // SIDE * 32)[:, None]
_SOFTEN = (np.eye(16) * 0.78 + (np.eye(16, k=1) + np.eye(16, k=-1)) * 0.11).astype(np.float32)


def small(frame: np.ndarray) -> np.ndarray:
    return cv2.resize(frame, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _cells(frame: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(frame.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


def is_blank(frame: np.ndarray) -> bool:
    """All black or all white. Any other flat colour may be a bare surface that is worth knowing."""
    cells = _cells(frame, SIDE // 2)
    return bool(np.ptp(cells) < 6 and not 20 < cells.mean() < 235)


def is_distinct(frame: np.ndarray, other: np.ndarray) -> bool:
    """Whether any patch changed by more than sensor noise and flicker do."""
    change = _cells(frame, SIDE // 2) - _cells(other, SIDE // 2)
    return bool(np.abs(change - np.clip(change.mean(), -4, 4)).max() > 6)


def _signatures(frame: np.ndarray) -> list[np.ndarray]:
    colours = cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb).astype(np.intp)
    bins = (colours >> 4) @ np.array([256, 16, 1])
    palette = np.bincount(bins.ravel(), _CENTRE_WEIGHT, 4096).astype(np.float32).reshape(16, 16, 16)
    palette = _SOFTEN @ (_SOFTEN @ palette @ _SOFTEN).reshape(16, 256)
    bands = np.bincount((_BAND_OFFSET + (colours[..., 0] >> 3)).ravel(), minlength=128).reshape(4, 32) / SIDE**2
    grey = colours[..., 0].astype(np.float32) / 255
    edges = cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F)
    signatures = [
        _cells(frame, 12) / (255 * np.sqrt(432)),
        np.sqrt(palette),
        np.sqrt(cv2.GaussianBlur(bands, (3, 1), 0.6)),
        grey / SIDE,
        edges / (np.linalg.norm(edges) + 0.02),
    ]
    return [signature.astype(np.float32).ravel() for signature in signatures]


class Differences:
    """Collects, frame by frame, the distance of each signature to those of the `LAGS` frames before."""

    def __init__(self) -> None:
        self.recent: list[np.ndarray] = []
        self.rows: list[np.ndarray] = []
        self.levels: list[tuple[float, float, float]] = []  # brightness, the energy in edges, and the brightest patch
        self.forgotten = 0
        self._last: np.ndarray | None = None

    @property
    def count(self) -> int:
        return self.forgotten + len(self.rows)

    def forget_all_but(self, count: int) -> None:
        self.forgotten += max(0, len(self.rows) - count)
        del self.rows[:-count], self.levels[:-count]

    def add_if_distinct(self, frame: np.ndarray | None) -> bool:
        if frame is None or (self._last is not None and not is_distinct(frame, self._last)):
            return False
        self.add(frame)
        return True

    def add(self, frame: np.ndarray) -> None:
        self._last = frame
        signatures = _signatures(frame)
        count = self.count
        self.recent = self.recent or [np.zeros((LAGS, len(signature)), np.float32) for signature in signatures]
        newest_first = (count - 1 - np.arange(LAGS)) % LAGS
        row = np.empty((len(signatures), LAGS), np.float16)
        for kind, (ring, signature) in enumerate(zip(self.recent, signatures, strict=True)):
            squared = np.einsum("ij,ij->i", ring, ring) - 2 * (ring @ signature) + signature @ signature
            row[kind] = np.sqrt(np.maximum(squared, 0))[newest_first]
            ring[count % LAGS] = signature
        row[:, count:] = np.inf
        self.rows.append(row)
        detail = float(np.mean(cv2.Laplacian(frame, cv2.CV_32F) ** 2))
        self.levels.append((float(frame.mean()), detail, float(_cells(frame, 12).max())))

    def table(self) -> np.ndarray:
        """[frame, signature, lag - 1]; infinite where the lag reaches before the first frame."""
        return np.stack(self.rows)


def may_be_cut(differences: Differences) -> bool:
    """Whether the newest frame stands out enough that the exact frame of the change is worth finding."""
    steps = np.array([row[:3, 0] for row in differences.rows[-WINDOW - 1 :]], np.float32)
    return bool(_ratio(steps[-1:], np.minimum(steps[:-1].min(axis=0), MOTION))[0] > 0.8 * CUT) or len(steps) < 4


def _ratio(gap: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.cbrt(np.prod(gap / (usual + NOISE), axis=1))


def seam_strength(table: np.ndarray) -> np.ndarray:
    """How much the step into each frame looks like a cut.

    The closest match between the frames just before and just after, over what is usual nearby. A jerk
    or a flash scores low, because some earlier frame still matches some later one.
    """
    count = len(table)
    if count < 2:
        return np.zeros(count, np.float32)
    gap = np.full((count, 3), np.inf, np.float32)
    for ahead in range(min(WINDOW, count)):
        gap[: count - ahead] = np.minimum(gap[: count - ahead], table[ahead:, :3, ahead : ahead + WINDOW].min(2))
    nearby = sliding_window_view(np.pad(gap[1:], ((6, 6), (0, 0)), mode="reflect"), 13, axis=0)
    usual = np.minimum(np.median(nearby, axis=2), MOTION)
    # Two things can share their colours, so a leap in layout counts even alone.
    strength = np.maximum(_ratio(gap[1:], usual), 0.9 * (gap[1:] / (usual + NOISE))[:, LAYOUT])
    return np.concatenate([[0], strength]).astype(np.float32)


def find_cuts(table: np.ndarray, seam: np.ndarray) -> np.ndarray:
    """True at the first frame after each hard cut."""
    peak = seam >= sliding_window_view(np.pad(seam, 2), 5).max(axis=1)
    # Shots of a frame or two have no neighbours to compare with, so there only an abrupt step shows the cut.
    cuts = (peak & (seam > CUT)) | _is_abrupt(table)
    cuts[0] = False
    return cuts


def _is_abrupt(table: np.ndarray) -> np.ndarray:
    """True for a frame that differs from the one before by more than any motion makes."""
    steps = table[:, :3, 0].astype(np.float32)
    return (_ratio(steps, MOTION) > 1.15 * CUT) | ((steps[:, LAYOUT] > 0.2) & (steps[:, PALETTE] > 1.25))


def find_fades(differences: Differences) -> np.ndarray:
    """True for frames that are a blend of two unrelated pictures, or of a picture and darkness."""
    table = differences.table()
    brightness, detail, highlight = np.array(differences.levels).T
    fading = np.zeros(len(table), bool)
    for half in (1, 2, 3, 4, 6, 9, 12, 16, 20, 24):
        ends = np.arange(2 * half, len(table))
        whole, first, second = (
            table[rows, DETAIL, lag - 1].astype(np.float32) ** 2 + 1e-9
            for rows, lag in ((ends, 2 * half), (ends - half, half), (ends, half))
        )
        # Where the middle frame lies along the line between the two ends, and how far off that line.
        along = (first + whole - second) / (2 * whole)
        off = first / whole - along**2
        before = brightness[ends - 2 * half]
        after = brightness[ends]
        dimmed = np.minimum(before, after) < DIMMED * np.maximum(before, after)
        unrelated = (table[ends, LAYOUT, 2 * half - 1] > 0.07) & (dimmed | (table[ends, EDGES, 2 * half - 1] > 1.1))
        # Things that move during a dissolve take it off the line, but a blend still has fainter edges than its ends.
        faint = detail[ends - half] < 0.34 * (detail[ends - 2 * half] + detail[ends])
        halfway = (np.abs(along - 0.5) < 0.16) & (table[ends, PALETTE, 2 * half - 1] > 0.65)
        blended = (off < 0.04) | ((off < 0.16) & faint & halfway & (half <= DARK_REACH))
        fading[ends[unrelated & blended & (np.abs(along - 0.5) < 0.36)] - half] = True
    around = np.pad(fading, 1)
    fading &= around[:-2] | around[2:]  # motion can fake one such frame, but hardly two in a row
    # However things move meanwhile, a fade through black dims even the highlights, which a dark thing leaves alone.
    nearby = sliding_window_view(np.pad(highlight, DARK_REACH), DARK_REACH + 1).max(axis=1)
    fading |= highlight < DIMMED * np.minimum(nearby[: len(table)], nearby[DARK_REACH:])
    # A fade lasts for as long as the brightness keeps going the same way.
    trend = np.sign(np.diff(brightness)) * (np.abs(np.diff(brightness)) > 1.5)
    for ramp in np.split(np.arange(len(trend)), np.flatnonzero(np.diff(trend)) + 1):
        if len(ramp) and trend[ramp[0]] and fading[ramp[1:]].any():
            ends = np.array([ramp[0], ramp[-1] + 1])
            if brightness[ends].min() < DIMMED * brightness[ends].max():
                fading[ramp[1:]] = fading[ends[brightness[ends].argmin()]] = True
    return fading


def numbered_shots(frames: Iterable[tuple[T, np.ndarray | None]]) -> Iterator[tuple[T, int]]:
    """Gives each item the number of its shot, from its `small` picture, at most AHEAD + BATCH frames after it came.

    A whole fade starts one shot.
    """
    differences = Differences()
    waiting: list[tuple[T, int]] = []  # each with the row of the differences that it looks like
    shot = 0
    begun = 0  # the row at which this shot began

    def settle(count: int) -> Iterator[tuple[T, int]]:
        nonlocal shot, begun
        starts = _shot_starts(differences, after=begun)
        for item, row in waiting[:count]:
            # A slow fade may be known for one only once it has gone by. The shot then starts late.
            if due := [start for start in starts if begun < start <= row]:
                shot += 1
                begun = due[-1]
            yield item, shot
        del waiting[:count]
        differences.forget_all_but(2 * LAGS)

    for item, picture in frames:
        differences.add_if_distinct(picture)
        waiting.append((item, differences.count - 1))
        if len(waiting) == AHEAD + BATCH:
            yield from settle(BATCH)
    if waiting:
        yield from settle(len(waiting))


def _shot_starts(differences: Differences, after: int) -> list[int]:
    """The rows of the cuts and fades, but for a fade that row `after` was in and rows too old to be judged."""
    table = differences.table()
    fading = find_fades(differences)
    starts = find_cuts(table, seam_strength(table)) & ~fading
    brightness = np.array(differences.levels)[:, 0]
    for fade in np.split(np.arange(len(table)), np.flatnonzero(np.diff(fading)) + 1):
        if fading[fade[0]] and differences.forgotten + fade[0] > after:
            starts[_turning_point(fade, brightness) :][:1] = True
    starts[: min(differences.forgotten, AHEAD)] = False
    return (differences.forgotten + np.flatnonzero(starts)).tolist()


def _turning_point(fade: np.ndarray, brightness: np.ndarray) -> int:
    """Where the next scene starts: as the light returns, or halfway through a dissolve. It may be yet to come."""
    # A slow fade is known piece by piece, so its darkest frame may lie beyond this piece.
    darkest = int(fade[0] + brightness[fade[0] : fade[-1] + DARK_REACH].argmin())
    if brightness[darkest] >= DIMMED * brightness[: fade[-1] + 1].max():
        return int(fade[len(fade) // 2])
    brighter = np.flatnonzero(brightness[darkest:] > brightness[darkest])
    return darkest + int(brighter[0]) if len(brighter) else len(brightness)


def numbered_at_once(frames: Iterable[tuple[T, np.ndarray | None]]) -> Iterator[tuple[T, int]]:
    """As `numbered_shots`, with no wait. It finds only a cut that is plain without the frames that follow."""
    differences = Differences()
    shot = 0
    for item, picture in frames:
        if differences.add_if_distinct(picture) and differences.count > 1:
            differences.forget_all_but(1)
            shot += bool(_is_abrupt(differences.table())[0])
        yield item, shot
