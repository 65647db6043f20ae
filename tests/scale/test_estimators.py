import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tck.scale import ScaleClassifier, ScaleTransformer


def noisy(seed, count=300):
    """The class is in 5 of 100 coordinates, so plain kNN does badly."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 5
    return rng.normal(size=(count, 100)) + 2.5 * np.eye(100)[labels], labels


@pytest.mark.parametrize("kind", [ScaleClassifier, ScaleTransformer])
@pytest.mark.parametrize("settings", [{"iterations": 20}, {"depth": 1, "check": False, "iterations": 20}])
def test_scikit_learns_checks_pass(kind, settings):
    results = check_estimator(kind(**settings), on_skip=None, on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []
    assert len(results) > 40


def test_a_layer_that_helps_stays_and_one_that_does_not_goes():
    model = ScaleClassifier(depth=3).fit(*noisy(0))
    assert (model.n_layers_, len(model.held_out_scores_)) == (1, 3)
    assert model.score(*noisy(1)) > KNeighborsClassifier(1).fit(*noisy(0)).score(*noisy(1)) + 0.15


def test_it_works_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(ScaleTransformer(depth=1, check=False), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"scaletransformer__iterations": np.array([0, 60])}, cv=2).fit(*noisy(0))
    assert search.best_params_ == {"scaletransformer__iterations": 60}


def test_duplicates_a_class_of_one_and_a_width_above_the_count():
    points = np.repeat(np.eye(3), [4, 4, 1], axis=0)
    labels = np.repeat(["a", "b", "c"], [4, 4, 1])
    model = ScaleClassifier(depth=2, width=[30, 4], neighbours=[2, 3], check=False).fit(points, labels)
    assert (model.predict(points) == labels).all()


def test_multi_label():
    rng = np.random.default_rng(0)
    truth = (rng.random((400, 3)) < 0.4).astype(int)
    points = 4 * truth + rng.normal(size=truth.shape) * 0.5
    assert ScaleClassifier(depth=1, check=False).fit(points[:300], truth[:300]).score(points[300:], truth[300:]) > 0.9


def test_too_few_labels_are_said_with_what_is_needed(caplog):
    points, labels = noisy(0, 10)
    assert (ScaleTransformer().fit_transform(points, labels) == points).all()
    assert "about 50 labelled images" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pull": 0.7, "push": 0.6}, "is 1.3, but must be from 0 to 1"),
        ({"neighbours": 20}, "is 20, but with 20 samples must be from 1 to 19"),
        ({"width": [3, 4, 5]}, "has 3 values"),
    ],
)
def test_a_bad_setting_is_given_with_its_range(settings, message):
    with pytest.raises(ValueError, match=message):
        ScaleClassifier(**settings).fit(*noisy(0, 20))
