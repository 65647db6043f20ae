"""Choosing the labels of all tracks together, so that each is what the rest would predict of it.

The predictor is ridge regression, whose answer for a point that it was not fitted to has a closed form. So no track
vouches for itself, and whatever varies among the tracks of one class is learned to be ignored. The labels are soft,
and harden slowly (deterministic annealing; compare DIFFRAC, by Bach and Harchaoui, 2007).
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tck.base.neighbours import unit

RIDGE = 0.15  # for unit vectors
RIDGE_A_PICTURE = 0.05  # more, over a track's pictures: the mean of few is less sure
GIVEN_WORTH = 3.0  # a label of the user's, in guessed ones
STEPS = 80
STEP_SIZE = 0.25  # all labels move at once, and with whole steps two tracks would swap theirs for ever
TEMPERATURES = (0.5, 0.1)  # at the start and the end, in typical best scores
EVENNESS = 2.0  # a class with twice its share of the tracks has its odds quartered; none is owed any
SAME_CLIP = 0.5  # the share of its score that a track takes from the rest of its clip, across a doubtful cut


def agreed_chances(
    points: np.ndarray,
    sizes: np.ndarray,
    given: np.ndarray,
    leanings: np.ndarray,
    crowds: np.ndarray,
    clips: sparse.csr_array,
) -> np.ndarray:
    """[tracks, classes], for the tracks that come after the labelled ones among `points`.

    `sizes` count each point's pictures. `given` is [labelled, classes], and `leanings` are like the result: what
    other evidence says, in typical best scores. Those are taken within `crowds`, a number for each track, since
    footage from elsewhere scores lower throughout. `clips` is [tracks, tracks]: the shares in which each hears the
    rest of its clip.
    """
    count, classes = leanings.shape
    worth = np.repeat([GIVEN_WORTH, 1], [len(given), count])
    predict = LeftOut(unit(points), (RIDGE + RIDGE_A_PICTURE / sizes) / worth)
    targets = np.vstack([given - given.mean(axis=1, keepdims=True), np.zeros_like(leanings)])
    heard = sparse.diags(1 - SAME_CLIP * clips.sum(axis=1)) + SAME_CLIP * clips
    bias = np.zeros(classes)
    chances = leanings
    for temperature in np.interp(np.arange(STEPS), [0, 0.8 * STEPS], TEMPERATURES):
        scores = heard @ predict(targets)[len(given) :]
        typical = np.bincount(crowds, scores.max(axis=1))[crowds] / np.bincount(crowds)[crowds]
        logits = (scores / np.maximum(typical, 1e-9)[:, None] + leanings) / temperature
        for _ in range(3):
            crowding = (softmax(logits + bias, axis=1).sum(axis=0) + 0.1) / (count / classes + 0.1)
            bias -= (EVENNESS * np.log(crowding) + bias) / (1 + EVENNESS)
        chances = softmax(logits + bias, axis=1)
        targets[len(given) :] += STEP_SIZE * (chances - 1 / classes - targets[len(given) :])
    return chances


class LeftOut:
    """For each point: the prediction of a ridge regression, with an intercept, that is fitted to all the others."""

    def __init__(self, points: np.ndarray, noise: np.ndarray) -> None:
        self._scale = noise[:, None] ** -0.5
        weighted = np.pad(points, ((0, 0), (0, 1)), constant_values=1) * self._scale
        axes, lengths, _ = np.linalg.svd(weighted, full_matrices=False)
        self._root = axes * lengths / np.sqrt(lengths**2 + 1)  # times its transpose, the hat matrix
        self._leverage = np.sum(self._root**2, axis=1, keepdims=True)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        fitted = self._root @ (self._root.T @ (targets * self._scale)) / self._scale
        return np.asarray((fitted - self._leverage * targets) / (1 - self._leverage))
