"""The regression on all features, against scikit-learn's; and where it sends each class."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tck.embedders.pretrained import sharpening
from tck.embedders.pretrained.new_classes import APART, LEFT_BEHIND, set_apart


@pytest.mark.parametrize("seed", range(3))
def test_it_is_a_ridge_regression_on_the_pictures_that_are_used(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(2, rng.uniform(0, 3, 90), (40, 90))
    used = rng.random(40) < 0.7
    wanted = rng.normal(size=(used.sum(), 3))
    deviations = features.std(axis=0)
    standard = (features - features.mean(axis=0)) / (deviations + sharpening.FAINT * deviations.mean())
    plain = Ridge(sharpening.RIDGE * (standard**2).sum(axis=1).mean(), fit_intercept=False).fit(standard[used], wanted)
    ours = sharpening.Regression(features).onto(wanted, used)
    assert ours(features) == pytest.approx(plain.predict(standard), abs=1e-4)


def test_a_class_is_drawn_in_about_its_middle_and_the_rest_stay():
    vectors = np.array([[0, 0], [10, 0], [3, 3], [4, 8.0]])
    moved = vectors + sharpening.drawn_in(vectors, np.array([2, 2, -1, -1]))
    assert moved == pytest.approx(np.array([[4, 0], [6, 0], [3, 3], [4, 8]]))


def test_each_new_class_gets_a_direction_of_its_own_that_nothing_uses():
    vectors = np.array([[2, 0, 0, 0], [0, 2, 0, 0], [2, 0, 0, 0], [0, 2, 0, 0.0]])
    moves = set_apart(vectors, np.array([-1, -1, 5, 7]))
    assert not moves[:2].any()
    assert moves[2:, :2] == pytest.approx(-LEFT_BEHIND * vectors[2:, :2])
    assert moves[2:, 2:] @ moves[2:, 2:].T == pytest.approx((2 * APART) ** 2 * np.eye(2))
