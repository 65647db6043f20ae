"""What every Locator shares. Only `locate` has to be written; the rest suits a kind that needs no training."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.keeping import Keeping
from tck.data.zones import Crop
from tck.errors import TckError
from tck.heads.calibrator import Calibrator

if TYPE_CHECKING:
    import onnx

    from tck.base.graphs import Builder
    from tck.config import Config
    from tck.training.lesson import LocatorLesson

PRESENT = 0.5  # the objectness of something that is there, known or not
MOST_OBJECTS = 100  # in one picture
PHOTO_SIDE = 256  # pixels; a photo is kept at twice the network's size, up to this
TEST_SIDES = 3  # a photo that is scaled down to this many times the network's size gets the same answer


@dataclass(frozen=True)
class Learned:
    """What a trained model offers its locator."""

    config: Mapping[str, Any]
    read: Callable[[str], bytes]  # a file of the model


@dataclass(frozen=True)
class Prepared:
    """What training a locator gives, or showing it more pictures."""

    files: dict[str, bytes]  # its own, that are new or changed
    examples: Examples  # what the embedder is to see
    new_classes: Sequence[str] = ()  # that it was not trained on, and has made many copies of
    reminders: Sequence[np.ndarray] = ()  # regions of all else, if a removal has taken the old copies' pictures
    decoys: Sequence[int] = ()  # the keys of those that only train it, since a real thing may look just so
    steps: int = 0  # that it was trained for


@dataclass(frozen=True)
class Regions:
    """The likeliest first."""

    boxes: np.ndarray  # [n, 4]: left, top, right, bottom
    objectness: np.ndarray  # the chance that something is there
    pictures: np.ndarray | Sequence[np.ndarray]


class Locator(ABC):
    finds: ClassVar[bool] = False  # whether its regions follow things about, in any number, or stay where they are
    fewest_classes: ClassVar[int] = 2  # naming a fixed region takes something to tell its class from
    calibrator: ClassVar[Calibrator] = Calibrator()  # before any trial
    decoded_side: int | None = None  # pixels, to which a decoder may scale a frame down first
    least_shape: tuple[int, int] = (1, 1)  # of a picture that it can look at
    zones: tuple[str, ...] = ()  # the name of each region, if they have names

    @abstractmethod
    def locate(self, image: np.ndarray, name: object, threshold: float | None) -> Regions:
        """All that could be named at this threshold, or is surely there; with None, the likeliest region or each zone.

        `name` is what an error calls the image.
        """

    @classmethod
    @abstractmethod
    def open(cls, learned: Learned, device: Device, crop: Crop | str | None) -> "Locator": ...

    @classmethod
    def completed(cls, settings: "Config") -> "Config":
        """With this kind's own defaults for the settings that the user left open."""
        return settings

    @classmethod
    def keeping(cls, config: Mapping[str, Any]) -> Keeping:
        size = config["size"]
        photo_side = max(size, min(2 * size, PHOTO_SIDE))
        framing = config.get("framing", "whole")
        return Keeping(photo_side, size, TEST_SIDES * size, framing, config["footage"]["every_frame"])

    @classmethod  # noqa: B027 (only a finder has a download)
    def prepare(cls, config: "Config") -> None:
        """Downloads what this kind needs, so that training stops before its long work if that fails."""

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> Prepared:
        return Prepared({}, Examples.whole(lesson.collection))

    @classmethod
    def prepared_for(
        cls, collection: Collection, rows: np.ndarray, held: Examples, learned: Learned, progress: Progress
    ) -> Prepared:
        """For these rows, which are new or newly marked, without training. `held` are those of the other rows."""
        examples = Examples.whole(collection)
        return Prepared({}, examples.take(np.flatnonzero(np.isin(examples.origin, rows))))

    def staged(self, thing: np.ndarray) -> np.ndarray:
        """A picture to try it on, which shows this thing with room around it."""
        scene = np.pad(thing, [(side, side) for side in thing.shape[:2]] + [(0, 0)], mode="median")
        rows, columns = (np.arange(side) for side in np.maximum(scene.shape[:2], self.least_shape))
        return scene[rows % scene.shape[0]][:, columns % scene.shape[1]]

    def nodes(self, build: "Builder", image: str) -> str:
        """From the picture to the likeliest region, as a graph."""
        raise TckError("This kind of model has no SavedModel. Export it with --onnx or --web.")

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        """The graph that names a region, made into one that takes the whole picture."""
        return namer

    @classmethod
    @abstractmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        """The opposite of `joined`: the embedder's graph, and the files that `open` reads."""


def subjects(locator: Locator, image: np.ndarray, name: object) -> Sequence[np.ndarray]:
    """The parts of the image to give an answer for: one, or each zone."""
    return list(locator.locate(image, name, None).pictures[: len(locator.zones) or 1])


def likeliest(locator: Locator, image: np.ndarray, name: object) -> np.ndarray:
    """The part of the image to give one answer for."""
    if len(locator.zones) > 1:
        raise TckError(f"This model has an answer for each of its {len(locator.zones)} zones. Call its states method.")
    return subjects(locator, image, name)[0]
