"""Making room in a finished embedder for new classes, in closed form and without TensorFlow.

Its last layer keeps what parts the classes that it knew, and may have dropped all that marks a new one. The features
before that layer still have it. A ridge regression on them moves each new class off in a direction that no class
uses, and leaves everything else where it was. It is added to the layer, and so costs nothing in use.
"""

from collections.abc import Callable, Sequence
from itertools import chain, cycle

import numpy as np
import onnx
from onnx import numpy_helper
from scipy import linalg

from tck.base.devices import open_session
from tck.base.graphs import Builder, part_of
from tck.base.neighbours import unit
from tck.base.progress import Progress, counted
from tck.data.examples import Examples
from tck.data.runs import evenly
from tck.embedders.embedder import Embedder

MOST_NEW = 1500  # pictures
MOST_OLD = 2500
RIDGE = 0.4  # of a picture's mean squared length
FAINT = 0.3  # of the mean deviation, that is added to each feature's, so that a nearly dead one is not blown up
APART = 0.75  # of a usual vector's length, that a new class is moved in its own direction
LEFT_BEHIND = 0.25  # of where it lay, which is by the classes that it resembles


def with_new_classes(
    embedder: Embedder, examples: Examples, names: Sequence[str], reminders: Sequence[np.ndarray], progress: Progress
) -> bytes:
    """Its graph. Each of the `examples` is known to be of its class or of none, and no reminder is of a new one."""
    is_new = np.isin(examples.given[:, 0], [examples.classes.index(name) for name in names])
    new = evenly(np.flatnonzero(is_new).tolist(), MOST_NEW)
    old = evenly(np.flatnonzero(~is_new).tolist(), MOST_OLD)
    labels = np.pad(examples.given[new, 0], (0, len(old) + len(reminders)), constant_values=-1)
    images = counted(chain(examples.images([*new, *old]), reminders), len(labels), "Looking at the pictures", progress)
    layer = LastLayer(embedder.graph())
    features, vectors = map(np.concatenate, zip(*map(layer.reader(), embedder.inputs(images)), strict=True))
    layer.add(*regression(features, set_apart(vectors, labels)))
    return layer.model.SerializeToString()


def set_apart(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How each vector is to move. One whose label is -1 stays."""
    directions = unit(vectors)
    least_used = linalg.eigh(directions.T @ directions)[1].T
    length = np.linalg.norm(vectors, axis=1).mean()
    moves = np.zeros_like(vectors)
    for label, direction in zip(np.unique(labels[labels >= 0]), cycle(least_used)):
        own = labels == label
        moves[own] = APART * length * direction - LEFT_BEHIND * vectors[own].mean(axis=0)
    return moves


def regression(features: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A matrix and a bias. It is solved in the dual, since there are more features than pictures."""
    centre = features.mean(axis=0)
    spread = features.std(axis=0)
    spread += FAINT * spread.mean()
    standard = features - centre
    standard /= spread
    products = standard @ standard.T
    products[np.diag_indices_from(products)] += RIDGE * products.diagonal().mean()
    shares = linalg.cho_solve(linalg.cho_factor(products), wanted - wanted.mean(axis=0))
    matrix = standard.T @ shares / spread[:, None]
    return matrix, wanted.mean(axis=0) - centre @ matrix


class LastLayer:
    """In the graph of a closed-form solution: the matrix that has the most inputs, and the sum that it goes into."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        graph = model.graph
        matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
        products = [at for at, node in enumerate(graph.node) if node.op_type == "MatMul" and node.input[1] in matrices]
        self._at = max(products, key=lambda at: matrices[graph.node[at].input[1]].dims[0])
        self._node = graph.node[self._at]
        self._matrix = matrices[self._node.input[1]]

    def reader(self) -> Callable[[np.ndarray], Sequence[np.ndarray]]:
        """From a batch of pictures to their features, and their vectors before those are scaled to unit length."""
        total = self._node.output[0]
        for node in self.model.graph.node:
            if node.op_type == "Add" and total in node.input:
                total = node.output[0]
        outputs = dict.fromkeys((self._node.input[0], total), (np.float32, [None, None]))
        part = part_of(self.model, {"image": (np.uint8, [None, None, None, 3])}, outputs)
        session = open_session(part.SerializeToString(), "cpu")
        return lambda batch: session.run(None, {"image": batch})

    def add(self, matrix: np.ndarray, bias: np.ndarray) -> None:
        summed = (numpy_helper.to_array(self._matrix) + matrix).astype(np.float32)
        self._matrix.CopyFrom(numpy_helper.from_array(summed, self._matrix.name))
        graph = self.model.graph
        build = Builder(graph, f"new_classes_{len(graph.node)}")
        product = f"{build.prefix}/product"
        build.Add(product, bias, output=self._node.output[0])
        self._node.output[0] = product
        build.insert(self._at + 1)
