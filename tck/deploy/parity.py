"""Checking that an exported graph gives what the embedder, the head and the locator give."""

import numpy as np

from tck.base.devices import Outputs, Run, session_runner
from tck.data.detections import UNKNOWN
from tck.data.examples import Examples
from tck.embedders.embedder import Embedder
from tck.embedders.reference import EXACT, Reference, as_batch, compare, disagrees, example_pictures
from tck.heads.head import Head
from tck.locate.locator import subjects
from tck.model.recogniser import Found, Recogniser

VOTE = 5e-3


def reference_of(embedder: Embedder, examples: Examples) -> Reference:
    """By the embedder's own graph, which training checked against the Keras network."""
    inputs = [batch[0] for image in example_pictures(examples, embedder.size) for batch in embedder.inputs([image])]
    outputs = session_runner(embedder.session)(as_batch(inputs, embedder.size, embedder.framing))
    return Reference(inputs, outputs["embedding"], embedder.size, embedder.framing)


def check_head(outputs: Outputs, head: Head) -> None:
    votes = head.vote(outputs["embedding"])
    # Where the last neighbour ties with the next, either may rightly be chosen.
    gaps = head.nearest(outputs["embedding"], head.neighbours + 1)[0]
    settled = (gaps.shape[1] == head.neighbours) | (np.ptp(gaps[:, -2:], axis=1) > 1e-3 * head.floor)
    for name, expected in (("scores", votes.scores), ("confidence", votes.confidence)):
        if not np.allclose(outputs[name][settled], expected[settled], rtol=0, atol=VOTE):
            raise disagrees(name)
    runners_up = np.sort(np.pad(votes.scores, ((0, 0), (1, 0))), axis=1)[:, -2]
    settled &= votes.scores.max(axis=1) - runners_up > VOTE
    settled &= np.abs(votes.confidence - head.calibrator.threshold) > 1e-4
    if (outputs["label"] != np.where(votes.accepted, votes.best, UNKNOWN))[settled].any():
        raise disagrees("labels")


def check_locator(locating: Run, plain: Run, reference: Reference, recogniser: Recogniser) -> None:
    """The whole graph must find what the recogniser finds, or see what the plain graph sees of the frame's subject."""
    locator = recogniser.locator
    for frame in (locator.staged(thing) for thing in reference.inputs):
        outputs = locating(frame[None])
        if "boxes" in outputs:
            _check_objects(outputs, recogniser.find(frame), recogniser)
        else:
            pictures = np.stack(subjects(locator, frame, "The frame"))
            compare(outputs["embedding"], plain(pictures)["embedding"], EXACT, "crop")


def _check_objects(outputs: Outputs, expected: list[Found], recogniser: Recogniser) -> None:
    if len(outputs["boxes"]) != len(expected):
        raise disagrees("number of objects")
    for box, label, confidence, thing in zip(
        outputs["boxes"], outputs["labels"], outputs["confidences"], expected, strict=True
    ):
        if not np.allclose(box, thing.box, atol=0.5) or abs(confidence - thing.confidence) > VOTE:
            raise disagrees("objects")
        if abs(confidence - recogniser.threshold) > VOTE and [*recogniser.classes, None][label] != thing.label:
            raise disagrees("labels")
