import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tck.scoring import auroc, average_precision


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_and_auroc_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(0, 12, 50) / 12, rng.random(50) < 0.4
    points = [(truth[scores >= t].sum() / truth.sum(), truth[scores >= t].mean()) for t in set(scores)]
    plain = np.mean([max(p for recall, p in points if recall >= level / 10 - 1e-12) for level in range(11)])
    assert average_precision(scores, truth) == pytest.approx(plain)
    assert auroc(scores[truth], scores[~truth]) == pytest.approx(roc_auc_score(truth, scores))
