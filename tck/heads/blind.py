"""Telling a blind camera's frame by its vector: it lies clearly nearer to a made-up blind frame than to any entry."""

import numpy as np

from tck.base.neighbours import Index
from tck.data.examples import Examples
from tck.data.runs import runs

# The log of the ratio of the squared distances. Bare ground or a closed door is nearly blank too, and keeps its name.
CLEARLY_NEARER = 0.45
ALIKE = 0.9  # the share of blind frames that have another within the distance which counts as alike


def to_nearest(points: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector's squared distance."""
    return Index(points, "brute").nearest(vectors)[0][:, 0]


def without_blind_guesses(examples: Examples, vectors: np.ndarray, blind: np.ndarray) -> Examples:
    """Footage from a camera that could not see takes no label, or every blind frame would be named after it."""
    guessed = np.flatnonzero(examples.reached >= 0)
    labelled = vectors[examples.given[:, 0] >= 0]
    if not (len(guessed) and len(labelled) and len(blind := unlike_labelled(blind, labelled))):
        return examples
    to_blind, to_labelled = (to_nearest(points, vectors[guessed]) for points in (blind, labelled))
    looks_blind = to_blind * np.exp(CLEARLY_NEARER) < to_labelled
    reached = examples.reached.copy()
    for track in runs(examples.track[guessed]):  # a few frames may only be far from every photo
        if looks_blind[track].mean() > 1 / 2:
            reached[guessed[track]] = -1
    return examples.with_reach(reached, examples.sureness)


def unlike_labelled(blind: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Those blind frames that are not what the user has labelled. Darkness may be a class, such as "lamp off"."""
    if len(blind) < 2 or not len(labelled):
        return blind
    alike = np.quantile(Index(blind, "brute").nearest(blind, 2)[0][:, 1], ALIKE)
    return blind[to_nearest(labelled, blind) > alike]
