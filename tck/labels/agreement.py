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
# What a label counts for in the regression, at home and in a visit. There all tracks are alike, so that one
# whose label is hard from the start would draw the rest to its class.
GIVEN_WORTH = (3.0, 0.15)
GUESSED_WORTH = (1.0, 0.5)
STEPS = 80
STEP_SIZE = 0.25  # all labels move at once, and with whole steps two tracks would swap theirs for ever
TEMPERATURES = (0.5, 0.1)  # at the start and the end, in typical best scores
EVENNESS = 2.0  # a class with twice its share of the tracks has its odds quartered; none is owed any
MOST_BIAS = 1.5  # in log odds, so that evenness settles only close calls
FELLOW = 0.08  # a track that is this much of the rest of a clip may be of the same take, and so cannot vouch
SAME_CLIP = 0.5  # the share of its score that a track takes from the rest of its clip, across a doubtful cut


def agreed_chances(
    points: np.ndarray,
    sizes: np.ndarray,
    given: np.ndarray,
    leanings: np.ndarray,
    visits: np.ndarray,
    clips: sparse.csr_array,
) -> np.ndarray:
    """[tracks, classes], for the tracks that come after the labelled ones among `points`.

    `sizes` count each point's pictures, and `visits` say which it belongs to, with 0 for home. `given` is [labelled,
    classes], and `leanings` are like the result: what other evidence says, in typical best scores. Those are taken
    within each visit, since footage from elsewhere scores lower throughout. `clips` is [tracks, tracks]: the shares
    in which each hears the rest of its clip.
    """
    labelled, classes = given.shape
    is_away = np.minimum(visits, 1)
    worth = np.concatenate([np.take(GIVEN_WORTH, is_away[:labelled]), np.take(GUESSED_WORTH, is_away[labelled:])])
    noise = (RIDGE + RIDGE_A_PICTURE / sizes) / worth
    predict = LeftOut(unit(points), noise, given - given.mean(axis=1, keepdims=True), clips > FELLOW)
    targets = np.zeros_like(leanings)
    heard = sparse.diags(1 - SAME_CLIP * clips.sum(axis=1)) + SAME_CLIP * clips
    leanings = np.maximum(leanings, heard @ leanings)  # a photo that matches one piece of a take speaks for the rest
    crowds = visits[labelled:]
    shares = 1 / (1 + (clips > FELLOW).sum(axis=1))  # the pieces of one take count as one
    answered = is_away[:labelled] @ given
    bias = np.zeros(classes)
    chances = leanings
    for temperature in np.interp(np.arange(STEPS), [0, 0.8 * STEPS], TEMPERATURES):
        scores = heard @ predict(targets)
        typical = np.bincount(crowds, scores.max(axis=1))[crowds] / np.bincount(crowds)[crowds]
        logits = (scores / np.maximum(typical, 1e-9)[:, None] + leanings) / temperature
        for _ in range(3):
            taken = shares @ softmax(logits + bias, axis=1) + answered + 0.1
            bias -= (EVENNESS * np.log(taken / taken.mean()) + bias) / (1 + EVENNESS)
            bias = np.clip(bias, -MOST_BIAS, MOST_BIAS)
        chances = softmax(logits + bias, axis=1)
        targets += STEP_SIZE * (chances - 1 / classes - targets)
    return chances


class LeftOut:
    """For each track: the prediction of a ridge regression, with an intercept, that is fitted to all other points.

    The points begin with those whose targets are `fixed`. A track's `fellows`, which are the true columns of its
    row, are left out with it.
    """

    def __init__(self, points: np.ndarray, noise: np.ndarray, fixed: np.ndarray, fellows: sparse.csr_array) -> None:
        fixed_scale, self._scale = np.split(noise[:, None] ** -0.5, [len(fixed)])
        weighted = np.pad(points, ((0, 0), (0, 1)), constant_values=1) * noise[:, None] ** -0.5
        axes, lengths, _ = np.linalg.svd(weighted, full_matrices=False)
        root = axes * lengths / np.sqrt(lengths**2 + 1)  # times its transpose, the hat matrix
        self._root = root[len(fixed) :]
        self._from_fixed = root[: len(fixed)].T @ (fixed * fixed_scale)
        # From the residuals of the whole fit to those that each track has when it is left out.
        widening = sparse.lil_array(fellows.shape)
        for at, others in enumerate(sparse.lil_array(fellows).rows):
            out = [at, *others]
            widening[at, out] = np.linalg.inv(np.eye(len(out)) - self._root[out] @ self._root[out].T)[0]
        self._widening = widening.tocsr()

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """From the tracks' own."""
        weighted = targets * self._scale
        residuals = weighted - self._root @ (self._from_fixed + self._root.T @ weighted)
        return np.asarray(targets - self._widening @ residuals / self._scale)
