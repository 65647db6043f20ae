"""Choosing the pseudo-labels of all tracks together, so that each is what the rest would predict of it.

The predictor is ridge regression, whose answer for a point that it was not fitted to has a closed form. So no track
vouches for itself, and whatever varies among the tracks of one class is learned to be ignored. The labels are soft,
and harden slowly (deterministic annealing; compare DIFFRAC, by Bach and Harchaoui, 2007).

Labels that have hardened agree with each other, right or not. So the choice is made several times, each from a random
half of the features, and a label is only as sure as those guesses agree (random subspaces; Ho, 1998).
"""

import numpy as np
from scipy.special import softmax

from tck.base.neighbours import unit

RIDGE = (0.05, 0.15)  # for unit vectors: the variance of a given label, and of a guessed one, which is less sure
# Among many tracks, any natural split is predictable: by day and night as well as by class. Only the given labels say
# which is meant, so all the guessed ones together weigh no more than this many for each of those.
GUESSES_A_LABEL = 2
SUBSPACES = 8
BOLDNESS = 1.5  # a power of the guesses' mean: each sees only half, so together they are right more often than each
TEMPERATURES = np.linspace(0.5, 0.1, 60)  # of each step, in typical best scores
STEP_SIZE = 0.25  # all labels move at once, and with whole steps two tracks would swap theirs for ever
EVENNESS = 2.0  # a class with twice its share of the tracks has its odds quartered; none is owed any
MOST_BIAS = 1.5  # in log odds, so that evenness settles only close calls


def agreed_chances(points: np.ndarray, given: np.ndarray, prior: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[tracks, classes], for the tracks that come after the labelled ones among `points`.

    `given` is [labelled, classes]. `prior` is like the result: what other evidence says, in typical best scores.
    `counts` are the tracks that each class has already.
    """
    rng = np.random.default_rng(0)
    halves = (rng.permutation(points.shape[1])[::2] for _ in range(SUBSPACES))
    votes = sum(_annealed(points[:, half], given, prior, counts) for half in halves) ** BOLDNESS
    return np.asarray(votes / np.sum(votes, axis=1, keepdims=True))


def _annealed(points: np.ndarray, given: np.ndarray, prior: np.ndarray, counts: np.ndarray) -> np.ndarray:
    classes = given.shape[1]
    crowd = max(len(prior) / (GUESSES_A_LABEL * len(given)), 1)
    noise = np.repeat([RIDGE[0], crowd * RIDGE[1]], [len(given), len(prior)])
    centre = points[: len(given)].mean(axis=0)  # that of all points would be the class that is filmed most
    predict = LeftOut(unit(points - centre), noise, given - given.mean(axis=1, keepdims=True))
    targets = np.zeros_like(prior)
    bias = np.zeros(classes)
    for temperature in TEMPERATURES:
        scores = predict(targets)
        logits = (scores / max(scores.max(axis=1).mean(), 1e-9) + prior) / temperature
        taken = softmax(logits + bias, axis=1).sum(axis=0) + counts + 0.1  # so that an absent class has a logarithm
        bias = np.clip(EVENNESS / (1 + EVENNESS) * (bias - np.log(taken / taken.mean())), -MOST_BIAS, MOST_BIAS)
        chances = softmax(logits + bias, axis=1)
        targets += STEP_SIZE * (chances - 1 / classes - targets)
    return np.asarray(chances)


class LeftOut:
    """For each track: the prediction of a ridge regression, with an intercept, that is fitted to all other points.

    The points begin with those whose targets are `fixed`.
    """

    def __init__(self, points: np.ndarray, noise: np.ndarray, fixed: np.ndarray) -> None:
        fixed_scale, self._scale = np.split(noise[:, None] ** -0.5, [len(fixed)])
        weighted = np.pad(points, ((0, 0), (0, 1)), constant_values=1) * noise[:, None] ** -0.5
        axes, lengths, _ = np.linalg.svd(weighted, full_matrices=False)
        root = axes * lengths / np.sqrt(lengths**2 + 1)  # times its transpose, the hat matrix
        self._root = root[len(fixed) :]
        self._from_fixed = root[: len(fixed)].T @ (fixed * fixed_scale)
        self._leverage = np.sum(self._root**2, axis=1, keepdims=True)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """From the tracks' own."""
        fitted = self._root @ (self._from_fixed + self._root.T @ (targets * self._scale)) / self._scale
        return np.asarray((fitted - self._leverage * targets) / (1 - self._leverage))
