"""What a picture is described by: pooled maps of an ImageNet network, and its colours. Stock layers only."""

from collections.abc import Mapping
from dataclasses import dataclass

import keras
import numpy as np
from keras import layers, ops

from tck.embedders.mobilenet import BLOCKS, MobileNet, standardised
from tck.embedders.pretrained.closing_in import closed_in
from tck.embedders.pretrained.fixed import linear
from tck.embedders.pretrained.layouts import Layout, Window

COLOURS = 128
COLOUR_SIDE = 32  # pixels, before the rim is cropped
BATCH_VALUES = 10_000_000
FAINTEST = 60.0  # the log of the ratio between a colour's strongest and weakest share
DARK = 12.0  # grey levels added before the logarithm, so that noise in shadows has no colour
# From log RGB to red against green, yellow against blue, and lightness, which counts for less.
OPPONENT = np.array([[0.707, 0.408, 0.117], [-0.707, 0.408, 0.117], [0, -0.816, 0.117]], np.float32)


@dataclass(frozen=True)
class Part:
    output: int  # of the network
    columns: np.ndarray  # of that output
    widths: list[int]  # how many of those come from each map


@dataclass(frozen=True)
class Features:
    network: keras.Model  # from RGB of 0 to 255 to the pooled maps, and the colours
    parts: list[Part]  # the look, the layout and the colours
    axes: int  # that are worth keeping of each
    convolutions: list[layers.Conv2D]  # of the ImageNet network, as far as it is used


def features_for(weights: Mapping[str, np.ndarray], layout: Layout, examples: np.ndarray, seed: int) -> Features:
    """The colours that it counts are those of the `examples`."""
    image = layers.Input(examples.shape[1:], name="pixels")
    thing = closed_in(image) if layout.closes_in else image
    network = MobileNet(weights)
    x = network.stem(standardised(thing))
    for number in range(len(BLOCKS)):
        x = network.stage(x, number)
    early, late = ([network.maps[tap] for tap in taps] for taps in (layout.early_taps, layout.late_taps))
    pooled = [*(_pooled(x, layout.windows) for x in early), *(_pooled(x, [layout.middle]) for x in late)]
    colours = _colours(image, thing, layout, examples, seed)
    # The root keeps a few strong responses from drowning the rest; the offset keeps it smooth at zero.
    outputs = [ops.sqrt(x + 1e-4) for x in (ops.concatenate(pooled, axis=1), colours)]
    columns = np.arange(outputs[0].shape[1])
    widths = [x.shape[-1] for x in early + late]
    count = len(layout.windows)
    in_grid = (columns < count * sum(widths[: len(early)])) & (columns % count > 0)
    parts = [
        Part(0, columns[~in_grid], widths),
        Part(0, columns[in_grid], [(count - 1) * width for width in widths[: len(early)]]),
        Part(1, np.arange(COLOURS), [COLOURS]),
    ]
    model = keras.Model(image, outputs)
    return Features(model, parts, layout.axes, [layer for layer in network.convolutions if layer in model.layers])


def _shares(side: int, windows: list[Window], span: float = 1.0) -> np.ndarray:
    """[places, windows], over a square map that covers `span` of the picture's side."""
    places = span * ((np.arange(side) + 0.5) / side - 0.5)
    squared = np.stack([((places[:, None] - y) ** 2 + (places - x) ** 2).ravel() / s**2 for y, x, s in windows], axis=1)
    shares = np.exp(-squared / 2).astype(np.float32)
    return shares / shares.sum(axis=0)


def _pooled(x: keras.KerasTensor, windows: list[Window]) -> keras.KerasTensor:
    """Each channel under each window. Static shapes, and a matrix with a batch axis, convert to few ONNX nodes."""
    _, side, _, channels = x.shape
    planes = ops.reshape(ops.transpose(x, (0, 3, 1, 2)), (-1, channels, side**2))
    return ops.reshape(ops.matmul(planes, _shares(side, windows)[None]), (-1, channels * len(windows)))


def _colours(
    image: keras.KerasTensor, thing: keras.KerasTensor, layout: Layout, examples: np.ndarray, seed: int
) -> keras.KerasTensor:
    """A soft histogram. Ratios of channels, and lightness beside the picture's mean, do not move with exposure."""
    from sklearn.cluster import MiniBatchKMeans

    size = image.shape[1]
    small = layers.AveragePooling2D(max(1, size // COLOUR_SIDE))(layers.Cropping2D(size // 8)(thing))
    logs = ops.log(small + DARK)
    colours = linear(logs - ops.mean(logs, axis=(1, 2, 3), keepdims=True), OPPONENT)

    rng = np.random.default_rng(seed)
    colours_of = keras.Model(image, colours)
    batches = np.array_split(examples, min(len(examples), 1 + examples.size // BATCH_VALUES))
    seen = np.concatenate([colours_of(batch.astype(np.float32)).numpy() for batch in batches]).reshape(-1, 3)
    seen = rng.choice(seen, 20_000) + rng.normal(0, 0.003, (20_000, 3))  # flat pictures have too few distinct colours
    clusters = MiniBatchKMeans(COLOURS, n_init=1, max_iter=5, random_state=seed).fit(seen)
    centres = clusters.cluster_centers_
    scale = 1 / (2 * clusters.inertia_ / len(seen) + 2e-4)
    # FAINTEST less the scaled squared distance to each centre. Cut off at 0, it spares the softmax slow subnormals.
    matrix = scale * np.vstack([2 * centres.T, -np.ones((3, COLOURS))])
    both = ops.concatenate([colours, colours * colours], axis=-1)
    nearness = layers.ReLU()(linear(both, matrix, FAINTEST - scale * np.sum(centres**2, axis=1)))
    side = small.shape[1]
    members = layers.Softmax()(ops.reshape(nearness, (-1, side**2, COLOURS)))
    return ops.reshape(ops.matmul(_shares(side, [layout.middle], span=0.75).T[None], members), (-1, COLOURS))
