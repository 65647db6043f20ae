"""The continuous mapping: Gaussian RBF regression onto the discrete one (equations 5 and 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tck.base.neighbours import blocks, neighbour_graph, squared_distances, unit
from tck.config.sections import LayerConfig

MOST_KERNELS = 4096  # distinct centres in a layer, unless one output is to have more; the fit takes their square
TRIAL_SAMPLES = 2000
WIDTHS = (0.05, 0.3, 1.0, 2.5)  # 2σ², as multiples of the mean squared distance between samples
RIDGES = (0.02, 0.2)


@dataclass(frozen=True)
class Mapping:
    origin: np.ndarray  # subtracted first, which keeps distances exact enough for float32
    centres: np.ndarray
    sigma: float
    weights: np.ndarray
    normalise: bool

    def __call__(self, points: np.ndarray) -> np.ndarray:
        centres = self.centres.astype(np.float64)
        parts = [
            _kernel(points[rows] - self.origin.astype(np.float64), centres, self.sigma) @ self.weights
            for rows in blocks(len(points), max(centres.shape))
        ]
        return unit(np.concatenate(parts)) if self.normalise else np.concatenate(parts)


def _kernel(points: np.ndarray, centres: np.ndarray, sigma: float) -> np.ndarray:
    values = squared_distances(points, centres).astype(np.float64, copy=False)
    values /= -2 * sigma**2
    return np.exp(values, out=values)


def _solve(
    points: np.ndarray, targets: np.ndarray, centres: np.ndarray, subsets: np.ndarray, sigma: float, ridge: float
) -> np.ndarray:
    """Least squares plus `ridge` times the function's roughness θᵀKθ. Each output uses only its subset of centres."""
    system = _kernel(centres, centres, sigma)
    uses_all = subsets.shape[1] == len(centres)
    if uses_all and len(centres) == len(points):  # the normal equations reduce to these, which are better conditioned
        system.flat[:: len(system) + 1] += ridge + 1e-6
        return np.linalg.solve(system, targets)
    system *= ridge
    right = np.zeros((len(centres), targets.shape[1]))
    for rows in blocks(len(points), len(centres)):
        design = _kernel(points[rows], centres, sigma)
        system += design.T @ design
        right += design.T @ targets[rows]
    system.flat[:: len(system) + 1] += 1e-9 * np.trace(system) / len(system) + 1e-12
    if uses_all:
        return np.linalg.solve(system, right)
    weights = np.zeros_like(right)
    for output, subset in enumerate(subsets):
        weights[subset, output] = np.linalg.solve(system[np.ix_(subset, subset)], right[subset, output])
    return weights


def _choose_centres(
    samples: int, kernels: int, outputs: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The samples that serve as centres, and for each output, which of those it uses.

    Equation 5 gives each output centres of its own. If all shared one set, a layer could pass on no more numbers than
    it has kernels, however wide it is, and no later layer could win back the rest.
    """
    pool = np.sort(rng.permutation(samples)[: max(kernels, MOST_KERNELS)])
    if kernels >= len(pool):
        return pool, np.arange(len(pool))[None]
    drawn = np.stack([rng.choice(pool, kernels, replace=False) for _ in range(outputs)])
    used, subsets = np.unique(drawn, return_inverse=True)
    return used, subsets.reshape(drawn.shape)


def _best_by_trial(
    points: np.ndarray, targets: np.ndarray, sigmas: Sequence[float], ridges: Sequence[float], rng: np.random.Generator
) -> tuple[float, float]:
    """The pair for which a sample, left out, lands nearest to others with a target like its own.

    Judging by squared error or angle instead picks kernels that are too narrow to classify well.
    """
    rows = rng.permutation(len(points))[:TRIAL_SAMPLES]
    if len(sigmas) * len(ridges) == 1 or len(rows) < 10:
        return sigmas[len(sigmas) // 2], ridges[len(ridges) // 2]
    squared = squared_distances(points[rows], points[rows]).astype(np.float64)
    wanted = targets[rows]
    directions = unit(wanted)
    trials = []
    for sigma, ridge in product(sigmas, ridges):
        inverse = np.linalg.inv(np.exp(squared / (-2 * sigma**2)) + (ridge + 1e-6) * np.eye(len(rows)))
        left_out = wanted - inverse @ wanted / np.diag(inverse)[:, None]  # exact, for kernel ridge regression
        likeness = left_out @ directions.T
        np.fill_diagonal(likeness, -np.inf)
        trials.append((np.sum(directions * directions[likeness.argmax(axis=1)]), sigma, ridge))
    return max(trials)[1:]


def fit_mapping(points: np.ndarray, targets: np.ndarray, config: LayerConfig, rng: np.random.Generator) -> Mapping:
    origin = points.mean(axis=0).astype(np.float32)
    points = (points - origin).astype(np.float32)
    used, subsets = _choose_centres(len(points), config.kernels or MOST_KERNELS, targets.shape[1], rng)
    centres = points if len(used) == len(points) else points[used]
    spread = 2 * float(points.var(axis=0).sum()) or 1.0
    if config.kernel_width == "auto":
        sigmas = [float(np.sqrt(spread * multiple / 2)) for multiple in WIDTHS]
    elif config.kernel_width == "paper":
        closest = (
            np.sqrt(neighbour_graph(centres[subsets[0]], 1)[0]).mean() if subsets.shape[1] > 1 else np.sqrt(spread)
        )
        sigmas = [max(float(closest), 1e-3 * spread**0.5)]
    else:
        sigmas = [config.kernel_width]
    sigma, ridge = _best_by_trial(points, targets, sigmas, RIDGES if config.ridge == "auto" else [config.ridge], rng)
    return Mapping(origin, centres, sigma, _solve(points, targets, centres, subsets, sigma, ridge), config.whiten)
