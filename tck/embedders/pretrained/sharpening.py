"""Drawing each class together, by a ridge regression on every pooled feature.

The discriminant reads only the features' main axes. A finder makes hundreds of copies of each thing, which are enough
to learn from all the rest too. The result is added to the last layer, so it costs nothing in use.
"""

import numpy as np
from scipy import linalg

from tck.embedders.pretrained.linear import Linear

MOST_PICTURES = 5000
RIDGE = 0.4  # of a picture's mean squared length
FAINT = 0.3  # of the mean deviation, that is added to each feature's, so that a nearly dead one is not blown up
DRAWN_IN = 0.8  # of the way to its class's middle; the rest still tells one view from another


class Regression:
    """From these pictures' features. It is solved in the dual, since there are more features than pictures."""

    def __init__(self, features: np.ndarray) -> None:
        standard = features.astype(np.float32)
        self._centre = standard.mean(axis=0)
        standard -= self._centre
        spread = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(standard))
        self._spread = spread + FAINT * spread.mean() + 1e-9
        standard /= self._spread
        self._standard = standard
        self._products = standard @ standard.T
        self._products[np.diag_indices(len(standard))] += RIDGE * self._products.diagonal().mean() + 1e-9

    def onto(self, wanted: np.ndarray, used: np.ndarray) -> Linear:
        """`wanted` has a row for each picture that is `used`."""
        shares = np.zeros((len(used), wanted.shape[1]), np.float32)
        factor = linalg.cho_factor(self._products[np.ix_(used, used)], overwrite_a=True)
        shares[used] = linalg.cho_solve(factor, wanted.astype(np.float32))
        return Linear(self._centre, self._standard.T @ shares / self._spread[:, None])


def drawn_in(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How each vector is to move. One whose label is -1 stays."""
    moves = np.zeros_like(vectors)
    for label in np.unique(labels[labels >= 0]):
        own = labels == label
        moves[own] = DRAWN_IN * (vectors[own].mean(axis=0) - vectors[own])
    return moves
