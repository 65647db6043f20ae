"""The learned Locator: it finds things of any class, and leaves their names to the embedder and the head."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.errors import TckError
from tck.locate.locator import Crop, Learned, Locator, Prepared, Regions
from tck.locate.student.proposer import ONNX_FILE, Proposer

if TYPE_CHECKING:
    import onnx

    from tck.config import Config
    from tck.data.collection import Collection
    from tck.data.examples import Examples
    from tck.data.inputs import Inputs
    from tck.training.lesson import LocatorLesson

FAINTEST = 0.01  # the presence of the faintest candidate
PRESENT = 0.5  # and of something that is there, known or not
DECODED_SIDE = 1280  # pixels; a frame scaled down to this gives the same answer


@dataclass(frozen=True)
class Finder(Locator):
    read: Callable[[str], bytes]
    device: Device = "auto"

    highest_threshold = 0.75  # pasted copies are easier to name than real things
    fewest_classes = 1
    takes_boxes = True

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        pasted = ("geometry", "backdrop", "exposure", "colour", "blur")  # the copies have had these changes already
        network = {"layout": "fine", "embedding": 64, "deep": False}
        return {"network": network, "augment": dict.fromkeys(pasted, False), "gallery": {"per_class": 48}}

    @classmethod
    def check(cls, inputs: "Inputs") -> None:
        if not inputs.classes or inputs.datasets:
            raise TckError("--find needs labelled photos or clips of each thing alone, and takes video only as files.")

    @classmethod
    def fetch(cls, config: "Config") -> None:
        from tck.locate.material import teacher_for

        teacher_for(config)

    @classmethod
    def gather(cls, inputs: "Inputs", config: Mapping[str, Any], progress: Progress) -> "Collection":
        from tck.locate.originals import gather_originals

        return gather_originals(inputs, progress)

    @classmethod
    def bounded(cls, collection: "Collection") -> "Collection":
        from tck.locate.originals import with_bounded_footage

        return with_bounded_footage(collection)

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> Prepared:
        from tck.locate.fit import fit

        return fit(lesson)

    @classmethod
    def examples_for(
        cls, collection: "Collection", rows: np.ndarray, learned: Learned, progress: Progress
    ) -> "Examples":
        from tck.locate.additions import examples_for

        return examples_for(collection, rows, learned, progress)

    @classmethod
    def open(cls, read: Callable[[str], bytes], device: Device, crop: Crop | str | None) -> "Finder":
        if crop is not None:
            raise TckError("This model finds things anywhere in a picture, so it takes no crop. Drop --crop.")
        return cls(read, device)

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self.read(ONNX_FILE), self.device)

    def _least_presence(self, threshold: float) -> float:
        return min(max(threshold * self._proposer.certain, FAINTEST), PRESENT)

    def regions(self, image: np.ndarray, threshold: float) -> Regions:
        found = self._proposer(image, self._least_presence(threshold))
        return replace(found, presence=np.minimum(found.presence / np.float32(self._proposer.certain), 1))

    def subject(self, image: np.ndarray, name: object) -> np.ndarray:
        """The plainest thing, or whatever is most like one."""
        return self._proposer.likeliest(image, 1).pictures[0]

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        import onnx

        from tck.locate.student.joined import joined

        if len(namer.graph.output) == 1:
            raise TckError("A model that finds things is exported whole. Drop --embedder-only.")
        finder = onnx.load_from_string(self._proposer.graph)
        return joined(finder, namer, self._least_presence(threshold), self._proposer.certain, threshold)

    @classmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        from tck.base.graphs import embedder_in
        from tck.locate.student.joined import finder_in

        return embedder_in(whole, "regions"), {ONNX_FILE: finder_in(whole).SerializeToString()}

    def nodes(self, build: Any, image: str) -> str:
        raise TckError("A model that finds things has no SavedModel. Export it with --onnx or --web.")

    def staged(self, subject: np.ndarray) -> np.ndarray:
        return np.pad(subject, [(side, side) for side in subject.shape[:2]] + [(0, 0)], mode="median")

    def longest_side(self, size: int) -> int | None:
        return DECODED_SIDE
