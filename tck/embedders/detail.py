"""Giving the embedding back the detail that training had no use for.

Training keeps only what parts the things that it saw, so untaught things and later classes land on top of them. The
inner layers still tell them apart, once whatever varies within one thing is divided out.
"""

from typing import cast

import keras
import numpy as np
from keras import layers
from sklearn.decomposition import PCA

from tck.base.neighbours import unit
from tck.config import ScratchConfig
from tck.data.examples import Examples
from tck.training.lesson import Lesson
from tck.training.teach import run_in_batches

DETAIL = 256  # values
CHANGED_VIEWS = 2000  # augmented copies that it is fitted on, beside the plain pictures
SHRINKAGE = 0.03  # of the mean variance, so that a direction which never varied is not blown up


def with_detail(encoder: keras.Model, sample: Examples, lesson: Lesson) -> keras.Model:
    """`sample` is the lesson's sample rows, with their labels. A softmax fits only the embedding that it trained on."""
    config = cast(ScratchConfig, lesson.config)
    if not config.network.detail or config.gallery.classifier != "knn":
        return encoder
    rng = np.random.default_rng(lesson.config.seed)
    rows = lesson.examples.sample_rows
    pooling = with_inner_means(encoder)
    again = np.resize(rng.permutation(len(rows)), CHANGED_VIEWS)
    plain = run_in_batches(pooling, lesson.plain, rows)
    changed = run_in_batches(pooling, lambda at: lesson.varied(at, rng), rows[again])
    things = np.where(sample.labels[:, 0] >= 0, sample.labels[:, 0], -1 - sample.track)
    return add_detail(encoder, np.concatenate([plain, changed]), np.concatenate([things, things[again]]))


def with_inner_means(encoder: keras.Model) -> keras.Model:
    """Gives the embedding, followed by the mean of every feature map."""
    return keras.Model(encoder.input, layers.Concatenate()([encoder.output, *_inner_means(encoder)]))


def _inner_means(encoder: keras.Model) -> list[keras.KerasTensor]:
    return [layers.GlobalAveragePooling2D()(layer.output) for layer in encoder.layers if isinstance(layer, layers.ReLU)]


def whitening(features: np.ndarray, things: np.ndarray) -> np.ndarray:
    """A matrix after which the rows of one thing vary about equally in every direction."""
    _, thing, counts = np.unique(things, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), features.shape[1]))
    np.add.at(sums, thing, features)
    residuals = features - (sums / counts[:, None])[thing]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    return axes / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-6)


def _main_axes(rows: np.ndarray, count: int) -> np.ndarray:
    return PCA(min(count, *rows.shape), svd_solver="covariance_eigh").fit(rows).components_.T


def _project(inputs: keras.KerasTensor, centre: np.ndarray, matrix: np.ndarray) -> keras.KerasTensor:
    dense = layers.Dense(matrix.shape[1])
    outputs = layers.UnitNormalization()(dense(inputs))
    dense.set_weights([matrix, -centre @ matrix])
    return outputs


def add_detail(encoder: keras.Model, outputs: np.ndarray, things: np.ndarray) -> keras.Model:
    """An encoder of the same width, whose embedding is half the old one and half the whitened means.

    `outputs` are those of `with_inner_means` on plain and augmented samples; `things` numbers what each shows.
    """
    width = encoder.output_shape[-1]
    means = _inner_means(encoder)
    embedding = outputs[:, :width]
    inner = outputs[:, width:].astype(np.float64)
    by_layer = np.split(inner.var(axis=0), np.cumsum([layer.shape[-1] for layer in means[:-1]]))
    scale = np.concatenate([np.full(len(part), (part.mean() + 1e-6) ** -0.5) for part in by_layer])
    matrix = scale[:, None] * whitening(inner * scale, things)
    matrix = matrix @ _main_axes(inner @ matrix, DETAIL)
    detail = _project(layers.Concatenate()(means), inner.mean(axis=0), matrix)

    both = np.hstack([embedding, unit((inner - inner.mean(axis=0)) @ matrix)])
    mixed = _project(layers.Concatenate()([encoder.output, detail]), both.mean(axis=0), _main_axes(both, width))
    return keras.Model(encoder.input, mixed, name="encoder")
