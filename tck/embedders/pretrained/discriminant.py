"""Temporal coherence in closed form: dividing out whatever varies within one thing, and keeping what parts things.

A thing is a class, or a track that has no label. This is Fisher's discriminant, as slow feature analysis
(Wiskott and Sejnowski, 2002) applies it to video.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.embedders.pretrained.layouts import Balance
from tck.embedders.pretrained.views import PLAIN, Views

SHRINKAGE = 0.05  # of the mean variance, so that a direction which never varied is not blown up
# A thing varies most in the features that it has, so among few things, dividing that out would lose the very features
# that part them. With this many the shrinkage is 1 more, and that falls with the square of their number.
FEW_THINGS = 4.5
JOINT_SHRINKAGE = 2.0  # the parts are white already; this only tempers what they share
OTHERS = 2.0  # the most that things which are not the user's count in the projection, all together, beside the classes


@dataclass(frozen=True)
class Recipe:
    weights: tuple[float, ...]  # of each part
    changes: frozenset[str]  # the kinds of change that leave a thing the same


@dataclass(frozen=True)
class Linear:
    centre: np.ndarray
    matrix: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) @ self.matrix


def things_of(examples: Examples) -> np.ndarray:
    """A number for each row, equal where the labels are, or else the track."""
    labels = examples.labels
    keys = np.column_stack([np.sort(labels, axis=1), np.where(labels[:, 0] < 0, examples.track, 0)])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def standing_of(examples: Examples) -> np.ndarray:
    """How much it matters to part each of `things_of` from the rest: 1 for a class, and no more for anything else.

    A track with no label has none. It may show a class after all, and then all its like would be drawn away from that.
    """
    firsts = np.unique(things_of(examples), return_index=True)[1]
    if not examples.classes:
        return np.ones(len(firsts))
    is_other = examples.is_other[firsts]
    of_other = min(1, OTHERS * len(examples.classes) / max(is_other.sum(), 1))
    return np.where(is_other, of_other, examples.labels[firsts, 0] >= 0)


def whitening(values: np.ndarray, things: np.ndarray, shrinkage: float) -> tuple[Linear, np.ndarray]:
    """A map after which the rows of one thing vary about equally in every direction; and the things' means."""
    _, thing, counts = np.unique(things, return_inverse=True, return_counts=True)
    means = sparse.csr_array((1 / counts[thing], (thing, np.arange(len(thing)))), dtype=np.float32) @ values
    residuals = values - means[thing]
    scatter = residuals.T @ residuals / len(residuals)
    identity = np.eye(values.shape[1], dtype=np.float32)
    least = shrinkage * scatter.diagonal().mean() + 1e-4 * means.var(axis=0).mean() + 1e-12
    return Linear(
        means.mean(axis=0), linalg.solve_triangular(linalg.cholesky(scatter + least * identity), identity)
    ), means


@dataclass(frozen=True)
class Whitened:
    """Each part, white and of about unit length. A row whose thing is -1 is left out of the fit."""

    maps: list[Linear]
    parts: list[np.ndarray]  # of every view
    used: np.ndarray  # the views that it was fitted on
    things: np.ndarray  # of those

    @classmethod
    def fit(cls, views: Views, things: np.ndarray, changes: frozenset[str], shrinkage: float = SHRINKAGE) -> "Whitened":
        used = np.flatnonzero(np.isin(views.change, [PLAIN, *changes]) & (things[views.row] >= 0))
        maps = []
        parts = []
        for part in views.parts:
            found = whitening(part[used], things[views.row[used]], shrinkage)[0]
            white = found(part)
            length = np.linalg.norm(white[used], axis=1).mean() + 1e-9
            maps.append(Linear(found.centre, found.matrix / length))
            parts.append(white / length)
        # Under a new light, colours land where none did before and would outshout the rest.
        parts[-1] = unit(parts[-1])
        return cls(maps, parts, used, things[views.row[used]])

    def joined(self, weights: tuple[float, ...], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.hstack([weight * part[rows] for weight, part in zip(weights, self.parts, strict=True)])

    def projection(self, weights: tuple[float, ...], width: int, standing: np.ndarray, balance: Balance) -> Linear:
        """From `joined` to the `width` directions that best part the things, as far as each has `standing`."""
        values = self.joined(weights, self.used)
        white, means = whitening(values, self.things, JOINT_SHRINKAGE)
        shares = standing[np.unique(self.things)].astype(np.float32)
        shares /= shares.sum()
        white = Linear(shares @ means, white.matrix)
        between = white(means) * np.sqrt(shares)[:, None]
        # Not the unlabelled pictures, or all that is new in their place would count as distance from the classes.
        own = values[standing[self.things] > 0]
        overall = white(own[:: len(own) // 2000 + 1])
        scatter = between.T @ between + balance.spare * overall.T @ overall / len(overall)
        variances, axes = linalg.eigh(scatter, subset_by_index=(max(0, len(scatter) - width), len(scatter) - 1))
        variances = np.maximum(variances[::-1], 0) + balance.spare
        axes = axes[:, ::-1]
        matrix = white.matrix @ (axes * np.sqrt(variances / (variances + 1)) / (variances + 1) ** balance.levelling)
        return Linear(white.centre, np.pad(matrix, ((0, 0), (0, width - matrix.shape[1]))))


def discriminant(
    views: Views, examples: Examples, recipe: Recipe, width: int, balance: Balance, hidden: np.ndarray | bool = False
) -> tuple[Whitened, Linear]:
    """Fitted to the rows that are not `hidden`."""
    standing = standing_of(examples)
    shrinkage = SHRINKAGE + (FEW_THINGS / np.count_nonzero(standing)) ** 2
    space = Whitened.fit(views, np.where(hidden, -1, things_of(examples)), recipe.changes, shrinkage)
    return space, space.projection(recipe.weights, width, standing, balance)
