"""The Recogniser: a locator, an embedder and a head, opened for use."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tck.base.devices import Device, open_session
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.embedders.embedder import Embedder
from tck.errors import TckError
from tck.heads.head import UNKNOWN, Head
from tck.locate.locator import MOST_OBJECTS, Crop, Locator
from tck.media.given import Given, as_rgb, is_many, name_of
from tck.model.model import Model, load_model

if TYPE_CHECKING:
    import onnx
    import onnxruntime

log = logging.getLogger(__name__)

OUTPUTS = ["embedding", "scores", "confidence", "label"]


@dataclass(frozen=True, slots=True)
class Answer:
    label: str | None  # None for unknown
    confidence: float  # the chance that the first of the ranking is right
    ranking: tuple[tuple[str, float], ...]  # each class with its score, best first
    time: float | None = None  # seconds into a stream


@dataclass(frozen=True, slots=True)
class Found:
    label: str | None  # None for unknown
    confidence: float  # the chance that something is there, and is of the class that scored best
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels of the picture as displayed
    track: int | None = None  # in video


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Call it with a picture, or a list of them. It never changes, so threads may share it."""

    locator: Locator
    embedder: Embedder
    head: Head

    @classmethod
    def of(
        cls, model: Model, device: Device = "auto", crop: Crop | str | None = None, threshold: float | None = None
    ) -> "Recogniser":
        locator = model.locator_kind.open(model.read, device, crop)
        return cls(locator, model.embedder(device), model.head).at_threshold(threshold)

    def at_threshold(self, threshold: float | None) -> "Recogniser":
        if threshold is None:
            return self
        if not 0 <= threshold <= 1:
            raise TckError(f"threshold is {threshold}, but must be from 0 to 1.")
        return Recogniser(self.locator, self.embedder, self.head.with_threshold(threshold))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.head.classes

    @property
    def threshold(self) -> float:
        return self.head.calibration.threshold

    def __repr__(self) -> str:
        return f"<tck.Recogniser of {len(self.classes)} classes>"

    @overload
    def __call__(self, images: list[Any] | tuple[Any, ...], *, bgr: bool = False) -> list[Answer]: ...

    @overload
    def __call__(self, images: Given, *, bgr: bool = False) -> Answer: ...

    def __call__(self, images: Any, *, bgr: bool = False) -> Answer | list[Answer]:
        """Each is a path, encoded bytes, a PIL image or a uint8 array, whose channels `bgr` reverses."""
        if is_many(images):
            return self._answers(self.locator.subject(as_rgb(image, bgr), name_of(image)) for image in images)
        return self._answers([self.locator.subject(as_rgb(images, bgr), name_of(images))])[0]

    def find(self, image: Given, *, bgr: bool = False) -> list[Found]:
        """Each thing in one picture, the plainest first. The model must have been trained to find."""
        return self.find_in(as_rgb(image, bgr), name_of(image))

    def find_in(self, image: np.ndarray, name: object) -> list[Found]:
        boxes, scores, confidence = self.candidates(image, name)
        return [*map(self.found, boxes, scores, confidence.tolist())]

    def candidates(self, image: np.ndarray, name: object) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The boxes, their scores and their confidences."""
        regions = self.locator.regions(image, self.threshold)
        if not len(regions.boxes):
            return regions.boxes, np.zeros((0, len(self.classes)), np.float32), regions.presence
        if len(regions.boxes) == MOST_OBJECTS and regions.presence[-1] > 0.5:
            log.warning("%s: may show more than the %d things that can be found at once.", name, MOST_OBJECTS)
        votes = self.head.vote(self.embedder.embed(regions.pictures))
        return regions.boxes, votes.scores, regions.presence * votes.confidence

    def found(self, box: np.ndarray, scores: np.ndarray, confidence: float, track: int | None = None) -> Found:
        left, top, right, bottom = (round(edge, 1) for edge in box.tolist())
        label = self.classes[scores.argmax()] if confidence >= np.float32(self.threshold) else None
        return Found(label, confidence, (left, top, right, bottom), track)

    def stream(self, source: PathLike | int, *, fps: float | None = None) -> Iterator[Answer]:
        """An answer for each frame of a video or of camera number `source`, or for `fps` frames a second."""
        for time, subject in self.frames(source, fps):
            yield self._answers([subject], time)[0]

    def frames(
        self, source: PathLike | int, fps: float | None, progress: Progress = silent
    ) -> Iterator[tuple[float, np.ndarray]]:
        """Each frame's time, and the part of it to answer for."""
        from tck.media.camera import frames_from

        name, longest = (
            f"Camera {source}" if isinstance(source, int) else source,
            self.locator.longest_side(self.embedder.size),
        )
        for frame in frames_from(source if isinstance(source, int) else Path(source), fps, progress):
            yield frame.time, self.locator.subject(frame.pixels(longest), name)

    def check_joinable(self) -> None:
        if self.locator.metadata() and self.embedder.input_name != "image":
            raise TckError("This model's graph takes features, not pixels, so it cannot hold a crop. Crop beforehand.")

    def graph(self, with_head: bool = True) -> "onnx.ModelProto":
        """All three parts as one ONNX graph."""
        return self.locator.joined(self._naming_graph(with_head), self.threshold)

    def _naming_graph(self, with_head: bool = True) -> "onnx.ModelProto":
        from tck.base.graphs import Builder

        model = self.embedder.graph()
        model.metadata_props.add(key="classes", value=json.dumps(self.classes))
        if with_head:
            build = Builder(model.graph, "vote")
            tensors = self.head.nodes(build, "embedding")
            build.expose("scores", tensors["scores"], np.float32, ["batch", len(self.classes)])
            build.expose("confidence", tensors["confidence"], np.float32, ["batch"])
            build.expose("label", tensors["label"], np.int64, ["batch"])
            build.append()
            model.metadata_props.add(key="threshold", value=json.dumps(self.threshold))
        return model

    @cached_property
    def _session(self) -> "onnxruntime.InferenceSession":
        """For one picture the vote costs NumPy more than the whole graph costs onnxruntime."""
        return open_session(self._naming_graph().SerializeToString(), self.embedder.device, spin=True)

    def _answers(self, subjects: Iterable[np.ndarray], time: float | None = None) -> list[Answer]:
        answers = []
        for batch in self.embedder.inputs(subjects):
            embeddings, scores, confidence, labels = self._session.run(OUTPUTS, {self.embedder.input_name: batch})
            for at, label in enumerate(labels.tolist()):
                name = None if label == UNKNOWN else self.classes[label]
                answers.append(Answer(name, float(confidence[at]), self.head.ranking(embeddings[at], scores[at]), time))
        return answers


def load(
    model: PathLike, *, device: Device = "auto", crop: Crop | str | None = None, threshold: float | None = None
) -> Recogniser:
    """Opens a model once, for any number of pictures. Later changes to its folder do not reach it."""
    loaded = load_model(model)
    loaded.require_classes()
    recogniser = Recogniser.of(loaded, device, crop, threshold)
    # Reads every file now, and makes the first call quick.
    recogniser(recogniser.locator.staged(np.zeros((32, 32, 3), np.uint8)))
    return recogniser
