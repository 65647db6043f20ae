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
    fellows = sparse.block_diag([sparse.csr_array((labelled, labelled)), clips > FELLOW], "csr")
    predict = LeftOut(unit(points), (RIDGE + RIDGE_A_PICTURE / sizes) / worth, fellows)
    targets = np.vstack([given - given.mean(axis=1, keepdims=True), np.zeros_like(leanings)])
    heard = sparse.diags(1 - SAME_CLIP * clips.sum(axis=1)) + SAME_CLIP * clips
    crowds = visits[labelled:]
    shares = 1 / (1 + (clips > FELLOW).sum(axis=1))  # the pieces of one take count as one
    answered = is_away[:labelled] @ given
    bias = np.zeros(classes)
    chances = leanings
    for temperature in np.interp(np.arange(STEPS), [0, 0.8 * STEPS], TEMPERATURES):
        scores = heard @ predict(targets)[labelled:]
        typical = np.bincount(crowds, scores.max(axis=1))[crowds] / np.bincount(crowds)[crowds]
        logits = (scores / np.maximum(typical, 1e-9)[:, None] + leanings) / temperature
        for _ in range(3):
            taken = shares @ softmax(logits + bias, axis=1) + answered + 0.1
            bias -= (EVENNESS * np.log(taken / taken.mean()) + bias) / (1 + EVENNESS)
        chances = softmax(logits + bias, axis=1)
        targets[labelled:] += STEP_SIZE * (chances - 1 / classes - targets[labelled:])
    return chances


class LeftOut:
    """For each point: the prediction of a ridge regression, with an intercept, that is fitted to all the others.

    A point's `fellows`, which are the true columns of its row, are left out with it.
    """

    def __init__(self, points: np.ndarray, noise: np.ndarray, fellows: sparse.csr_array) -> None:
        self._scale = noise[:, None] ** -0.5
        weighted = np.pad(points, ((0, 0), (0, 1)), constant_values=1) * self._scale
        axes, lengths, _ = np.linalg.svd(weighted, full_matrices=False)
        self._root = axes * lengths / np.sqrt(lengths**2 + 1)  # times its transpose, the hat matrix
        # From the residuals of the whole fit to those that each point has when it is left out.
        widening = sparse.lil_array(fellows.shape)
        for at, others in enumerate(sparse.lil_array(fellows).rows):
            out = [at, *others]
            widening[at, out] = np.linalg.inv(np.eye(len(out)) - self._root[out] @ self._root[out].T)[0]
        self._widening = widening.tocsr()

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        weighted = targets * self._scale
        residuals = weighted - self._root @ (self._root.T @ weighted)
        return np.asarray(targets - self._widening @ residuals / self._scale)
