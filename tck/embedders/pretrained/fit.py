"""From a lesson to the finished network: look once, spread, project, train on, and try on held-out pictures."""

import dataclasses

import keras
import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.embedders.fitted import Fitted, probes_of
from tck.embedders.pretrained.choice import HARMS, best_recipe
from tck.embedders.pretrained.confusing import without_confusing_changes
from tck.embedders.pretrained.decoys import decoys_for, with_decoys
from tck.embedders.pretrained.discriminant import Whitened, discriminant
from tck.embedders.pretrained.features import features_for
from tck.embedders.pretrained.held_out import held_out_trials
from tck.embedders.pretrained.layouts import LAYOUTS
from tck.embedders.pretrained.pseudo_labels import pseudo_labelled, spreading_vectors
from tck.embedders.pretrained.second_opinion import second_opinion
from tck.embedders.pretrained.solution import Solution
from tck.embedders.pretrained.strangeness import strangeness_map
from tck.embedders.pretrained.tuning import tune_convolutions
from tck.embedders.pretrained.views import embedded, views_of
from tck.embedders.reference import example_pictures
from tck.embedders.weights import imagenet_weights
from tck.heads.blind import without_blind_guesses
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.labels.doubts import suspicion
from tck.training.lesson import Lesson

COLOUR_EXAMPLES = 200
SHARPNESS = 12.5  # of the softmax head, at which its scores are about as high as those of the vote


def fit(whole: Lesson) -> Fitted:
    config = whole.config
    sample = whole.examples.take(whole.examples.sample_rows)
    lesson = dataclasses.replace(whole, examples=sample)
    rng = np.random.default_rng(config.seed)
    layout = LAYOUTS[config.network.layout]
    if not config.augment.geometry or config.framing == "whole":  # then a thing's place may be what tells its class
        layout = dataclasses.replace(layout, closes_in=False)
    features = features_for(
        imagenet_weights(), layout, lesson.plain(rng.integers(len(sample), size=COLOUR_EXAMPLES)), config.seed
    )
    decoys, blind = decoys_for(sample, lesson.size)
    padded = with_decoys(sample, decoys)
    changes = [change for change, on in config.augment if on]
    every_view = views_of(dataclasses.replace(lesson, examples=padded), features, changes, len(padded) - blind)
    views = every_view.of_first(len(sample))

    lesson.progress("Labelling the footage", 0, 2, "")
    stated = config.augment.model_dump(exclude_unset=True)
    usual, dropped = without_confusing_changes(views, sample, layout.weights, stated)
    recipe = best_recipe(views, sample, usual, stated)
    dropped |= dict.fromkeys(sorted(usual.changes - recipe.changes), HARMS)
    lesson.progress("Labelling the footage", 1, 2, "")
    # Judged before any label is fitted, since a fit makes even a wrong label look right.
    by_track = Whitened.fit(views, np.unique(sample.track, return_inverse=True)[1], recipe.changes)
    unfitted = spreading_vectors(views, by_track, recipe)
    sample = dataclasses.replace(sample, suspicion=suspicion(sample, unfitted))
    sample = pseudo_labelled(views, sample, recipe, by_track) if config.gallery.spread else sample
    looks = every_view.parts[0][every_view.plain]
    sample = without_blind_guesses(sample, looks[: len(sample)], looks[len(padded) - blind :])

    def solved(examples: Examples, hidden: np.ndarray | bool = False) -> Solution:
        padded = with_decoys(examples, decoys)
        hidden = np.pad(np.broadcast_to(hidden, len(examples)), (0, len(decoys)))
        relative = config.gallery.relative
        width = config.network.embedding - relative
        space, projection = discriminant(every_view, padded, recipe, width, layout.balance, hidden)
        strangeness = strangeness_map(every_view, padded, hidden) if relative else None
        return Solution(features, every_view, space, recipe, projection, strangeness)

    settings = HeadSettings.of(config.gallery.model_dump())
    usual_distance = None
    if (lesson.examples.reached >= 0).any():  # the locator's guesses
        opinion = second_opinion(sample, solved(sample, sample.reached >= 0).vectors(views.plain), settings)
        sample = opinion.examples
        usual_distance = opinion.usual_distance if config.gallery.relative else None
    solution = solved(sample)
    lesson.progress("Labelling the footage", 2, 2, "")
    lesson = dataclasses.replace(lesson, examples=sample)
    fitted = (
        _tuned(solution, lesson, with_decoys(sample, decoys)) if config.network.deep else _as_solved(solution, lesson)
    )

    # Tuning moves every distance, so after it these trials would mislead the confidence more than they inform it.
    try_taught = not config.network.deep or bool(config.gallery.reject)
    trials = held_out_trials(
        sample, lambda hidden: solved(sample, hidden).vectors(views.plain), settings, try_taught, lesson.progress
    )
    return dataclasses.replace(fitted, facts={"dropped_changes": dropped}, trials=trials, usual_distance=usual_distance)


def _tuned(solution: Solution, lesson: Lesson, padded: Examples) -> Fitted:
    """With the network's convolutions trained, on the lesson's examples and the decoys that they are `padded` with."""
    centres = centres_of(padded, solution.vectors(solution.views.plain))
    # Colour alone would name most copies, and leave the convolutions nothing to learn.
    colourless = solution.network(with_colour=False)
    trainer = tune_convolutions(
        colourless, solution.features.convolutions, lesson, padded, centres, solution.recipe.changes
    )
    network = solution.network()
    fitted = _enrolled(network, embedded(network, lesson), lesson)
    return dataclasses.replace(fitted, curves=trainer.state.curves)


def _as_solved(solution: Solution, lesson: Lesson) -> Fitted:
    vectors = solution.vectors(slice(len(lesson.examples)))
    return _enrolled(solution.network(), vectors.astype(np.float32), lesson)


def _enrolled(network: keras.Model, vectors: np.ndarray, lesson: Lesson) -> Fitted:
    config = lesson.config
    examples = lesson.examples
    # A cascade makes another space, of which the trials say nothing; changed copies must serve there.
    probes = probes_of(network, lesson, np.arange(len(examples))) if config.scale else ()
    gallery = Gallery.enrol(examples, vectors, config.gallery.per_class, *probes)
    classifier = np.pad(SHARPNESS * centres_of(examples, vectors), ((0, 1), (0, 0)))
    return Fitted(network, gallery, example_pictures(examples, lesson.size), classifier)


def centres_of(examples: Examples, vectors: np.ndarray) -> np.ndarray:
    """[embedding, classes], of unit length."""
    is_of_class = (examples.labels[:, :, None] == np.arange(len(examples.classes))).any(axis=1)
    return unit(is_of_class.T @ vectors).T.astype(np.float32)
