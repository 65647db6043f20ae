"""A recogniser in 8-bit integers. The model's own pictures set the ranges, and say how much rounding it can bear."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from scipy.optimize import linear_sum_assignment

from tck.base.devices import Outputs, Run, open_session, session_runner
from tck.base.progress import Progress, counted
from tck.data.detections import UNKNOWN
from tck.data.marks import Role
from tck.deploy.rounding import with_integer_convolutions, with_small_weights
from tck.embedders.embedder import ONNX_FILE, Embedder
from tck.embedders.reference import example_pictures
from tck.errors import Remedy, TckError
from tck.heads.gallery import Gallery
from tck.locate.boxes import overlaps
from tck.locate.fixed import WholeFrame
from tck.model.model import Model
from tck.model.recogniser import Recogniser

CALIBRATION_PICTURES = 200
CHECKED_PICTURES = 500
CHECKED_SCENES = 60
LEAST_AGREEMENT = 0.85  # of the answers; a file that keeps fewer is not written
MOST_DRIFT = 0.1  # of an embedding, in distances between two pictures
SAME_BOX = 0.8  # intersection over union, from which a box has only been nudged


def write_int8(path: Path, recogniser: Recogniser, model: Model, progress: Progress) -> float:
    """Replaces the exact file at `path`. Returns the share of its answers that stay the same, "unknown" among them.

    A file that finds is also judged whole, by its boxes and their names, and the lower share is returned.
    """
    rounded = _with_rounded_embedder(recogniser, model.gallery, progress)
    agreement = _bearable(_naming_agreement(recogniser, rounded, model.gallery), "its answers")
    exact = open_session(path.read_bytes(), "cpu")
    path.write_bytes(with_small_weights(rounded.graph()).SerializeToString())
    small = open_session(path, "cpu")
    if any(output.name == "boxes" for output in exact.get_outputs()):
        scenes = _scenes(recogniser, model, progress)
        finding = finding_agreement(session_runner(exact), session_runner(small), scenes)
        agreement = min(agreement, _bearable(finding, "what it finds"))
    return agreement


def _bearable(agreement: float, what: str) -> float:
    if agreement < LEAST_AGREEMENT:
        raise TckError(
            f"In 8 bits this model changes {1 - agreement:.0%} of {what}, so it was not written.", Remedy.EXPORT_EXACTLY
        )
    return agreement


def _with_rounded_embedder(recogniser: Recogniser, gallery: Gallery, progress: Progress) -> Recogniser:
    """The gallery goes through the rounded network too, so that what rounding does to every picture cancels."""
    embedder = recogniser.embedder
    images = list(gallery.examples.images(_spaced(len(gallery.examples), CALIBRATION_PICTURES)))
    feeds = ({embedder.input_name: batch} for image in images for batch in embedder.inputs([image]))
    rounded = _with_graph(embedder, with_integer_convolutions(embedder.graph(), feeds))
    if _drift(embedder.embed(images), rounded.embed(images)) > MOST_DRIFT:
        rounded = _with_graph(embedder, embedder.graph())  # its weights are still stored as bytes

    def moved(rows: np.ndarray) -> np.ndarray:
        """By as much as rounding moves each one's picture, which after a removal may be one that stands in for it."""
        shown = counted(gallery.examples.images(rows), len(rows), "Embedding", progress)
        return gallery.vectors[rows] + rounded.embed(shown) - embedder.embed(gallery.examples.images(rows))

    head = dataclasses.replace(recogniser.head, points=moved(gallery.entries), others=moved(gallery.others))
    if len(head.blind):
        blind = dataclasses.replace(gallery, blind=rounded.embed_blind()).voters["blind"]
        head = dataclasses.replace(head, blind=blind)
    return dataclasses.replace(recogniser, embedder=rounded, head=head)


def _with_graph(embedder: Embedder, graph: onnx.ModelProto) -> Embedder:
    content = with_small_weights(graph).SerializeToString()
    return type(embedder)(lambda name: content if name == ONNX_FILE else embedder.read(name), embedder.config, "cpu")


def _drift(exact: np.ndarray, rounded: np.ndarray) -> float:
    """How far rounding moves an embedding, over how far two of them lie apart."""
    return float(np.sqrt(np.mean((exact - rounded) ** 2) / (2 * exact.var(axis=0).mean() + 1e-12)))


def _spaced(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


def _naming_agreement(exact: Recogniser, rounded: Recogniser, gallery: Gallery) -> float:
    graph = with_small_weights(dataclasses.replace(rounded, locator=WholeFrame()).graph())
    run = session_runner(open_session(graph.SerializeToString(), "cpu"))
    same = []
    for batch in exact.embedder.inputs(gallery.examples.images(_spaced(len(gallery.examples), CHECKED_PICTURES))):
        (vectors,) = exact.embedder.session.run(["embedding"], {exact.embedder.input_name: batch})
        found = exact.head.vote(vectors)
        same.append(run(batch)["label"] == np.where(found.accepted, found.best, UNKNOWN))
    return float(np.concatenate(same).mean())


def _scenes(recogniser: Recogniser, model: Model, progress: Progress) -> Iterable[np.ndarray]:
    """Single things, which even the oldest models have, and the user's whole pictures."""
    collection = model.collection
    yield from (
        recogniser.locator.staged(thing) for thing in example_pictures(model.examples, recogniser.embedder.size)
    )
    rows = np.flatnonzero(~collection.has_role(Role.REGION))
    rows = rows[_spaced(len(rows), CHECKED_SCENES)]
    yield from counted(collection.images(rows), len(rows), "Checking", progress)


def finding_agreement(exact: Run, rounded: Run, scenes: Iterable[np.ndarray]) -> float:
    """Of all the things that either file finds, the share that both find, in one place and under one name."""
    both = 0
    either = 0
    for scene in scenes:
        before = exact(scene[None])
        after = rounded(scene[None])
        pairs = _count_pairs(before, after)
        both += pairs
        either += len(before["boxes"]) + len(after["boxes"]) - pairs
    return both / either if either else 1.0


def _count_pairs(before: Outputs, after: Outputs) -> int:
    same = (overlaps(before["boxes"], after["boxes"]) >= SAME_BOX) & (before["labels"][:, None] == after["labels"])
    return int(same[linear_sum_assignment(same, maximize=True)].sum())
