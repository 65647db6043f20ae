"""The recipe follows whatever tells the classes apart."""

from types import SimpleNamespace

import numpy as np
import pytest

from tck.embedders.pretrained.choice import best_recipe
from tck.embedders.pretrained.discriminant import Recipe
from tck.embedders.pretrained.views import PLAIN

USUAL = Recipe((1.0, 0.5, 0.4), frozenset({"blur"}))


def views_with(telling, labels):
    """Each photo and four copies. In the `telling` parts, photos of one class lie together."""
    rng = np.random.default_rng(0)
    row = np.tile(np.arange(len(labels)), 5)
    parts = []
    for part in range(3):
        photos = rng.normal(size=(len(labels), 12))
        photos = photos[labels * 2] if part in telling else photos
        parts.append((photos[row] + rng.normal(0, 0.1, (len(row), 12))).astype(np.float32))
    return SimpleNamespace(parts=parts, row=row, change=np.repeat([PLAIN, *["blur"] * 4], len(labels)))


@pytest.mark.parametrize(("telling", "weights"), [([1], (0.4, 1, 0)), ([0, 1, 2], USUAL.weights), ([], USUAL.weights)])
def test_the_weights_move_only_on_clear_evidence(examples_of, telling, weights):
    labels = np.repeat(np.arange(30), 2)
    assert best_recipe(views_with(telling, labels), examples_of(labels), USUAL, ()).weights == weights


def test_one_photo_a_class_is_no_evidence(examples_of):
    labels = np.repeat(np.arange(30), 2)
    assert best_recipe(views_with([1], labels), examples_of(range(60)), USUAL, ()) == USUAL


@pytest.mark.parametrize(("stated", "kept"), [((), set()), (["blur"], {"blur"})])
def test_a_change_that_hides_what_parts_the_classes_is_dropped_unless_it_was_stated(examples_of, stated, kept):
    """Classes differ along four axes, and so do the blurred copies. Photos of one class differ a little along all."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(30), 2)
    telling = np.arange(12) < 4
    views = views_with([], labels)
    for part in views.parts:
        photos = rng.normal(size=(30, 12))[labels] * telling + rng.normal(0, 0.1, (60, 12))
        part[:] = photos[views.row] + 5 * rng.normal(size=part.shape) * telling * (views.change != PLAIN)[:, None]
    assert best_recipe(views, examples_of(labels), USUAL, stated).changes == kept
