"""Checking that an exported graph gives what the Keras model and the gallery's own vote give."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from tck.errors import TckError
from tck.gallery.vote import Voter
from tck.media.images import fit

Run = Callable[[np.ndarray], Mapping[str, np.ndarray]]

EXACT = 2e-3  # of an embedding's length
RESIZED = 0.15  # runtimes round differently when they resize, by a grey level or so
VOTE = 5e-3


def session_runner(session: onnxruntime.InferenceSession) -> Run:
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, {session.get_inputs()[0].name: inputs}), strict=True))


def save_reference(path: Path, inputs: Sequence[np.ndarray], embeddings: np.ndarray) -> None:
    """Real images (or feature vectors) and their Keras embeddings, so that later checks need no TensorFlow."""
    np.savez_compressed(path, *inputs, embeddings=embeddings)


def check_parity(run: Run, reference: Path, size: int, voter: Voter | None = None) -> float:
    """Raises unless the graph agrees; returns the largest difference between embeddings, beside their length."""
    inputs, expected = _load_reference(reference)
    takes_pixels = inputs[0].ndim == 3
    outputs = run(np.stack([fit(image, size) for image in inputs] if takes_pixels else inputs))
    worst = _compare(outputs["embedding"], expected, EXACT, "embeddings")
    if takes_pixels:
        _compare(np.concatenate([run(image[None])["embedding"] for image in inputs]), expected, RESIZED, "resizing")
    if voter:
        _check_vote(outputs, voter)
    return worst


def check_crop(cropping: Run, plain: Run, reference: Path, crop: tuple[int, int, int, int]) -> None:
    """The graph with a crop, on a frame, must give what the graph without gives on that region."""
    x, y, width, height = crop
    picture = _load_reference(reference)[0][0]
    frame = picture[np.arange(y + height + 3) % picture.shape[0]][:, np.arange(x + width + 3) % picture.shape[1]]
    region = np.ascontiguousarray(frame[None, y : y + height, x : x + width])
    _compare(cropping(frame[None])["embedding"], plain(region)["embedding"], EXACT, "crop")


def _load_reference(path: Path) -> tuple[list[np.ndarray], np.ndarray]:
    with np.load(path) as stored:
        expected = stored["embeddings"]
        return [stored[f"arr_{number}"] for number in range(len(expected))], expected


def _compare(found: np.ndarray, expected: np.ndarray, tolerance: float, what: str) -> float:
    length = np.linalg.norm(expected, axis=1).mean() + 1e-9
    worst = float(np.linalg.norm(found - expected, axis=1).max() / length)
    if not worst <= tolerance:
        raise _disagrees(f"{what} by {worst:.2g}")
    return worst


def _check_vote(outputs: Mapping[str, np.ndarray], voter: Voter) -> None:
    votes = voter.vote(outputs["embedding"])
    # Where the last neighbour ties with the next, either may rightly be chosen.
    gaps = voter.nearest(outputs["embedding"], voter.neighbours + 1)[0]
    settled = (gaps.shape[1] == voter.neighbours) | (np.ptp(gaps[:, -2:], axis=1) > 1e-3 * voter.floor)
    for name, expected in (("scores", votes.scores), ("confidence", votes.confidence)):
        if not np.allclose(outputs[name][settled], expected[settled], rtol=0, atol=VOTE):
            raise _disagrees(name)
    runners_up = np.sort(np.pad(votes.scores, ((0, 0), (1, 0))), axis=1)[:, -2]
    settled &= votes.scores.max(axis=1) - runners_up > VOTE
    settled &= np.abs(votes.confidence - voter.calibration.threshold) > 1e-4
    if (outputs["label"] != votes.label)[settled].any():
        raise _disagrees("labels")


def _disagrees(what: str) -> TckError:
    return TckError(
        f"The converted graph differs from the model in its {what}, so it was not written. Please report this."
    )
