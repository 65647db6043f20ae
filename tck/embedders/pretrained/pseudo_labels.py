"""Pseudo-labels: label propagation says which tracks show the user's things, and agreement says which thing."""

import numpy as np
from scipy import sparse

from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Recipe, Whitened
from tck.embedders.pretrained.views import Views
from tck.labels.agreement import agreed_chances
from tck.labels.domain_shift import shifted_domains, without_shift
from tck.labels.spread import answered_tracks, graph_of
from tck.labels.takes import borne_out, classes_of_takes

COLOUR_AT_HOME = 2.0  # times its weight in service: photos and footage tend to share their light
# In typical best scores: what a certain step from a track to a photo is worth in agreement. That step compares single
# frames, which a track's mean has lost.
MATCH = 0.7
ANSWER = 10.0  # likewise, for a photo that is one of the track's own frames, which settles it
FILMED_POWER = 0.5  # of a track's sureness: where the guesses disagree, a track's is right more often than a photo's


def spreading_vectors(views: Views, space: Whitened, recipe: Recipe) -> np.ndarray:
    *others, colour = recipe.weights
    return space.joined((*others, COLOUR_AT_HOME * colour), views.plain)


def pseudo_labelled(views: Views, examples: Examples, recipe: Recipe, space: Whitened) -> Examples:
    """`space` was fitted without any label, so that it favours none."""
    graph = graph_of(examples, spreading_vectors(views, space, recipe))
    if graph is None:
        return examples
    groups = [*graph.sources, *graph.tracks]
    group_of_row = np.zeros(len(examples), np.int64)
    for number, rows in enumerate(groups):
        group_of_row[rows] = number
    is_open = np.arange(len(groups)) >= len(graph.sources)

    first_steps, ends = graph.walk()
    answers = answered_tracks(examples, graph)
    ends = np.vstack([graph.given, np.where(answers.any(axis=1, keepdims=True), answers, ends)])
    labels = np.where(ends.sum(axis=1) > 1 / 2, ends.argmax(axis=1), -1)

    means = _averaging(group_of_row[views.row], space.used)
    points = means @ space.joined(recipe.weights)
    # Colour is no evidence of a shift: a new light changes it, and quite other things may share it.
    shapes = means @ space.joined((*recipe.weights[:-1], 0))
    is_shifted = np.zeros(len(groups), bool)
    for domain in shifted_domains(shapes, labels, is_open):
        points = without_shift(points, domain)
        is_shifted |= domain

    is_placed = (labels >= 0) | is_shifted
    of_take = classes_of_takes(examples, groups, labels)
    is_ours = is_open & (is_placed | (of_take >= 0))
    if not is_ours.any():
        return examples
    tracks = is_ours[is_open]
    # A shifted photo is near all that share its shift, whatever their class, so a step to it says nothing.
    prior = MATCH * first_steps[tracks] @ (graph.given * ~is_shifted[~is_open, None]) + ANSWER * answers[tracks]
    counts = is_shifted[~is_open] @ graph.given
    chances = np.zeros_like(ends)
    chances[is_ours] = agreed_chances(points[is_ours | ~is_open], graph.given, prior, counts)
    reached, sureness = np.where(is_placed, (chances.argmax(axis=1), chances.max(axis=1)), borne_out(of_take, chances))
    power = np.where(examples.is_frame, FILMED_POWER, 1)
    return examples.with_reach(reached[group_of_row], sureness[group_of_row] ** power)


def _averaging(group_of_view: np.ndarray, used: np.ndarray) -> sparse.csr_array:
    """[groups, views]: takes the mean of each group's pictures and their augmented copies."""
    group = group_of_view[used]
    shares = (1 / np.bincount(group)[group]).astype(np.float32)
    return sparse.csr_array((shares, (group, used)), (group.max() + 1, len(group_of_view)))
