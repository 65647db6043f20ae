"""Fitting the kinds whose every weight is trained on the user's pictures."""

from collections.abc import Callable
from functools import partial
from typing import cast

import keras

from tck.config import ScratchConfig
from tck.data.examples import Examples
from tck.embedders.fitted import Fitted, probes_of
from tck.embedders.reference import example_pictures
from tck.heads.gallery import Gallery
from tck.training.lesson import Lesson
from tck.training.teach import run_in_batches, teach
from tck.training.trainer import default_steps

Build = Callable[[ScratchConfig, bool], keras.Model]
"""A network that takes RGB from 0 to 255. Told that it is for training, it may give a twin that trains faster."""
Finish = Callable[[keras.Model, Examples, Lesson], keras.Model]
"""The network to save, from the one that was trained."""


def fit_network(lesson: Lesson, build: Build, finish: Finish | None = None) -> Fitted:
    config = cast(ScratchConfig, lesson.config)
    examples = lesson.examples
    rows = lesson.examples.sample_rows
    frames = int(examples.is_frame.sum())
    steps = config.steps or default_steps(frames, len(examples) - frames, config.training.alternate)
    taught = teach(lesson, partial(build, config, True), lesson.changed, lesson.plain, steps)
    encoder = build(config, False)
    encoder.set_weights(taught.encoder.get_weights())
    network = finish(encoder, taught.examples, lesson) if finish else encoder
    vectors = taught.vectors if network is encoder else run_in_batches(network, lesson.plain, rows)
    gallery = Gallery.enrol(taught.examples, vectors, config.gallery.per_class, *probes_of(network, lesson, rows))
    return Fitted(network, gallery, example_pictures(examples, lesson.size), taught.classifier, taught.curves)
