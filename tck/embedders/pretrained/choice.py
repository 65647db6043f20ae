"""Letting the data choose which changes leave a thing the same, and how much each part of the features counts.

The evidence is how surely each labelled photo or track finds another of its class, in a space that was fitted
without any label. A choice stays at its default unless that evidence is clearly against it.
"""

import dataclasses
from collections.abc import Iterable
from functools import cache

import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import PLAIN, Views
from tck.labels.walk import NEAR, SHARPNESS

OTHER_WEIGHTS = [(look, layout, colour) for look, layout in ((1, 0.5), (1, 0), (0.4, 1)) for colour in (0, 0.4, 0.8)]
CLEARLY = 2.0  # standard errors
WORTHWHILE = 0.02  # of the photos; those of one sitting always do a little better without a change
MOST_EXAMPLES = 1500
CONFUSES, HARMS, STATED = "it turns one class into another", "held-out pictures did better without", "as configured"


def choose(
    views: Views, examples: Examples, weights: tuple[float, ...], fixed: dict[str, bool]
) -> tuple[Recipe, dict[str, str]]:
    """Also gives the reason for each change that is dropped. `fixed` are the user's own choices."""
    tracks = np.unique(examples.track, return_inverse=True)[1]
    shown = [rows for rows in runs(examples.track) if examples.given[rows[0], 0] >= 0]
    labels = examples.given[[rows[0] for rows in shown], 0]
    # Whole classes, so that each example keeps its fellows.
    kept = np.argsort(labels, kind="stable")[:MOST_EXAMPLES]
    shown, labels = [shown[at] for at in kept], labels[kept]

    @cache
    def space(changes: frozenset[str]) -> list[np.ndarray]:
        parts = Whitened.fit(views, tracks, changes).parts
        return [np.stack([part[rows].mean(axis=0) for rows in shown]) for part in parts]

    def evidence(recipe: Recipe) -> np.ndarray:
        parts = zip(recipe.weights, space(recipe.changes), strict=True)
        return _chances_of_own_class(unit(np.hstack([weight * part for weight, part in parts])), labels)

    def best_of(recipe: Recipe, others: Iterable[Recipe]) -> Recipe:
        gains = {other: evidence(other) - evidence(recipe) for other in others}
        clear = [
            other
            for other, gain in gains.items()
            if gain.mean() > max(WORTHWHILE, CLEARLY * gain.std() / len(gain) ** 0.5)
        ]
        return max(clear, key=lambda other: gains[other].mean(), default=recipe)

    recipe = Recipe(weights, frozenset(views.change.tolist()) - {PLAIN})
    dropped, open_changes = {name: STATED for name, on in fixed.items() if not on}, sorted(recipe.changes - set(fixed))
    if len(np.unique(labels)) < 2:
        return recipe, dropped
    for change in open_changes:
        without = dataclasses.replace(recipe, changes=recipe.changes - {change})
        if _confuses(change, views, Whitened.fit(views, tracks, without.changes), weights, examples):
            recipe, dropped[change] = without, CONFUSES
    while np.bincount(labels).max() > 2 or (np.bincount(labels) > 1).sum() > 1:
        others = [dataclasses.replace(recipe, weights=other) for other in OTHER_WEIGHTS]
        others += [dataclasses.replace(recipe, changes=recipe.changes - {change}) for change in open_changes]
        if (better := best_of(recipe, others)) == recipe:
            break
        recipe, dropped = better, dropped | dict.fromkeys(recipe.changes - better.changes, HARMS)
    return recipe, dropped


def _chances_of_own_class(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each example that has a fellow: the chance that one step of the walk leads to its own class."""
    weights = (1 + NEAR - (points @ points.T).astype(np.float64)) ** -SHARPNESS
    np.fill_diagonal(weights, 0)
    chances = (weights * (labels[:, None] == labels)).sum(axis=1) / weights.sum(axis=1)
    return np.asarray(chances[np.bincount(labels)[labels] > 1])


def _confuses(change: str, views: Views, space: Whitened, weights: tuple[float, ...], examples: Examples) -> bool:
    """Whether most changed copies of one class lie nearest to another, and most of that one's nearest to the first."""
    labels = examples.given[:, 0]
    originals, copies = np.flatnonzero(labels >= 0), np.flatnonzero((views.change == change) & (labels[views.row] >= 0))
    likeness = unit(space.joined(weights, copies)) @ unit(space.joined(weights, originals)).T
    counts = np.zeros((len(examples.classes),) * 2)
    np.add.at(counts, (labels[views.row[copies]], labels[originals[likeness.argmax(axis=1)]]), 1)
    most = (counts > counts.sum(axis=1, keepdims=True) / 2) & (counts > 2)
    np.fill_diagonal(most, False)
    return bool((most & most.T).any())
