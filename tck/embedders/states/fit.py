"""States in closed form: describe each zone, guess the footage's states, and keep what parts them from each other and
from the things that may hide them.
"""

import dataclasses

import keras
import numpy as np
from keras import layers
from scipy import linalg
from sklearn.cluster import KMeans

from tck.base.neighbours import Index, unit, whitener
from tck.data.examples import Examples
from tck.embedders.fitted import Fitted
from tck.embedders.pretrained.discriminant import Linear
from tck.embedders.pretrained.fit import SHARPNESS, centres_of
from tck.embedders.pretrained.fixed import linear
from tck.embedders.reference import example_pictures
from tck.embedders.states.looks import looks_of
from tck.heads.blind import to_nearest
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.heads.vote import Vote
from tck.labels.doubts import suspicion
from tck.labels.states import SURE, with_guessed_states
from tck.training.lesson import Lesson

KINDS_OF_COVER = 6  # they look too unlike each other to share one centre
SHRINKAGE = 2.0  # in mean variances
SPARE_AXES = 7  # beside those that part the centres; they put a new thing far from every state
FEWEST_GUESSES = 100  # that say how far a zone's looks range
PERIODS = 4
USUALLY = 0.9
FELLOWS = 3  # a cover that lies nearer to a real picture than to so many others looks just like a state


def fit(lesson: Lesson) -> Fitted:
    looks = looks_of(lesson)
    examples = lesson.examples
    kinds = KMeans(KINDS_OF_COVER, n_init=6, random_state=0).fit(looks.vectors[examples.is_other])
    if lesson.config.gallery.spread:
        examples = with_guessed_states(examples, looks.vectors, kinds.cluster_centers_)
    projection = _discriminant(examples, looks.vectors, kinds.labels_)
    vectors = unit(projection(looks.vectors)).astype(np.float32)
    kept = np.flatnonzero(~_looks_like_a_state(examples, vectors))
    examples = dataclasses.replace(examples, suspicion=suspicion(examples, looks.vectors)).take(kept)
    vectors = vectors[kept]

    matrix = looks.reduction.matrix @ projection.matrix
    bias = -looks.reduction.centre @ matrix - projection.centre @ projection.matrix
    embedding = layers.UnitNormalization()(linear(looks.network.output, matrix, bias))
    network = keras.Model(looks.network.input, embedding, name="encoder")
    gallery = Gallery.enrol(examples, vectors, lesson.config.gallery.per_class)
    usual = _usual_distance(gallery, HeadSettings.of(lesson.config.gallery.model_dump()))
    classifier = np.pad(SHARPNESS * centres_of(examples, vectors), ((0, 1), (0, 0)))
    return Fitted(network, gallery, example_pictures(examples, lesson.size), classifier, usual_distance=usual)


def _discriminant(examples: Examples, vectors: np.ndarray, kinds: np.ndarray) -> Linear:
    """Fisher's, in which every state and every kind of cover counts alike, however rare it is.

    The doubtful guesses are one more group, so that they are kept apart from the state that they may not be in.
    """
    states = len(examples.classes)
    groups = examples.labels[:, 0].copy()
    groups[examples.is_other] = states + kinds
    groups[(examples.reached >= 0) & (examples.sureness <= SURE)] = states + KINDS_OF_COVER
    vectors = vectors[groups >= 0]
    groups = np.unique(groups[groups >= 0], return_inverse=True)[1]
    centres = np.stack([vectors[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    residuals = (vectors - centres[groups]) / np.sqrt(len(centres) * np.bincount(groups)[groups, None])
    white = Linear(centres[:states].mean(axis=0), whitener(residuals.T @ residuals, SHRINKAGE))
    parting = linalg.svd((centres - centres.mean(axis=0)) @ white.matrix, full_matrices=False)[2][:-1]
    rest = white(vectors) - white(vectors) @ parting.T @ parting
    spare = linalg.eigh(rest.T @ rest)[1][:, ::-1][:, :SPARE_AXES]
    return Linear(white.centre, white.matrix @ np.hstack([parting.T, spare]))


def _usual_distance(gallery: Gallery, settings: HeadSettings) -> float | None:
    """Within which most of the footage lies of what was seen at other times, in the state that varies most."""
    examples = gallery.examples
    rows = np.flatnonzero((examples.sureness > SURE) & ~examples.is_copy)
    if len(rows) < FEWEST_GUESSES:
        return None
    period = np.searchsorted(np.quantile(examples.origin[rows], np.linspace(0, 1, PERIODS + 1)[1:-1]), examples.origin)
    hidden = (period[rows, None] == period[gallery.entries]) & examples.is_open[gallery.entries]
    distance = Vote(settings=settings, **gallery.voters).vote(gallery.vectors[rows], hidden).evidence[:, 0]
    states = examples.reached[rows]
    return max(float(np.quantile(distance[states == state], USUALLY)) for state in np.unique(states))


def _looks_like_a_state(examples: Examples, vectors: np.ndarray) -> np.ndarray:
    """Made-up covers that the labels contradict. Darkness may be a state, such as "lamp off"."""
    is_cover = examples.is_other & examples.is_copy
    covers = vectors[is_cover]
    to_fellows = Index(covers, "brute").nearest(covers, FELLOWS + 1)[0][:, -1]
    is_cover[is_cover] = (
        to_nearest(vectors[(examples.given[:, 0] >= 0) & ~examples.is_copy], covers) < to_fellows + 1e-3
    )
    return np.asarray(is_cover)
