"""Pointing a trained finder at things that it was not trained on. Its weights stay, and TensorFlow is not needed.

A finder learns that whatever is unlike its things is clutter. But its maps still show a new thing, and one linear
layer on them, a readout, can be solved in seconds. Each cell then speaks for whichever of the two is surer.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import expit

from tck.base.devices import open_session
from tck.base.graphs import Builder, has_tensor, part_of
from tck.base.progress import Progress, counted
from tck.locate.paste.stage import Stage
from tck.locate.student.graph import CELLS, COARSE, FINE, PIXELS, at_level
from tck.locate.student.scales import LEVELS, PATCH, STRIDE
from tck.locate.student.targets import BOX_WEIGHT, BUMP, DISTANCES, KNOWN, targets

PATCHES = 640
REACH = 3  # cells a side of the fine map, that a cell reads
FEWEST_CELLS = 0.1  # the share of the plain backdrop's cells that are looked at
LOGIT_RIDGE = 100.0
BOX_RIDGE = 50.0
ITERATIONS = 120
BIAS_SCALE = 10.0  # the constant feature; large, so that the ridge hardly holds the bias back


@dataclass(frozen=True)
class Maps:
    """With their channels last."""

    fine: np.ndarray
    coarse: np.ndarray
    cells: np.ndarray

    def features(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What a readout sees from these cells: the fine map around each, and then the coarse map."""
        padded = np.pad(self.fine, [(REACH // 2, REACH // 2)] * 2 + [(0, 0)])
        around = sliding_window_view(padded, (REACH, REACH), (0, 1))[rows, columns]
        return np.hstack([around.reshape(-1, REACH**2 * padded.shape[2]), self.coarse[rows // 2, columns // 2]])


@dataclass(frozen=True)
class Cells:
    """A sample of them, a row each."""

    features: np.ndarray
    given: np.ndarray  # by the finder as it is
    wanted: np.ndarray
    weight: np.ndarray  # how many cells it stands for
    fine_width: int  # channels


def with_readout(graph: bytes, stage: Stage, rng: np.random.Generator, progress: Progress) -> bytes | None:
    """The finder's graph, which now finds the stage's things too. None for an earlier one, which names no maps."""
    finder = onnx.load_from_string(graph)
    if not has_tensor(finder.graph, at_level(FINE, 0)):
        return None
    cells = _sampled(reader_of(finder), stage, rng, progress)
    add_readout(finder, *solved(cells), cells.fine_width)
    return finder.SerializeToString()


def reader_of(finder: onnx.ModelProto) -> Callable[[np.ndarray], Maps]:
    """Of one level."""
    pixels = at_level(PIXELS, 0)
    planes = (np.float32, [1, None, None, None])
    level = part_of(finder, {pixels: planes}, {at_level(name, 0): planes for name in (FINE, COARSE, CELLS)})
    session = open_session(level.SerializeToString(), "cpu")

    def read(image: np.ndarray) -> Maps:
        outputs = session.run(None, {pixels: image.transpose(2, 0, 1)[None].astype(np.float32)})
        return Maps(*(output[0].transpose(1, 2, 0) for output in outputs))

    return read


def _sampled(read: Callable[[np.ndarray], Maps], stage: Stage, rng: np.random.Generator, progress: Progress) -> Cells:
    """All the cells on things, and of the rest mostly those that the finder is tempted by."""
    parts = []
    for _ in counted(range(PATCHES), PATCHES, "Learning to find", progress):
        scene = stage.scene(PATCH, rng)
        maps = read(scene.pixels)
        wanted = targets(scene.boxes, scene.unsure, PATCH // STRIDE)
        chance = np.where(wanted[..., BOX_WEIGHT] > 0, 1, np.clip(2 * expit(maps.cells[..., 0]), FEWEST_CELLS, 1))
        at = np.nonzero(rng.random(chance.shape) < chance)
        parts.append((maps.features(*at), maps.cells[at], wanted[at], 1 / chance[at]))
    features, given, wanted, weight = map(np.concatenate, zip(*parts, strict=True))
    return Cells(features, given, wanted, weight, maps.fine.shape[2])


def solved(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and bias that, added to what the finder gives, bring it nearest to what is wanted."""
    centre = cells.features.mean(axis=0)
    spread = cells.features.std(axis=0)
    spread += 0.1 * spread.mean()
    standard = np.pad((cells.features - centre) / spread, [(0, 0), (0, 1)], constant_values=BIAS_SCALE)
    weights = np.column_stack([_for_logits(standard, cells), _for_boxes(standard, cells)])
    matrix = weights[:-1] / spread[:, None]
    return matrix, BIAS_SCALE * weights[-1] - centre @ matrix


def _for_logits(features: np.ndarray, cells: Cells) -> np.ndarray:
    """By the network's own focal loss, so that the two give logits on one scale."""
    bump = cells.wanted[:, BUMP]
    is_centre = bump > 0.999
    sign = np.where(is_centre, -1, 1)
    weight = np.where(is_centre, 1, cells.wanted[:, KNOWN] * (1 - bump) ** 4) * cells.weight

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        wrongly = sign * (cells.given[:, 0] + features @ weights.astype(np.float32))
        error = expit(wrongly)
        surprise = np.logaddexp(0, wrongly)
        slope = weight * sign * error**2 * (2 * (1 - error) * surprise + error)
        value = weight @ (error**2 * surprise) + LOGIT_RIDGE * weights @ weights / 2
        return value, slope.astype(np.float32) @ features + LOGIT_RIDGE * weights

    start = np.zeros(features.shape[1])
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x)


def _for_boxes(features: np.ndarray, cells: Cells) -> np.ndarray:
    weight = cells.wanted[:, BOX_WEIGHT] * cells.wanted[:, BUMP]
    on_things = weight > 0
    weighted = features[on_things].T * weight[on_things]
    errors = (cells.wanted[:, DISTANCES] - cells.given[:, 1:])[on_things]
    scatter = weighted @ features[on_things] + BOX_RIDGE * np.eye(features.shape[1])
    return np.asarray(linalg.solve(scatter, weighted @ errors, assume_a="pos"))


def add_readout(finder: onnx.ModelProto, matrix: np.ndarray, bias: np.ndarray, fine_width: int) -> None:
    graph = finder.graph
    on_fine, on_coarse = np.split(matrix.T, [fine_width * REACH**2], axis=1)
    on_fine = on_fine.reshape(-1, fine_width, REACH, REACH)
    for level in range(LEVELS):
        fine, coarse, cells = (at_level(name, level) for name in (FINE, COARSE, CELLS))
        build = Builder(graph, f"readout_{len(graph.node)}")
        at = next(at for at, node in enumerate(graph.node) if cells in node.output)
        before = graph.node[at].output[0] = f"{build.prefix}/before"
        from_fine = build.Conv(fine, on_fine, bias, pads=[REACH // 2] * 4)
        from_coarse = build.Resize(build.Conv(coarse, on_coarse[:, :, None, None]), "", [1.0, 1.0, 2.0, 2.0])
        after = build.Add(before, build.Add(from_fine, from_coarse))
        logits = [build.Slice(maps, [0], [1], [1]) for maps in (after, before)]
        build.Where(build.Greater(*logits), after, before, output=cells)
        build.insert(at + 1)
