"""Changes that must not be taught as harmless, since they turn one class into another.

Training teaches that a mirrored or recoloured picture shows the same thing. That is false of a left arrow and a right
one, so each kind of change is first tried on the labelled pictures.
"""

import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import PLAIN, Views

# The reasons that `tck info` gives for a change that was dropped.
CONFUSES = "it turns one class into another"
STATED = "as configured"
FEWEST_COPIES = 3  # that must land on another class, so that it is not chance


def without_confusing_changes(
    views: Views, examples: Examples, weights: tuple[float, ...], stated: dict[str, bool]
) -> tuple[Recipe, dict[str, str]]:
    """Also gives the reason for each change that is dropped. What the user has `stated` stands."""
    changes = frozenset(views.change.tolist()) - {PLAIN}
    dropped = {name: STATED for name, on in stated.items() if not on}
    if len(examples.classes) > 1:
        for change in sorted(changes - stated.keys()):
            if _swaps_classes(change, views, examples, Recipe(weights, changes - {change})):
                changes -= {change}
                dropped[change] = CONFUSES
    return Recipe(weights, changes), dropped


def _swaps_classes(change: str, views: Views, examples: Examples, recipe: Recipe) -> bool:
    """Whether most changed copies of one class lie nearest to another, and most of that one's nearest to the first.

    The space is fitted by `recipe`, without this change and without labels, so it has not learned to ignore either.
    """
    tracks = np.unique(examples.track, return_inverse=True)[1]
    space = Whitened.fit(views, tracks, recipe.changes)
    labels = examples.given[:, 0]
    originals = np.flatnonzero(labels >= 0)
    copies = np.flatnonzero((views.change == change) & (labels[views.row] >= 0))
    likeness = unit(space.joined(recipe.weights, copies)) @ unit(space.joined(recipe.weights, originals)).T
    # [the class that a copy was made from, the class that it lies nearest to]
    counts = np.zeros((len(examples.classes),) * 2)
    np.add.at(counts, (labels[views.row[copies]], labels[originals[likeness.argmax(axis=1)]]), 1)
    becomes = (counts > counts.sum(axis=1, keepdims=True) / 2) & (counts >= FEWEST_COPIES)
    np.fill_diagonal(becomes, False)
    return bool((becomes & becomes.T).any())
