"""Spreading labels and whitening in turn: each new label shows more of how one thing can vary."""

import numpy as np

from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Recipe, Whitened, things_of
from tck.embedders.pretrained.settling import settled
from tck.embedders.pretrained.views import Views
from tck.labels.spread import graph_of, spread_in_turn

ROUNDS = 3
COLOUR_AT_HOME = 2.0  # times its weight in service: photos and footage tend to share their light


def spreading_vectors(views: Views, space: Whitened, recipe: Recipe) -> np.ndarray:
    *others, colour = recipe.weights
    return space.joined((*others, COLOUR_AT_HOME * colour), views.plain)


def walked(views: Views, examples: Examples, recipe: Recipe, space: Whitened, reach: float) -> Examples:
    """The reach is the first round's: later, labelled tracks lie near their photos because they were fitted to."""
    for number in range(ROUNDS):
        space = Whitened.fit(views, things_of(examples), recipe.changes) if number else space
        before = examples
        examples = spread_in_turn(examples, spreading_vectors(views, space, recipe), reach)
        if np.array_equal(before.reached, examples.reached):
            break
    return examples


def spread_in_rounds(views: Views, examples: Examples, recipe: Recipe, by_track: Whitened) -> Examples:
    """`by_track` was fitted without labels."""
    if not examples.classes or not examples.is_open.any():
        return examples
    space = Whitened.fit(views, things_of(examples), recipe.changes)
    graph = graph_of(examples, spreading_vectors(views, space, recipe))
    assert graph is not None
    return settled(views, walked(views, examples, recipe, space, graph.reach()), recipe, by_track, graph)
