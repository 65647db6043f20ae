"""Real inputs and what a network makes of them, against which each conversion of it is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tck.base.devices import Outputs, Run
from tck.data.examples import Examples
from tck.errors import TckError
from tck.media.images import Framing, fit, framed, shrink

REFERENCE_IMAGES = 12
EXACT = 2e-3  # of an embedding's length
RESIZED = 0.15  # runtimes round differently when they resize, by a grey level or so


@dataclass(frozen=True)
class Reference:
    inputs: Sequence[np.ndarray]
    embeddings: np.ndarray
    size: int
    framing: Framing

    def outputs(self, run: Run) -> Outputs:
        return run(as_batch(self.inputs, self.size, self.framing))

    def check(self, run: Run) -> float:
        """Raises unless the graph agrees; returns the largest difference between embeddings, beside their length."""
        worst = compare(self.outputs(run)["embedding"], self.embeddings, EXACT, "embeddings")
        given = [framed(example, "box") for example in self.inputs] if self.framing == "box" else self.inputs
        one_by_one = np.concatenate([run(example[None])["embedding"] for example in given])
        compare(one_by_one, self.embeddings, RESIZED, "resizing")
        return worst


def example_pictures(examples: Examples, size: int) -> list[np.ndarray]:
    """Photos where there are any: their own sizes and shapes put the graph's resizing to the test."""
    rows = np.arange(len(examples)) if examples.is_frame.all() else np.flatnonzero(~examples.is_frame)
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, REFERENCE_IMAGES).astype(int))]
    return [shrink(image, min(2 * size, max(image.shape))) for image in examples.images(rows)]


def as_batch(inputs: Sequence[np.ndarray], size: int, framing: Framing) -> np.ndarray:
    return np.stack([fit(framed(example, framing), size) if example.ndim == 3 else example for example in inputs])


def compare(found: np.ndarray, expected: np.ndarray, tolerance: float, what: str) -> float:
    length = np.linalg.norm(expected, axis=1).mean() + 1e-9
    worst = float(np.linalg.norm(found - expected, axis=1).max() / length)
    if not worst <= tolerance:
        raise disagrees(f"{what} by {worst:.2g}")
    return worst


def disagrees(what: str) -> TckError:
    return TckError(
        f"The converted graph differs from the model in its {what}, so it was not written. Please report this."
    )
