"""How much the look, the layout and the colours each count.

Road signs differ in where their marks are, and fruit in its colours, so no one weighting serves all. The evidence is
how surely each labelled photo or track finds another of its class, in a space that was fitted without any label.
"""

import dataclasses

import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import Views
from tck.labels.walk import NEAR, SHARPNESS

OTHER_WEIGHTS = [(look, layout, colour) for look, layout in ((1, 0.5), (1, 0), (0.4, 1)) for colour in (0, 0.4, 0.8)]
CLEARLY = 2.0  # standard errors by which other weights must do better than the usual ones
WORTHWHILE = 0.02  # the least gain in the chance of finding one's own class
MOST_COMPARED = 1500  # photos and tracks, since each is compared with each


def with_best_weights(views: Views, examples: Examples, recipe: Recipe) -> Recipe:
    """The recipe stays as it is unless the labelled pictures speak clearly against it."""
    given = examples.given[:, 0]
    # In order of class, so that a photo that is kept has its fellows.
    tracks = sorted((rows for rows in runs(examples.track) if given[rows[0]] >= 0), key=lambda rows: given[rows[0]])
    tracks = tracks[:MOST_COMPARED]
    labels = given[[rows[0] for rows in tracks]]
    if len(set(labels)) < 2 or _has_fellow(labels).sum() < 3:
        return recipe
    space = Whitened.fit(views, np.unique(examples.track, return_inverse=True)[1], recipe.changes)
    parts = [np.stack([part[rows].mean(axis=0) for rows in tracks]) for part in space.parts]

    def evidence(weights: tuple[float, ...]) -> np.ndarray:
        points = np.hstack([weight * part for weight, part in zip(weights, parts, strict=True)])
        return _chances_of_own_class(unit(points), labels)

    usual = evidence(recipe.weights)
    gains = {weights: evidence(weights) - usual for weights in OTHER_WEIGHTS}
    clear = {weights: gain.mean() for weights, gain in gains.items() if _is_clear(gain)}
    return dataclasses.replace(recipe, weights=max(clear, key=clear.__getitem__)) if clear else recipe


def _is_clear(gains: np.ndarray) -> bool:
    return bool(gains.mean() > max(WORTHWHILE, CLEARLY * gains.std() / np.sqrt(len(gains))))


def _has_fellow(labels: np.ndarray) -> np.ndarray:
    return np.asarray(np.bincount(labels)[labels] > 1)


def _chances_of_own_class(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each point that has a fellow: the chance that one step of the walk leads to its own class."""
    weights = (1 + NEAR - (points @ points.T).astype(np.float64)) ** -SHARPNESS
    np.fill_diagonal(weights, 0)
    chances = (weights * (labels[:, None] == labels)).sum(axis=1) / weights.sum(axis=1)
    return np.asarray(chances[_has_fellow(labels)])
