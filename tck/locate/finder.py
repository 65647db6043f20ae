"""The learned Locator: it finds things of any class, and leaves their names to the embedder and the head."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tck.base.arrays import arrays_from
from tck.base.devices import Device, open_session
from tck.base.progress import Progress
from tck.errors import TckError
from tck.locate.locator import Crop, Learned, Locator, Regions

if TYPE_CHECKING:
    import onnx
    import onnxruntime

    from tck.data.collection import Collection
    from tck.data.examples import Examples
    from tck.data.inputs import Inputs
    from tck.training.lesson import LocatorLesson

ONNX_FILE, KERAS_FILE, REFERENCE_FILE = "finder.onnx", "finder.keras", "finder-reference.npz"
FAINTEST, PRESENT = 0.01, 0.5  # the presence of the faintest candidate; and of something that is there, known or not
PLAIN = 0.8  # the presence from which only the name is in doubt, so that a plain thing never comes out unknown for it
DECODED_SIDE = 1280  # pixels; a frame scaled down to this gives the same answer


def least_presence(threshold: float) -> float:
    return min(max(threshold * PLAIN, FAINTEST), PRESENT)


@dataclass(frozen=True)
class Finder(Locator):
    read: Callable[[str], bytes]
    device: Device = "auto"

    highest_threshold = 0.9  # pasted copies are easier to name than real things
    fewest_classes = 1
    takes_boxes = True

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        pasted = ("geometry", "backdrop", "exposure", "colour", "blur")  # the copies have had these changes already
        network = {"layout": "fine", "embedding": 64}
        return {"network": network, "augment": dict.fromkeys(pasted, False), "gallery": {"per_class": 48}}

    @classmethod
    def check(cls, inputs: "Inputs") -> None:
        if not inputs.classes or inputs.datasets:
            raise TckError("--find needs labelled photos or clips of each thing alone, and takes video only as files.")

    @classmethod
    def gather(cls, inputs: "Inputs", config: Mapping[str, Any], progress: Progress) -> "Collection":
        from tck.locate.originals import gather_originals

        return gather_originals(inputs, progress)

    @classmethod
    def bounded(cls, collection: "Collection") -> "Collection":
        from tck.locate.originals import with_bounded_footage

        return with_bounded_footage(collection)

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> tuple[dict[str, bytes], "Examples"]:
        from tck.data.examples import Examples
        from tck.locate.fit import finder_files
        from tck.locate.material import followed, material_of, with_copies

        collection = lesson.collection
        size = lesson.config.size
        assert size is not None
        rng = np.random.default_rng(lesson.config.seed)
        material = material_of(collection, np.arange(len(collection)), size, rng, lesson.progress)
        stage = material.stage()
        tracks = with_copies(collection, material.tracks, stage, size, rng, lesson.progress)
        files = finder_files(stage, lesson.config, lesson.progress)
        tracks += followed(cls(files.__getitem__, "cpu").regions, collection, lesson.progress)
        return files, Examples.made(collection, tracks)

    @classmethod
    def examples_for(
        cls, collection: "Collection", rows: np.ndarray, learned: Learned, progress: Progress
    ) -> "Examples":
        from tck.data.examples import Examples
        from tck.locate.material import material_of, with_copies

        size = learned.config["size"]
        rng = np.random.default_rng(learned.config["seed"])
        material = material_of(collection, rows, size, rng, progress)
        tracks = material.tracks
        if any(track[0].picture.mask_length for track in tracks):
            stage = material.stage(list(learned.examples.picture))
            tracks = with_copies(collection, tracks, stage, size, rng, progress)
        return Examples.made(collection, tracks)

    @classmethod
    def open(cls, read: Callable[[str], bytes], device: Device, crop: Crop | str | None) -> "Finder":
        if crop is not None:
            raise TckError("This model finds things anywhere in a picture, so it takes no crop. Drop --crop.")
        return cls(read, device)

    @cached_property
    def _session(self) -> "onnxruntime.InferenceSession":
        return open_session(self.read(ONNX_FILE), self.device)

    def candidates(self, image: np.ndarray, least: float) -> list[np.ndarray]:
        return self._session.run(None, {"image": np.ascontiguousarray(image[None]), "least": np.array([least], "f4")})

    def regions(self, image: np.ndarray, threshold: float) -> Regions:
        boxes, presence, pictures = self.candidates(image, least := least_presence(threshold))
        there = presence >= np.float32(least)
        return Regions(boxes[there], np.minimum(presence[there] / np.float32(PLAIN), 1), pictures[there])

    def subject(self, image: np.ndarray, name: object) -> np.ndarray:
        """The plainest thing, or whatever is most like one."""
        return self.candidates(image, 1)[2][0]

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        import onnx

        from tck.locate.graph import joined

        if len(namer.graph.output) == 1:
            raise TckError("A model that finds things is exported whole. Drop --embedder-only.")
        return joined(onnx.load_from_string(self.read(ONNX_FILE)), namer, least_presence(threshold), PLAIN, threshold)

    def nodes(self, build: Any, image: str) -> str:
        raise TckError("A model that finds things has no SavedModel. Export it with --onnx or --web.")

    def staged(self, subject: np.ndarray) -> np.ndarray:
        return arrays_from(self.read(REFERENCE_FILE))["scene"]

    def longest_side(self, size: int) -> int | None:
        return DECODED_SIDE
