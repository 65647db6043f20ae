"""Where an embedder sends each new class, and its regression against scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tck.embedders.pretrained.new_classes import APART, FAINT, LEFT_BEHIND, RIDGE, regression, set_apart


@pytest.mark.parametrize("seed", range(3))
def test_it_is_a_ridge_regression_on_standardised_features(seed):
    rng = np.random.default_rng(seed)
    features, queries = rng.normal(2, rng.uniform(0, 3, 90), (2, 40, 90))
    wanted = rng.normal(1, 1, (40, 3))
    spread = features.std(axis=0) + FAINT * features.std(axis=0).mean()
    plain = Ridge(RIDGE * (features / spread).var(axis=0).sum()).fit(features / spread, wanted)
    matrix, bias = regression(features, wanted)
    assert queries @ matrix + bias == pytest.approx(plain.predict(queries / spread), abs=1e-6)


def test_each_new_class_gets_a_direction_of_its_own_that_nothing_uses():
    vectors = np.array([[2, 0, 0, 0], [0, 2, 0, 0], [2, 0, 0, 0], [0, 2, 0, 0.0]])
    moves = set_apart(vectors, np.array([-1, -1, 5, 7]))
    assert not moves[:2].any()
    assert moves[2:, :2] == pytest.approx(-LEFT_BEHIND * vectors[2:, :2])
    assert moves[2:, 2:] @ moves[2:, 2:].T == pytest.approx((2 * APART) ** 2 * np.eye(2))
