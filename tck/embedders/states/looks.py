"""What a zone is described by, before anything is known of its states."""

from dataclasses import dataclass, replace

import keras
import numpy as np
from keras import ops
from sklearn.utils.extmath import randomized_svd

from tck.embedders.pretrained.discriminant import Linear
from tck.embedders.pretrained.features import features_for
from tck.embedders.pretrained.layouts import LAYOUTS
from tck.embedders.pretrained.views import embedded
from tck.embedders.weights import imagenet_weights
from tck.media.blind import DARK
from tck.training.lesson import Lesson

# A zone is framed alike each time, and its state may show at its rim.
LAYOUT = replace(
    LAYOUTS["coarse"], middle=(0, 0, 0.35), step=0.44, deviation=0.15, weights=(1.0, 0.7, 0.3), closes_in=False
)
DARKNESS_WEIGHT = 0.5
DUSK = 24.0  # grey levels below `DARK`, over which a zone's darkness rises from 0 to 1
AXES = 256
COLOUR_EXAMPLES = 200


@dataclass(frozen=True)
class Looks:
    network: keras.Model  # from pixels to features
    reduction: Linear  # from those to `vectors`
    vectors: np.ndarray  # of each example


def looks_of(lesson: Lesson) -> Looks:
    seed = lesson.config.seed
    ours = np.flatnonzero(~lesson.examples.is_other & ~lesson.examples.is_copy)
    sample = lesson.plain(np.random.default_rng(seed).choice(ours, COLOUR_EXAMPLES))
    features = features_for(imagenet_weights(), LAYOUT, sample, seed)
    pixels = features.network.input
    pooled, colours = features.network.outputs
    darkness = ops.clip((DARK - ops.mean(pixels, axis=(1, 2, 3))) / DUSK, 0.0, 1.0)
    network = keras.Model(pixels, ops.concatenate([pooled, colours, ops.expand_dims(darkness, 1)], axis=1))
    values = embedded(network, lesson)

    # Each part gets its weight in all, and each of the network's maps the same mean variance.
    scale = np.full(values.shape[1], DARKNESS_WEIGHT, np.float32)
    variances = values.var(axis=0)
    for part, weight in zip(features.parts, LAYOUT.weights, strict=True):
        columns = part.columns + part.output * pooled.shape[1]
        for of_map in np.split(columns, np.cumsum(part.widths[:-1])):
            scale[of_map] = weight / np.sqrt(len(columns) * variances[of_map].mean() + 1e-8)
    centre = values.mean(axis=0)
    axes = randomized_svd((values - centre) * scale, min(AXES, len(values)), n_iter=1, random_state=0)[2]
    reduction = Linear(centre, scale[:, None] * axes.T)
    return Looks(network, reduction, reduction(values))
