"""From a lesson to the finished network: look once, spread, project, refine, and try on held-out pictures."""

import dataclasses
from collections.abc import Mapping

import keras
import numpy as np
from keras import layers

from tck.base.neighbours import unit
from tck.embedders.fitted import Fitted, example_pictures
from tck.embedders.pretrained.choice import HARMS, best_recipe
from tck.embedders.pretrained.confusing import without_confusing_changes
from tck.embedders.pretrained.discriminant import Linear, Recipe, Whitened, standing_of, things_of
from tck.embedders.pretrained.features import LAYOUTS, Features, features_for, linear
from tck.embedders.pretrained.held_out import held_out_trials
from tck.embedders.pretrained.rounds import spread_in_rounds, spreading_vectors
from tck.embedders.pretrained.views import Views, views_of
from tck.heads.calibration import from_trials
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.labels.doubts import suspicion
from tck.training.lesson import Lesson
from tck.training.trainer import Trainer

STEPS = 200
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

    projected = projection(space.joined(recipe.weights))
    trainer = refined(lesson, sample.labels[:, 0], projected[space.used], views.row[space.used])
    (turn,) = trainer.model.encoder.get_weights()
    vectors = unit(projected @ turn).astype(np.float32)

    settings = HeadSettings.of(config.gallery.model_dump())
    trials = held_out_trials(
        views, sample, recipe, config.network.embedding, layout.levelling, settings, lesson.progress
    )
    # A cascade makes another space, of which the trials say nothing; changed copies must serve there.
    copies = space.used[views.plain.stop :] if config.scale else space.used[:0]
    probes = vectors[copies], sample.key[views.row[copies]]
    return Fitted(
        _network(features, views, space, recipe, Linear(projection.centre, projection.matrix @ turn)),
        Gallery.enrol(sample, vectors[views.plain], settings.per_class, *probes),
        example_pictures(sample, lesson.size),
        trainer.model.classifier(),
        trainer.state.curves,
        facts={"dropped_changes": dropped, "estimate": trials.estimate, "stranger_distance": trials.stranger_distance},
        calibration=from_trials(trials, config.gallery.model_dump(exclude_unset=True).get("reject")),
    )


def refined(lesson: Lesson, labels: np.ndarray, projected: np.ndarray, rows: np.ndarray) -> Trainer:
    """Siamese training of one square layer, from no change. `rows` says whose view each of `projected` is."""
    order = np.argsort(rows, kind="stable")
    width = projected.shape[1]
    first, count = np.unique(rows[order], return_index=True, return_counts=True)[1:]

    def load(wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return projected[order[first[wanted] + rng.integers(count[wanted])]].astype(np.float32)

    def build() -> keras.Model:
        inputs = layers.Input((width,))
        turned = layers.Dense(width, use_bias=False, kernel_initializer="identity")(inputs)
        return keras.Model(inputs, layers.UnitNormalization()(turned))

    trainer = Trainer(build, lesson, load, lesson.config.steps or STEPS, labels=labels)
    # A classifier that started at random would drag the layer towards itself.
    if classes := range(len(lesson.examples.classes)):
        members = lesson.examples.with_reach(labels).labels[rows]
        centres = np.stack([projected[(members == number).any(axis=1)].mean(axis=0) for number in classes])
        trainer.model.class_kernel.assign(unit(centres).T)
    trainer.run()
    return trainer


def _network(features: Features, views: Views, space: Whitened, recipe: Recipe, projection: Linear) -> keras.Model:
    """All the linear maps after the pooling become one, but for the colours', which are normalised on the way."""
    pooled, colours = features.network.outputs
    matrix = np.zeros((pooled.shape[1], projection.matrix.shape[1]))
    bias = -projection.centre @ projection.matrix
    terms = []
    start = 0
    for at, white in enumerate(space.maps):
        inner = views.axes[at] @ white.matrix
        offset = -views.centres[at] @ inner - white.centre @ white.matrix
        onward = recipe.weights[at] * projection.matrix[start : start + len(white.matrix)]
        start += len(white.matrix)
        if features.parts[at].output:
            terms.append(linear(layers.UnitNormalization()(linear(colours, inner, offset)), onward))
        else:
            matrix[features.parts[at].columns] = inner @ onward
            bias = bias + offset @ onward
    embedding = layers.UnitNormalization()(sum(terms, linear(pooled, matrix, bias)))
    return keras.Model(features.network.input, embedding, name="encoder")
