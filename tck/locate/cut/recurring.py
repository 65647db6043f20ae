"""Where the thing is, from the teacher's patches: it recurs in its class's pictures, and not as their backdrop.

Scores are maps with a value for each patch, higher on the thing.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from tck.locate.cut.views import Point, cell_at

RIMS = 3  # a patch is backdrop if this many pictures have its like on their rim; a thing may touch one or two
STILL = 0.7  # of a usual patch's best match; if it matches so well in its own place, the camera did not move
MOVING = 0.15  # the score of a patch that moves, however like the rims it is
MOVED = 0.1  # by which a patch matches elsewhere better than in what stays, for it to be of something else
FOLDS = 6  # a picture is scored by a classifier that has learned from the other folds
RIDGE = 1e-3  # for each patch learned from; features have unit length
OTHER_THINGS = 0.5  # how much it counts to look like another class's thing, which is no backdrop either
ON_THING = 0.45  # of the peak score


def normalised(grids: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Patches less their mean over all the pictures, at unit length, so that a dot product is their likeness."""
    mean = np.mean([grid.mean(axis=(0, 1)) for grid in grids], axis=0)
    centred = (grid - mean for grid in grids)
    return [grid / np.maximum(np.linalg.norm(grid, axis=2, keepdims=True), 1e-6) for grid in centred]


def recurrence(
    grid: np.ndarray, own: Sequence[np.ndarray], others: Sequence[np.ndarray], empties: Sequence[np.ndarray]
) -> np.ndarray:
    """How much more each patch is like the rest of its `own` class's pictures than like backdrop.

    Two signs of backdrop count half each, since either can mislead. It lies on the rims of pictures, as the arm that
    reaches in does too. And it shows in the pictures of `others`, or never moves. An empty scene is both.
    """
    in_empties = [_best_match(grid, empty) for empty in empties]
    on_each_rim = [_best_match(grid, _rim(other)) for other in [grid, *own, *others]]
    if not own:
        # Nothing recurs, and other classes may be things of a kind with ours, so only the first sign is left.
        backdrop = np.max([*on_each_rim, *in_empties], axis=0)
        return np.median(backdrop) - backdrop
    on_rims = np.sort(on_each_rim, axis=0)[-RIMS:][0]
    recurs = np.median([_best_match(grid, other) for other in own], axis=0)
    in_others = [_best_match(grid, other) for other in others]
    in_place = [(grid * other).sum(axis=2) for other in own if other.shape == grid.shape]
    elsewhere = [np.median(likeness, axis=0) for likeness in (in_others, in_place) if likeness]
    if not others and not empties:
        if (moving := _moving(grid, own, recurs)) is not None:
            # The rims tell the thing from an arm, but cannot rule it out: on a belt, things come in over the rim.
            return moving * (MOVING + np.maximum(recurs - on_rims, 0))
        elsewhere.append(on_rims)
    backdrop = (np.max([on_rims, *in_empties], axis=0) + np.max([*elsewhere, *in_empties], axis=0)) / 2
    return recurs - backdrop


def _moving(grid: np.ndarray, own: Sequence[np.ndarray], recurs: np.ndarray) -> np.ndarray | None:
    """From 0 to 1, how unlike each patch is to the half of the scene that changes least, as to an empty one.

    None unless the camera is still and something moves.
    """
    if any(other.shape != grid.shape for other in own):
        return None
    in_place = np.array([(grid * other).sum(axis=2) for other in own])
    if np.median(in_place) < STILL * np.median(recurs):
        return None
    least = in_place.min(axis=0)
    matches = np.median([_best_match(grid, other[least >= np.median(least)]) for other in own], axis=0)
    unlike = cv2.medianBlur(recurs - matches, 3)  # DINOv2 scatters odd patches over a bare surface, anew each time
    return np.clip(relative(unlike), 0, 1) if _peak(unlike) > MOVED else None


def _best_match(grid: np.ndarray, patches: np.ndarray) -> np.ndarray:
    likeness = patches.reshape(-1, grid.shape[2]) @ grid.reshape(-1, grid.shape[2]).T
    return likeness.max(axis=0).reshape(grid.shape[:2])


def _rim(grid: np.ndarray) -> np.ndarray:
    return np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])


class Consensus:
    """Scores each picture by a ridge classifier of patches that learned from the guesses in other pictures.

    Guesses go wrong in different ways, so what they agree on is better than any of them.
    """

    def __init__(self, grids: Sequence[np.ndarray], labels: Sequence[str]) -> None:
        self.grids = grids
        self.classes = np.unique(labels, return_inverse=True)[1]
        self.folds = np.argsort(np.argsort(self.classes, kind="stable")) % FOLDS
        width = grids[0].shape[2] + 1
        self.products = np.zeros((FOLDS, width, width))
        for grid, fold in zip(grids, self.folds, strict=True):
            rows = _with_constant(grid)
            self.products[fold] += rows.T @ rows

    def scores(self, guesses: Sequence[np.ndarray]) -> list[np.ndarray]:
        """`guesses` say how much of each patch the thing covers."""
        sums = np.zeros((*self.products.shape[:2], self.classes.max() + 1))
        for grid, guess, fold, number in zip(self.grids, guesses, self.folds, self.classes, strict=True):
            sums[fold, :, number] += guess.ravel().astype(np.float32) @ _with_constant(grid)
        weights = [self._fitted_without(fold, sums) for fold in range(FOLDS)]
        return [
            (_with_constant(grid) @ weights[fold][:, number]).reshape(grid.shape[:2])
            for grid, fold, number in zip(self.grids, self.folds, self.classes, strict=True)
        ]

    def _fitted_without(self, fold: int, sums: np.ndarray) -> np.ndarray:
        """[features, classes]"""
        products = self.products.sum(axis=0) - self.products[fold]
        patches = products[-1, -1]
        weights = np.linalg.solve(products + RIDGE * patches * np.eye(len(products)), sums.sum(axis=0) - sums[fold])
        of_others = weights.sum(axis=1, keepdims=True) - weights
        return (weights + OTHER_THINGS * of_others).astype(np.float32)


def _with_constant(grid: np.ndarray) -> np.ndarray:
    rows = grid.reshape(-1, grid.shape[2])
    return np.column_stack([rows, np.ones(len(rows), np.float32)])


def relative(scores: np.ndarray) -> np.ndarray:
    """As shares of the peak."""
    return scores / max(_peak(scores), 1e-6)


def _peak(scores: np.ndarray) -> float:
    """Which one stray patch does not set."""
    return float(np.sort(scores, axis=None)[-3:].mean())


def strongest_region(scores: np.ndarray, point: Point | None = None) -> np.ndarray:
    """The connected patches that hold the most score, or those that hold the `point`."""
    strength = relative(scores) - ON_THING
    count, parts = cv2.connectedComponents((strength > 0).view(np.uint8))
    if count < 2:
        return scores == scores.max()
    pointed_at = parts[cell_at(point, parts.shape)] if point else 0
    return parts == (pointed_at or 1 + np.bincount(parts.ravel(), strength.ravel())[1:].argmax())
