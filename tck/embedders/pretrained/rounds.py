"""Spreading labels and whitening in turn: each new label shows more of how one thing can vary."""

import numpy as np

from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Recipe, Whitened, things_of
from tck.embedders.pretrained.views import Views
from tck.labels.spread import graph_of, spread

ROUNDS = 3
COLOUR_AT_HOME = 2.0  # times its weight in service: photos and footage tend to share their light


def spreading_vectors(views: Views, examples: Examples, recipe: Recipe) -> np.ndarray:
    *others, colour = recipe.weights
    space = Whitened.fit(views, things_of(examples), recipe.changes)
    return space.joined((*others, COLOUR_AT_HOME * colour), views.plain)


def spread_in_rounds(views: Views, examples: Examples, recipe: Recipe) -> Examples:
    """The reach is the first round's: later, labelled tracks lie near their photos because they were fitted to."""
    reach = None
    for _ in range(ROUNDS if examples.classes and examples.is_open.any() else 0):
        vectors = spreading_vectors(views, examples, recipe)
        graph = graph_of(examples, vectors)
        assert graph is not None
        reach = reach or graph.reach()
        before = examples
        examples = spread(examples, vectors, reach=reach)
        if np.array_equal(before.reached, examples.reached):
            break
    return examples
