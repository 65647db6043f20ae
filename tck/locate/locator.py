"""The Locator, and the two kinds that need no training."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.errors import TckError

if TYPE_CHECKING:
    import onnx

    from tck.base.graphs import Builder
    from tck.config import Config
    from tck.data.collection import Collection
    from tck.data.examples import Examples
    from tck.data.inputs import Inputs
    from tck.training.lesson import LocatorLesson

Crop = tuple[int, int, int, int]
"""X, Y, width and height, in pixels of the image as displayed."""

CROPPED = "cropped"  # in a graph, the tensor that holds the crop
MOST_OBJECTS = 100  # in one picture
DECODED_SIDES = 6  # a frame scaled down to this many times the network's size gives the same answer


@dataclass(frozen=True)
class Learned:
    """What a trained model offers its locator, to make examples of more pictures."""

    config: Mapping[str, Any]
    read: Callable[[str], bytes]  # a file of the model
    examples: "Examples"  # those that it has already, with their origins in the new collection


@dataclass(frozen=True)
class Prepared:
    """What training a locator gives."""

    files: dict[str, bytes]  # its own
    examples: "Examples"  # what the embedder is to see
    decoys: Sequence[int] = ()  # the keys of those that only train it, since a real thing may look just so
    steps: int = 0  # that it was trained for


@dataclass(frozen=True)
class Regions:
    boxes: np.ndarray  # [n, 4]: left, top, right, bottom
    presence: np.ndarray  # the chance that something is there
    pictures: np.ndarray  # [n, size, size, 3]


class Locator(ABC):
    highest_threshold: ClassVar[float] = 1.0  # that training may set
    fewest_classes: ClassVar[int] = 2  # naming a whole picture takes something to tell its class from
    takes_boxes: ClassVar[bool] = False  # whether labels may come as boxes in scenes

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """This kind's values for the settings that the user left open."""
        return {}

    @classmethod  # noqa: B027 (naming can start from anything)
    def check(cls, inputs: "Inputs") -> None:
        """Refuses, before anything is decoded, what a first training of this kind cannot start from."""

    @classmethod  # noqa: B027 (only a finder has a download)
    def fetch(cls, config: "Config") -> None:
        """Downloads what this kind needs, so that training stops before its long work if that fails."""

    @classmethod
    def gather(cls, inputs: "Inputs", config: Mapping[str, Any], progress: Progress) -> "Collection":
        """Reads the user's files, and keeps of them what this kind will need to learn again."""
        from tck.data.gather import gather

        if inputs.empty:
            raise TckError("--empty is for a model that finds things. Train one with --find.")
        every_frame = config["footage"]["every_frame"]
        return gather(inputs, config["size"], progress, every_frame, config.get("framing", "whole"))

    @classmethod
    def bounded(cls, collection: "Collection") -> "Collection":
        """As much of it as `fit` can take."""
        return collection

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> Prepared:
        from tck.data.examples import Examples

        return Prepared({}, Examples.whole(lesson.collection))

    @classmethod
    def examples_for(
        cls, collection: "Collection", rows: np.ndarray, learned: Learned, progress: Progress
    ) -> "Examples":
        """Of these rows, which are new or newly marked, without training."""
        from tck.data.examples import Examples

        examples = Examples.whole(collection)
        return examples.take(np.flatnonzero(np.isin(examples.origin, rows)))

    @classmethod
    def open(cls, read: Callable[[str], bytes], device: Device, crop: Crop | str | None) -> "Locator":
        return fixed_locator(crop)

    def regions(self, image: np.ndarray, threshold: float) -> Regions:
        """Everything that could be named at this threshold of confidence, and all that is surely there."""
        raise TckError("This model names a whole picture, and cannot find things. Train one with: tck train --find")

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        """The graph that names a subject, made into one that takes the whole picture."""
        from tck.base.graphs import put_before

        put_before(namer.graph, "locate", self.nodes)
        for key, value in self.metadata().items():
            namer.metadata_props.add(key=key, value=json.dumps(value))
        return namer

    @classmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        """The opposite of `joined`: the embedder's graph, and the files that `open` reads."""
        from tck.base.graphs import embedder_in, has_tensor

        return embedder_in(whole, CROPPED if has_tensor(whole.graph, CROPPED) else whole.graph.input[0].name), {}

    @abstractmethod
    def subject(self, image: np.ndarray, name: object) -> np.ndarray:
        """The part of the image to answer for. `name` is what an error calls the image."""

    @abstractmethod
    def nodes(self, build: "Builder", image: str) -> str:
        """`subject`, as a graph."""

    @abstractmethod
    def staged(self, subject: np.ndarray) -> np.ndarray:
        """A picture to try the graph on, in which to find something like `subject`."""

    def box_in(self, shape: Sequence[int], name: object) -> np.ndarray:
        """The part of a picture of this shape in which it looks."""
        return np.array([0, 0, shape[1], shape[0]])

    def metadata(self) -> dict[str, object]:
        """What an exported file says of it."""
        return {}

    def longest_side(self, size: int) -> int | None:
        """How far a decoder may scale a frame down first, for an embedder of this size."""
        return None


@dataclass(frozen=True)
class WholeFrame(Locator):
    def subject(self, image: np.ndarray, name: object) -> np.ndarray:
        return image

    def nodes(self, build: "Builder", image: str) -> str:
        return image

    def staged(self, subject: np.ndarray) -> np.ndarray:
        return subject

    def longest_side(self, size: int) -> int | None:
        return DECODED_SIDES * size


@dataclass(frozen=True)
class FixedCrop(Locator):
    x: int
    y: int
    width: int
    height: int

    def box_in(self, shape: Sequence[int], name: object) -> np.ndarray:
        if self.x + self.width > shape[1] or self.y + self.height > shape[0]:
            crop = f"{self.x},{self.y},{self.width},{self.height}"
            raise TckError(f"{name}: is {shape[1]}×{shape[0]}, so the crop {crop} reaches outside it.")
        return np.array([self.x, self.y, self.x + self.width, self.y + self.height])

    def subject(self, image: np.ndarray, name: object) -> np.ndarray:
        left, top, right, bottom = self.box_in(image.shape, name)
        return image[top:bottom, left:right]

    def nodes(self, build: "Builder", image: str) -> str:
        part = build.Slice(image, [self.y, self.x], [self.y + self.height, self.x + self.width], [1, 2])
        # Slice would clip the crop to a frame that is too small. This then fails, and a runtime's error gives its name.
        return build.Reshape(part, [0, self.height, self.width, 3], name="the_crop_must_fit_the_frame", output=CROPPED)

    def staged(self, subject: np.ndarray) -> np.ndarray:
        rows, columns = np.arange(self.y + self.height + 3), np.arange(self.x + self.width + 3)
        return subject[rows % subject.shape[0]][:, columns % subject.shape[1]]

    def metadata(self) -> dict[str, object]:
        return {"crop": [self.x, self.y, self.width, self.height]}


def fixed_locator(crop: str | Crop | None) -> Locator:
    if crop is None:
        return WholeFrame()
    text = crop if isinstance(crop, str) else ",".join(map(str, crop))
    match = re.fullmatch(r"(\d{1,6}),(\d{1,6}),([1-9]\d{0,5}),([1-9]\d{0,5})", text.replace(" ", ""))
    if not match:
        raise TckError(f"The crop {text!r} is not X,Y,W,H in whole pixels. Write, say, 100,50,320,240.")
    return FixedCrop(*map(int, match.groups()))
