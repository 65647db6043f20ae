"""The learned Locator: it finds things of any class, and leaves their names to the embedder and the head."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.keeping import Keeping
from tck.data.zones import Crop
from tck.errors import TckError
from tck.heads.calibrator import Calibrator
from tck.locate.locator import PRESENT, Learned, Locator, Prepared, Regions
from tck.locate.student.proposer import ONNX_FILE, Proposer

if TYPE_CHECKING:
    import onnx

    from tck.config import Config
    from tck.training.lesson import LocatorLesson

FAINTEST = 0.01  # the objectness of the faintest candidate
# Whole pictures, large enough to cut things from again. The unlabelled frames come to about 150 MB.
KEEPING = Keeping(photo_side=768, frame_side=640, test_side=1280, frames_a_clip=36, most_unlabelled=1536)
DEFAULTS = {
    "framing": "box",
    "network": {"layout": "fine", "embedding": 64, "deep": False},
    # The pasted copies have had these augmentations already.
    "augment": dict.fromkeys(("geometry", "backdrop", "exposure", "colour", "blur"), False),
    # They are also easier to name than real things, so no share of them says where a threshold belongs.
    "gallery": {"per_class": 48, "reject": None},
}
CLOSED_FORM_DEFAULTS = {"size": 96, "gallery": {"relative": True}}


class Finder(Locator):
    finds = True
    fewest_classes = 1
    # Fitted to the development scenes of seven sets. Even a plain thing's objectness may be below 1.
    calibrator = Calibrator(by_distance=-5.0, by_score=3.0, bias=-4.35, threshold=0.7)
    decoded_side = KEEPING.test_side

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer

    @classmethod
    def open(cls, learned: Learned, device: Device, crop: Crop | str | None) -> "Finder":
        if crop is not None:
            raise TckError("This model finds things anywhere in a picture, so it takes no crop. Drop --crop.")
        return cls(Proposer(learned.read(ONNX_FILE), device))

    def locate(self, image: np.ndarray, name: object, threshold: float | None) -> Regions:
        found = (
            self._proposer.likeliest(image, 1) if threshold is None else self._proposer(image, self._least(threshold))
        )
        return replace(found, objectness=np.minimum(found.objectness / np.float32(self._proposer.certain), 1))

    def _least(self, threshold: float) -> float:
        return min(max(threshold * self._proposer.certain, FAINTEST), PRESENT)

    @classmethod
    def completed(cls, settings: "Config") -> "Config":
        from tck.config import filled, stated

        config = filled(stated(settings), DEFAULTS)
        if config.embedder == "pretrained" and not config.network.deep and not config.scale:
            return filled(stated(config), CLOSED_FORM_DEFAULTS)
        if config.gallery.relative:
            raise TckError("gallery.relative needs the default network, with no network.deep or scale. Delete it.")
        return config

    @classmethod
    def keeping(cls, config: Mapping[str, Any]) -> Keeping:
        return KEEPING

    @classmethod
    def prepare(cls, config: "Config") -> None:
        from tck.locate.material import teacher_for

        teacher_for(config)

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> Prepared:
        from tck.locate.fit import fit

        return fit(lesson)

    @classmethod
    def prepared_for(
        cls, collection: Collection, rows: np.ndarray, held: Examples, learned: Learned, progress: Progress
    ) -> Prepared:
        from tck.locate.additions import prepared_for

        return prepared_for(collection, rows, held, learned, progress)

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        import onnx

        from tck.locate.student.joined import joined

        if len(namer.graph.output) == 1:
            raise TckError("A model that finds things is exported whole. Drop --embedder-only.")
        finder = onnx.load_from_string(self._proposer.graph)
        return joined(finder, namer, self._least(threshold), self._proposer.certain, threshold)

    @classmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        from tck.base.graphs import embedder_in
        from tck.locate.student.joined import finder_in

        return embedder_in(whole, "regions"), {ONNX_FILE: finder_in(whole).SerializeToString()}
