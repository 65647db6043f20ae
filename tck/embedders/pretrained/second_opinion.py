"""The labels that a finder and its teacher gave to unlabelled scenes, judged by a fit that has not seen those."""

from dataclasses import dataclass

import numpy as np

from tck.data.examples import Examples
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.heads.vote import Vote

OURS = 0.1  # the chance of being no clutter or other thing, below which a guess is dropped
FEWEST_TRACKS = 10  # that say what is usual in the place


@dataclass(frozen=True)
class Opinion:
    examples: Examples  # without the guesses that it contradicts
    usual_distance: float | None  # of the other guesses from the labelled pictures


def second_opinion(examples: Examples, vectors: np.ndarray, settings: HeadSettings) -> Opinion:
    """`vectors` are from a fit to the rows that have no guessed label."""
    guessed = np.flatnonzero(examples.reached >= 0)
    rest = np.flatnonzero(examples.reached < 0)
    gallery = Gallery.enrol(examples.take(rest), vectors[rest], settings.per_class)
    votes = Vote(settings=settings, **gallery.voters).vote(vectors[guessed])
    distance, _, chance = votes.evidence.T
    agrees = (votes.best == examples.reached[guessed]) & (chance >= OURS)
    reached = examples.reached.copy()
    reached[guessed[~agrees]] = -1
    has_enough = len(np.unique(examples.track[guessed[agrees]])) >= FEWEST_TRACKS
    usual = float(np.median(distance[agrees])) if has_enough else None
    return Opinion(examples.with_reach(reached, examples.sureness), usual)
