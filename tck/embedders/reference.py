"""Real inputs and what the Keras network made of them, so that a converted graph is checked without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tck.base.arrays import arrays_from, arrays_to_bytes
from tck.base.devices import Outputs, Run
from tck.errors import TckError
from tck.media.images import Framing, fit, framed

EXACT = 2e-3  # of an embedding's length
RESIZED = 0.15  # runtimes round differently when they resize, by a grey level or so


@dataclass(frozen=True)
class Reference:
    inputs: Sequence[np.ndarray]
    embeddings: np.ndarray
    size: int
    framing: Framing

    @classmethod
    def from_bytes(cls, content: bytes, size: int, framing: Framing) -> "Reference":
        stored = arrays_from(content)
        embeddings = stored["embeddings"]
        return cls([stored[f"arr_{number}"] for number in range(len(embeddings))], embeddings, size, framing)

    def to_bytes(self) -> bytes:
        inputs = {f"arr_{number}": example for number, example in enumerate(self.inputs)}
        return arrays_to_bytes({**inputs, "embeddings": self.embeddings}, compressed=True)

    def outputs(self, run: Run) -> Outputs:
        return run(as_batch(self.inputs, self.size, self.framing))

    def check(self, run: Run) -> float:
        """Raises unless the graph agrees; returns the largest difference between embeddings, beside their length."""
        worst = compare(self.outputs(run)["embedding"], self.embeddings, EXACT, "embeddings")
        one_by_one = np.concatenate([run(example[None])["embedding"] for example in self.inputs])
        compare(one_by_one, self.embeddings, RESIZED, "resizing")
        return worst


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
