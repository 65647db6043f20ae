"""From a lesson to the finished network: look once, spread, project, train on, and try on held-out pictures."""

import dataclasses
from collections.abc import Mapping

import keras
import numpy as np

from tck.base.neighbours import unit
from tck.embedders.fitted import Fitted, example_pictures, probes_of
from tck.embedders.pretrained.choice import HARMS, best_recipe
from tck.embedders.pretrained.confusing import without_confusing_changes
from tck.embedders.pretrained.discriminant import Linear, Whitened, standing_of, things_of
from tck.embedders.pretrained.features import LAYOUTS, features_for
from tck.embedders.pretrained.held_out import held_out_trials
from tck.embedders.pretrained.rounds import spread_in_rounds, spreading_vectors
from tck.embedders.pretrained.solution import Solution
from tck.embedders.pretrained.tuning import train_last_layer, tune_convolutions
from tck.embedders.pretrained.views import embedded, views_of
from tck.heads.calibration import from_trials
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.labels.doubts import suspicion
from tck.training.lesson import Lesson
from tck.training.trainer import Trainer

COLOUR_EXAMPLES = 200


def fit(whole: Lesson, weights: Mapping[str, np.ndarray]) -> Fitted:
    config = whole.config
    sample = whole.examples.take(whole.examples.sample_rows)
    lesson = dataclasses.replace(whole, examples=sample)
    rng = np.random.default_rng(config.seed)
    layout = LAYOUTS[config.network.layout]
    features = features_for(weights, layout, lesson.plain(rng.integers(len(sample), size=COLOUR_EXAMPLES)), config.seed)
    views = views_of(lesson, features, [change for change, on in config.augment if on])

    lesson.progress("Spreading labels", 0, 2, "")
    stated = config.augment.model_dump(exclude_unset=True)
    usual, dropped = without_confusing_changes(views, sample, layout.weights, stated)
    recipe = best_recipe(views, sample, usual, stated)
    dropped |= dict.fromkeys(sorted(usual.changes - recipe.changes), HARMS)
    lesson.progress("Spreading labels", 1, 2, "")
    # Judged before any label is fitted, since a fit makes even a wrong label look right.
    by_track = Whitened.fit(views, np.unique(sample.track, return_inverse=True)[1], recipe.changes)
    unfitted = spreading_vectors(views, by_track, recipe)
    sample = dataclasses.replace(sample, suspicion=suspicion(sample, unfitted))
    sample = spread_in_rounds(views, sample, recipe, by_track) if config.gallery.spread else sample
    space = Whitened.fit(views, things_of(sample), recipe.changes)
    projection = space.projection(recipe.weights, config.network.embedding, standing_of(sample), layout.levelling)
    lesson.progress("Spreading labels", 2, 2, "")

    lesson = dataclasses.replace(lesson, examples=sample)
    solution = Solution(features, views, space, recipe, projection)
    network, vectors, trainer = (_tuned if config.network.deep else _turned)(solution, lesson)

    settings = HeadSettings.of(config.gallery.model_dump())
    trials = held_out_trials(
        views, sample, recipe, config.network.embedding, layout.levelling, settings, lesson.progress
    )
    # A cascade makes another space, of which the trials say nothing; changed copies must serve there.
    probes = probes_of(network, lesson, np.arange(len(sample))) if config.scale else ()
    return Fitted(
        network,
        Gallery.enrol(sample, vectors, settings.per_class, *probes),
        example_pictures(sample, lesson.size),
        trainer.model.classifier(),
        trainer.state.curves,
        facts={"dropped_changes": dropped, "estimate": trials.estimate, "stranger_distance": trials.stranger_distance},
        calibration=from_trials(trials, config.gallery.model_dump(exclude_unset=True).get("reject")),
    )


def _tuned(solution: Solution, lesson: Lesson) -> tuple[keras.Model, np.ndarray, Trainer]:
    """The network with its convolutions trained, its embeddings of the examples, and what trained it."""
    vectors = unit(solution.projected(solution.views.plain))
    # Colour alone would name most copies, and leave the convolutions nothing to learn.
    colourless = solution.network(with_colour=False)
    trainer = tune_convolutions(colourless, solution.features.convolutions, lesson, vectors, solution.recipe.changes)
    network = solution.network()
    return network, embedded(network, lesson), trainer


def _turned(solution: Solution, lesson: Lesson) -> tuple[keras.Model, np.ndarray, Trainer]:
    """As `_tuned`, with one more layer trained instead."""
    used = solution.space.used
    trainer = train_last_layer(lesson, solution.projected(used), solution.views.row[used])
    (turn,) = trainer.model.encoder.get_weights()
    projection = solution.projection
    solution = dataclasses.replace(solution, projection=Linear(projection.centre, projection.matrix @ turn))
    return solution.network(), unit(solution.projected(solution.views.plain)).astype(np.float32), trainer
