"""The Recogniser: a locator, an embedder and a head, opened for use."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tck.base.devices import Device, open_session
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.data.detections import UNKNOWN, Detections
from tck.data.zones import Crop
from tck.embedders.embedder import Embedder
from tck.errors import Remedy, TckError
from tck.heads.head import Head
from tck.locate.doubles import is_single
from tck.locate.locator import MOST_OBJECTS, PRESENT, Locator, Regions, likeliest, subjects
from tck.locate.tracking import STRONG
from tck.media.given import Given, as_rgb, is_many, name_of
from tck.media.inputs import source_of
from tck.media.source import Source
from tck.media.video import Frame
from tck.model.answers import Answer, Found, Tracked, as_found
from tck.model.exported import load_runnable
from tck.model.following import Follower, Sighting
from tck.model.model import Model

if TYPE_CHECKING:
    import onnx
    import onnxruntime

log = logging.getLogger(__name__)

OUTPUTS = ["embedding", "scores", "confidence", "label"]
FAINT = 0.25  # in video, things are looked for as if the threshold were no higher than this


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
        locator = model.locator_kind.open(
            model.for_locator, device, model.manifest.get("crop") if crop is None else crop
        )
        return cls(locator, model.embedder(device), model.head).at_threshold(threshold)

    def at_threshold(self, threshold: float | None) -> "Recogniser":
        return self if threshold is None else replace(self, head=self.head.with_threshold(threshold))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.head.classes

    @property
    def threshold(self) -> float:
        return self.head.calibrator.threshold

    @property
    def zones(self) -> tuple[str, ...]:
        return self.locator.zones

    def __repr__(self) -> str:
        return f"<tck.Recogniser of {len(self.classes)} classes>"

    @overload
    def __call__(self, images: list[Any] | tuple[Any, ...], *, bgr: bool = False) -> list[Answer]: ...

    @overload
    def __call__(self, images: Given, *, bgr: bool = False) -> Answer: ...

    def __call__(self, images: Any, *, bgr: bool = False) -> Answer | list[Answer]:
        """Each is a path, encoded bytes, a PIL image or a uint8 array, whose channels `bgr` reverses."""
        if is_many(images):
            return self._answers(likeliest(self.locator, as_rgb(image, bgr), name_of(image)) for image in images)
        return self._answers([likeliest(self.locator, as_rgb(images, bgr), name_of(images))])[0]

    def states(self, image: Given, *, bgr: bool = False) -> dict[str, Answer]:
        """The answer for each zone of one whole frame, by the zone's name."""
        if not self.zones:
            raise TckError("This model has no zones. Train one with a crop or with zones.")
        answers = self._answers(subjects(self.locator, as_rgb(image, bgr), name_of(image)))
        return dict(zip(self.zones, answers, strict=True))

    def find(self, image: Given, *, bgr: bool = False) -> list[Found]:
        """Each thing in one picture, the plainest first. The model must have been trained to find."""
        self.require_finder()
        return as_found(self.detect(as_rgb(image, bgr), name_of(image)))

    def require_finder(self) -> None:
        if not self.locator.finds:
            raise TckError("This model names a whole picture, and cannot find things.", Remedy.TRAIN_TO_FIND)

    def detect(self, image: np.ndarray, name: object, down_to: float = 1.0, named_from: float = 0.0) -> Detections:
        """All that a threshold of `down_to` would find. What has less objectness than `named_from` gets no vote."""
        regions = self.locator.locate(image, name, min(self.threshold, down_to))
        if self.zones:
            return self.named(regions, len(self.zones))
        if len(regions.boxes) == MOST_OBJECTS and regions.objectness[-1] > PRESENT:
            log.warning("%s: may show more than the %d things that can be found at once.", name, MOST_OBJECTS)
        found = self.named(regions, int(np.sum(regions.objectness >= named_from)))
        return found[is_single(found)]

    def named(self, regions: Regions, count: int) -> Detections:
        """Only the first `count` are voted on."""
        embeddings = self.embedder.embed(regions.pictures[:count])
        rest = regions.objectness[count:]
        named = self.head.vote(embeddings, objectness=regions.objectness[:count])
        unnamed = self.head.unnamed(np.zeros((len(rest), embeddings.shape[1]), np.float32), rest)
        return replace(Detections.joined([named, unnamed]), boxes=regions.boxes)

    def to_track(self, image: np.ndarray, name: object) -> Detections:
        """Also the faint ones, which keep a track going."""
        return self.detect(image, name, FAINT, named_from=min(self.threshold, STRONG))

    def stream(self, source: PathLike | int, *, fps: float | None = None) -> Iterator[Answer]:
        """An answer for each frame, or for `fps` frames a second, of a video, an address or camera number `source`.

        A model with zones gives one for each zone in turn.
        """
        opened = source_of(source)
        for frame in opened.frames(fps):
            yield from self._answers(self.subjects_of(frame, opened.name), frame.time)

    def track(self, source: PathLike | int, *, fps: float | None = None) -> Iterator[Tracked]:
        """Each frame's things with their track numbers, named by the frames so far. `source` is as for `stream`."""
        for time, sightings in self.sightings(source_of(source), fps):
            yield Tracked(time, tuple(sighting.found for sighting in sightings))

    def sightings(
        self, source: Source, fps: float | None, progress: Progress = silent
    ) -> Iterator[tuple[float, list[Sighting]]]:
        self.require_finder()
        follower = Follower(self.head, partial(self.to_track, name=source.name))
        for sample in source.samples(fps, self.pixels_of, progress):
            yield sample.time, follower.see(sample)

    def pixels_of(self, frame: Frame) -> np.ndarray:
        """The whole frame, no larger than the model has use for."""
        return frame.pixels(self.locator.decoded_side)

    def subjects_of(self, frame: Frame, name: object) -> np.ndarray:
        """The parts of a frame to answer for. A crop is copied, so that it does not hold on to the rest."""
        return np.stack(subjects(self.locator, self.pixels_of(frame), name))

    def graph(self, with_head: bool = True) -> "onnx.ModelProto":
        """All three parts as one ONNX graph."""
        return self.locator.joined(self._naming_graph(with_head), self.head.calibrator.least_accepted)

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

    def _answers(self, pictures: Iterable[np.ndarray], time: float | None = None) -> list[Answer]:
        answers = []
        zones = cycle(self.zones or [None])
        for batch in self.embedder.inputs(pictures):
            embeddings, scores, confidence, labels = self._session.run(OUTPUTS, {self.embedder.input_name: batch})
            for at, label in enumerate(labels.tolist()):
                name = None if label == UNKNOWN else self.classes[label]
                ranking = self.head.ranking(embeddings[at], scores[at])
                answers.append(Answer(name, float(confidence[at]), ranking, time, next(zones)))
        return answers


def load(
    model: PathLike, *, device: Device = "auto", crop: Crop | str | None = None, threshold: float | None = None
) -> Recogniser:
    """Opens a model's folder or exported file once, for any number of pictures. Later changes to it do not reach it."""
    loaded = load_runnable(model)
    loaded.require_classes()
    recogniser = Recogniser.of(loaded, device, crop, threshold)
    # Reads every file now, and makes the first call quick.
    (recogniser.states if recogniser.zones else recogniser)(recogniser.locator.staged(np.zeros((32, 32, 3), np.uint8)))
    return recogniser
