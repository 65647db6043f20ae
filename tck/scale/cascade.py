"""Fitting the layers one after another, and keeping only those that help on held-out samples."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tck.base.neighbours import Index
from tck.base.progress import Progress, silent
from tck.base.runtime import start_tensorflow
from tck.config.sections import CascadeConfig, LayerConfig
from tck.errors import RangeError
from tck.scale.eigenmap import eigenmap
from tck.scale.graph import build_neighbourhoods, share_a_label
from tck.scale.rbf import Mapping, fit_mapping

log = logging.getLogger(__name__)

NEIGHBOURS = 32
FEWEST_A_CLASS = 3
FEWEST_HELD_OUT = 10


@dataclass(frozen=True)
class Cascade:
    mappings: list[Mapping]
    held_out: list[float]  # accuracy on held-out samples: of the input, then after each layer that was tried

    def __call__(self, points: np.ndarray) -> np.ndarray:
        for mapping in self.mappings:
            points = mapping(points)
        return points


def check_neighbours(layers: Sequence[LayerConfig], samples: int) -> None:
    for layer in layers:
        if layer.neighbours and layer.neighbours >= samples:
            raise RangeError(
                f"neighbours is {layer.neighbours}, but with {samples} samples must be from 1 to {samples - 1}."
            )


def fit_layer(
    points: np.ndarray,
    labels: np.ndarray,
    config: LayerConfig,
    rng: np.random.Generator,
    progress: Progress,
    stage: str,
) -> Mapping:
    start_tensorflow()
    from tck.scale.energy import descend

    room_for_classes = int(np.clip(labels.max() + 1, 8, 512))
    width = config.width or (max(1, round(points.shape[1] * config.shrink)) if config.shrink else room_for_classes)
    graph = build_neighbourhoods(
        points, labels, min(config.neighbours or NEIGHBOURS, len(points) - 1), config.classmates
    )
    targets = descend(
        eigenmap(graph.adjacency(), width, rng),
        graph,
        config.pull,
        config.push,
        config.iterations,
        lambda done: progress(stage, done, config.iterations, ""),
    ).astype(np.float64)
    targets -= targets.mean(axis=0)
    return fit_mapping(points, _whitened(targets) if config.whiten else targets, config, rng)


def _whitened(targets: np.ndarray) -> np.ndarray:
    """Descent sets classes only a margin apart from their neighbours; this sets them about equally far from all."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(targets.T)))
    return targets @ (axes / np.sqrt(np.maximum(variances, 0) + 0.01 * variances.mean() + 1e-12))


def fit_cascade(
    points: np.ndarray, labels: np.ndarray, config: CascadeConfig, seed: int, progress: Progress = silent
) -> Cascade:
    """`labels` is [samples, labels a sample], padded with -1."""
    check_neighbours(config.layers, len(points))
    rng = np.random.default_rng(seed)
    depth, held_out = _useful_depth(points, labels, config, rng, progress) if config.check else (len(config.layers), [])
    mappings = []
    for number, layer in enumerate(config.layers[:depth], 1):
        mappings.append(fit_layer(points, labels, layer, rng, progress, f"Fitting SCaLE layer {number}"))
        points = mappings[-1](points)
    return Cascade(mappings, held_out)


def _useful_depth(
    points: np.ndarray, labels: np.ndarray, config: CascadeConfig, rng: np.random.Generator, progress: Progress
) -> tuple[int, list[float]]:
    held = np.zeros(len(points), bool)
    for number in np.unique(labels[:, 0]):
        members = rng.permutation(np.flatnonzero(labels[:, 0] == number))
        held[members[: round(len(members) / 5) if len(members) >= FEWEST_A_CLASS else 0]] = True
    if held.sum() < FEWEST_HELD_OUT:
        log.warning(
            "SCaLE is left out: there are too few labels to check a layer. It holds out a fifth of each class that "
            "has %d or more, and needs %d held out (about %d labelled images); there are %d.",
            FEWEST_A_CLASS, FEWEST_HELD_OUT, 5 * FEWEST_HELD_OUT, held.sum(),
        )  # fmt: skip
        return 0, []

    def right(known: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return share_a_label(labels[~held][Index(known).nearest(queries)[1][:, 0], :1], labels[held])

    known = points[~held]
    queries = points[held]
    before = right(known, queries)
    scores = [float(before.mean())]
    for depth, layer in enumerate(config.layers):
        if before.all():
            log.info("SCaLE stops before layer %d: every held-out sample is right already.", depth + 1)
            return depth, scores
        mapping = fit_layer(known, labels[~held], layer, rng, progress, f"Checking SCaLE layer {depth + 1}")
        known = mapping(known)
        queries = mapping(queries)
        after = right(known, queries)
        scores.append(float(after.mean()))
        gained = (after & ~before).sum()
        lost = (before & ~after).sum()
        helps = gained - lost > 2 * math.sqrt(gained + lost)  # more than luck would give
        verdict = "so it stays" if helps else "which is no clear help, so the cascade stops before it"
        log.info(
            "SCaLE layer %d takes held-out accuracy from %.1f%% to %.1f%%, %s.",
            depth + 1,
            *(100 * np.array(scores[-2:])),
            verdict,
        )
        if not helps:
            return depth, scores
        before = after
    return len(config.layers), scores
