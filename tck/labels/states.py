"""Guessing the states of a fixed camera's unlabelled frames, a whole spell at a time.

A spell is a run of one zone's frames with no sudden change, so it has one state however its light drifts. What varies
within spells, and between a picture and its relit copies, is divided out. Each spell then takes the state whose centre
is clearly nearest, and the centres move to the spells that they won (seeded k-means; Basu et al., 2002).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tck.base.neighbours import Index, squared_distances, whitener
from tck.data.examples import Examples

SUDDEN = 0.5  # of the squared step that relighting makes, or that parts the nearest two states, whichever is less
SHRINKAGES = (10.0, 20.0, 40.0)  # in mean variances; a guess is only as sure as the three agree
ROUNDS = 6
SHARPNESS = 8.0  # the log odds of a picture that lies on one state's centre, against the next state
LIKELY = 0.75  # the chance from which a spell moves its state's centre; a rare state needs its doubtful looks most
SURE = 0.9  # and from which it is learned from
SAME_LOOK = 0.1  # the squared distance between two embeddings, within which one label serves both
DECISIVE = 0.999  # frames that are this sure of different states are of different spells, however slow the change
REAL_LIGHT = 2.0  # the weight of what varies within spells, beside what relighting varies
STAYS = (0.05, 0.7)  # the chance that a state outlasts a jump of the zone alone, and one of the whole frame
USUAL_JUMPS = 5  # that those chances count as, beside the footage's own
ANCHOR = 0.5  # of a centre, that stays with the labelled pictures, so that a rare state is not drawn to a common one


@dataclass(frozen=True)
class Footage:
    """A row for each real picture that may have a state: zone after zone, each in order of time."""

    rows: np.ndarray  # of the examples
    points: np.ndarray
    means: np.ndarray  # of each picture and its copies
    given: np.ndarray
    follows: np.ndarray  # whether the row before is of the same zone and clip
    in_new_light: np.ndarray  # whether the whole frame has changed since that
    relighting: np.ndarray  # from pictures to their copies
    covers: np.ndarray  # the centre of each kind of thing that may hide a zone

    @classmethod
    def of(cls, examples: Examples, vectors: np.ndarray, covers: np.ndarray) -> "Footage":
        original = originals_of(examples)
        rows = np.flatnonzero(~examples.is_copy & ~examples.is_other)
        rows = rows[np.lexsort((rows, examples.zone[rows], examples.is_open[rows]))]
        follows = (np.diff(examples.zone[rows], prepend=-2) == 0) & (np.diff(examples.clip[rows], prepend=-2) == 0)
        follows &= examples.is_open[rows] & np.roll(examples.is_open[rows], 1)
        copies = np.flatnonzero(examples.is_copy & ~examples.is_other)
        family = np.concatenate([rows, copies])
        means = _means(vectors[family], original[family], len(examples))[rows]
        relighting = vectors[copies] - vectors[original[copies]]
        return cls(
            rows,
            vectors[rows],
            means,
            examples.given[rows, 0],
            follows,
            examples.in_new_light[rows],
            relighting,
            covers,
        )

    @cached_property
    def seeds(self) -> np.ndarray:
        """[states, features]"""
        return _means(self.means[self.given >= 0], self.given[self.given >= 0], self.given.max() + 1)

    @cached_property
    def sudden(self) -> float:
        """The squared step from which two pictures may be of different states."""
        plain = _means(self.points[self.given >= 0], self.given[self.given >= 0], len(self.seeds))
        return SUDDEN * min(float(np.median(np.sum(self.relighting**2, axis=1))), float(_gaps(plain).min()))

    @cached_property
    def jumps(self) -> np.ndarray:
        """Whether each row follows the one before it by a sudden step."""
        return np.asarray(self.follows & (np.sum(np.diff(self.points, axis=0, prepend=0) ** 2, axis=1) > self.sudden))


def originals_of(examples: Examples) -> np.ndarray:
    """For each row, that of the real picture which it is or which it follows."""
    return np.maximum.accumulate(np.where(examples.is_copy, 0, np.arange(len(examples))))


def with_guessed_states(examples: Examples, vectors: np.ndarray, covers: np.ndarray) -> Examples:
    """A copy takes its picture's guess, if that is sure. A spell that lies nearer to one of the `covers` gets none.

    A doubtful guess is kept with its low sureness, so that what looks like it is unknown.
    """
    footage = Footage.of(examples, vectors, covers)
    starts = ~footage.follows | footage.jumps
    alone = _chances(footage, np.arange(len(starts)), SHRINKAGES[1])
    spells = np.cumsum(starts | _slow_changes(alone)) - 1
    guesses = np.array([_chances(footage, spells, shrinkage) for shrinkage in SHRINKAGES])
    # Whether a spell is covered goes by their majority, and is no doubt about its state.
    uncovered = guesses.any(axis=2, keepdims=True).sum(axis=0)
    chances = (uncovered > len(guesses) / 2) * guesses.sum(axis=0) / np.maximum(uncovered, 1)
    reached = np.full(len(examples), -1)
    sureness = np.zeros(len(examples))
    sureness[footage.rows] = chances.max(axis=1)
    reached[footage.rows] = np.where(chances.any(axis=1), chances.argmax(axis=1), -1)
    original = originals_of(examples)
    is_passed_on = ~examples.is_copy | (sureness[original] > SURE)
    return examples.with_reach(np.where(is_passed_on, reached[original], -1), sureness[original])


def with_labels_passed_on(examples: Examples, embeddings: np.ndarray) -> Examples:
    """For labels that are added with no training: footage of the very same look takes them."""
    labelled = np.flatnonzero((examples.given[:, 0] >= 0) & ~examples.is_copy)
    gaps, nearest = (found[:, 0] for found in Index(embeddings[labelled]).nearest(embeddings[originals_of(examples)]))
    is_same = gaps < SAME_LOOK
    reached = np.where(is_same, examples.given[labelled[nearest], 0], examples.reached)
    return examples.with_reach(reached, np.where(is_same, 1, examples.sureness))


def _slow_changes(chances: np.ndarray) -> np.ndarray:
    """Cuts on both sides of the frames between two decisive ones that differ, as when a door is filmed opening."""
    decisive = np.flatnonzero(chances.max(axis=1) > DECISIVE)
    differs = np.diff(chances[decisive].argmax(axis=1)) != 0
    cuts = np.zeros(len(chances), bool)
    cuts[decisive[:-1][differs] + 1] = cuts[decisive[1:][differs]] = True
    return cuts


def _chances(footage: Footage, spells: np.ndarray, shrinkage: float) -> np.ndarray:
    """[pictures, states]"""
    count = spells.max() + 1
    middles = _means(footage.points, spells, count)
    means = _means(footage.means, spells, count)  # a spell counts once, however long
    firsts = np.unique(spells, return_index=True)[1]
    drift = footage.points - middles[spells]
    light = _scatter(footage.relighting) / 2 + REAL_LIGHT * drift.T @ drift / max(len(drift) - count, 1)
    answers = _answers(footage, spells)
    centres = footage.seeds
    scatter = light
    for _ in range(ROUNDS):
        matrix = whitener(scatter, shrinkage)
        distances = squared_distances(middles @ matrix, centres @ matrix)
        # In units of the gap between the nearest two centres, so that two like states can be told apart too.
        first, second = np.argsort(distances, axis=1)[:, :2].T
        chances = softmax(-SHARPNESS * distances / _gaps(centres @ matrix)[first, second, None], axis=1)
        to_covers = squared_distances(middles @ matrix, footage.covers @ matrix)
        chances *= distances.min(axis=1, keepdims=True) < to_covers.min(axis=1, keepdims=True)
        chances = _beside_neighbours(chances, footage.jumps[firsts], footage.in_new_light[firsts])
        chances = np.where(answers.any(axis=1, keepdims=True), answers, chances)
        is_won = chances.max(axis=1) > LIKELY
        states = chances.argmax(axis=1)
        centres = ANCHOR * footage.seeds + (1 - ANCHOR) * _means(means[is_won], states[is_won], len(centres))
        scatter = light + _scatter((footage.means - centres[states[spells]])[is_won[spells]])
    return np.asarray(chances[spells])


def _beside_neighbours(chances: np.ndarray, jumps: np.ndarray, in_new_light: np.ndarray) -> np.ndarray:
    """Where only the zone jumps, its state has as a rule changed; where the whole frame does, as a rule only the light.

    How firm either rule is, this footage says: one car may take another's place, and a door may let the light in.
    """
    states = chances.shape[1]
    weighed = chances.copy()
    for is_of_light, usually_stays in enumerate(STAYS):
        after = np.flatnonzero(jumps & (in_new_light == is_of_light))
        is_plain = np.minimum(chances[after - 1].max(axis=1), chances[after].max(axis=1)) > DECISIVE
        stayed = np.sum(chances[after - 1] * chances[after], axis=1)[is_plain]
        stays = (stayed.sum() + USUAL_JUMPS * usually_stays) / (len(stayed) + USUAL_JUMPS)
        for spell, neighbour in ((after, after - 1), (after - 1, after)):
            weighed[spell] *= stays * chances[neighbour] + (1 - stays) * (1 - chances[neighbour]) / (states - 1)
    return np.asarray(weighed / np.maximum(weighed.sum(axis=1, keepdims=True), 1e-30))


def _answers(footage: Footage, spells: np.ndarray) -> np.ndarray:
    """[spells, states]: whether a picture of that state, and none of another, could be one of the spell's own."""
    answers = np.zeros((spells.max() + 1, len(footage.seeds)), bool)
    labelled = np.flatnonzero(footage.given >= 0)
    gaps, nearest = (found[:, 0] for found in Index(footage.points[labelled], "brute").nearest(footage.points))
    is_near = gaps < footage.sudden / 2
    answers[spells[is_near], footage.given[labelled[nearest[is_near]]]] = True
    answers &= answers.sum(axis=1, keepdims=True) == 1
    answers[spells[labelled]] = footage.given[labelled, None] == np.arange(answers.shape[1])
    return answers


def _means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    shares = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return np.asarray(sparse.csr_array((shares, (groups, np.arange(len(groups)))), (count, len(groups))) @ values)


def _scatter(departures: np.ndarray) -> np.ndarray:
    return np.asarray(departures.T @ departures / len(departures))


def _gaps(centres: np.ndarray) -> np.ndarray:
    """The squared distance between each two, and none from itself."""
    return np.maximum(squared_distances(centres, centres), 1e-9) + np.diag(np.full(len(centres), np.inf))
