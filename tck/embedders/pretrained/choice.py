"""Letting the labelled pictures choose how much look, layout and colour count, and which changes to ignore.

Road signs differ in where their marks are, and fruit in its colours, so no one recipe serves all. The evidence is
how surely each labelled photo or track finds another of its class, in a space that was fitted without any label.
"""

from collections.abc import Collection
from functools import cache

import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import Views
from tck.labels.walk import NEAR, SHARPNESS

OTHER_WEIGHTS = [(look, layout, colour) for look, layout in ((1, 0.5), (1, 0), (0.4, 1)) for colour in (0, 0.4, 0.8)]
HARMS = "held-out pictures did better without"  # the reason that `tck info` gives for a change that was dropped
FEWEST_FELLOWS = 3  # photos or tracks that have another of their class; fewer are no evidence
CLEARLY = 2.0  # standard errors by which another recipe must do better
WORTHWHILE = 0.02  # the least gain, since photos of one sitting always do a little better without a change
MOST_COMPARED = 1500  # photos and tracks, since each is compared with each


def best_recipe(views: Views, examples: Examples, recipe: Recipe, stated: Collection[str]) -> Recipe:
    """Takes the step that helps most, for as long as one clearly helps. A change that the user `stated` stays."""
    given = examples.given[:, 0]
    # In order of class, so that a photo that is kept has its fellows.
    tracks = sorted((rows for rows in runs(examples.track) if given[rows[0]] >= 0), key=lambda rows: given[rows[0]])
    tracks = tracks[:MOST_COMPARED]
    labels = given[[rows[0] for rows in tracks]]
    if len(set(labels)) < 2 or _has_fellow(labels).sum() < FEWEST_FELLOWS:
        return recipe
    things = np.unique(examples.track, return_inverse=True)[1]

    @cache
    def parts_with(changes: frozenset[str]) -> list[np.ndarray]:
        parts = Whitened.fit(views, things, changes).parts
        return [np.stack([part[rows].mean(axis=0) for rows in tracks]) for part in parts]

    def evidence(recipe: Recipe) -> np.ndarray:
        weighted = [weight * part for weight, part in zip(recipe.weights, parts_with(recipe.changes), strict=True)]
        return _chances_of_own_class(unit(np.hstack(weighted)), labels)

    while True:
        steps = [Recipe(weights, recipe.changes) for weights in OTHER_WEIGHTS]
        steps += [Recipe(recipe.weights, recipe.changes - {change}) for change in sorted(recipe.changes - {*stated})]
        so_far = evidence(recipe)
        gains = {step: evidence(step) - so_far for step in steps}
        clear = {step: gain.mean() for step, gain in gains.items() if _is_clear(gain)}
        if not clear:
            return recipe
        recipe = max(clear, key=clear.__getitem__)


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
