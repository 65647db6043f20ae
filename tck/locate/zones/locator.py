"""The Locator that gives a straightened picture of each zone."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tck.base.devices import Device, open_session
from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.keeping import Keeping
from tck.data.zones import Crop, ZoneMap
from tck.errors import TckError
from tck.heads.calibrator import Calibrator
from tck.locate.fixed import CROPPED, WholeFrame
from tck.locate.locator import Learned, Locator, Prepared, Regions
from tck.locate.zones.examples import zone_examples
from tck.locate.zones.straightening import straightened

if TYPE_CHECKING:
    import onnx
    import onnxruntime

    from tck.base.graphs import Builder
    from tck.training.lesson import LocatorLesson

# Of unlabelled frames, as many are kept as come to these, whichever is fewer. Their pixels take about 100 MB.
MOST_ZONE_PICTURES = 3000
MOST_PIXELS = 400_000_000
FEWEST_FRAMES = 24  # however many the zones or the pixels
FRAMES_A_CLIP = 36  # that is labelled whole


class Zones(Locator):
    # Fitted to the development frames of two car parks and a rendered door.
    calibrator = Calibrator(by_distance=-2.5, by_score=12.0, bias=-10.0)

    def __init__(self, zone_map: ZoneMap, side: int) -> None:
        self.map = zone_map
        self.side = side
        self.zones = zone_map.names
        self.decoded_side = max(zone_map.working_size(side))

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Zones":
        return cls(ZoneMap.of(config["zones"]), config["size"])

    @classmethod
    def open(cls, learned: Learned, device: Device, crop: Crop | str | None) -> "Zones":
        if crop is not None:
            raise TckError("This model has zones of its own, and takes whole frames. Drop --crop.")
        return cls.of(learned.config)

    @cached_property
    def _session(self) -> "onnxruntime.InferenceSession":
        from tck.base.graphs import graph_of_image

        return open_session(graph_of_image(self._nodes).SerializeToString(), "cpu")

    def _nodes(self, build: "Builder", image: str) -> str:
        return straightened(build, image, self.map, self.side, CROPPED)

    def locate(self, image: np.ndarray, name: object, threshold: float | None) -> Regions:
        self.map.check_shape(image.shape, name)
        return Regions(self.map.boxes_in(image.shape), np.ones(len(self.zones)), self.straightened(image))

    def straightened(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"image": np.ascontiguousarray(frame[None])})[0])

    def staged(self, thing: np.ndarray) -> np.ndarray:
        width, height = self.map.working_size(self.side)
        return thing[np.arange(height) % thing.shape[0]][:, np.arange(width) % thing.shape[1]]

    @classmethod
    def keeping(cls, config: Mapping[str, Any]) -> Keeping:
        zone_map = ZoneMap.of(config["zones"])
        width, height = zone_map.working_size(config["size"])
        side = max(width, height)
        most = max(min(MOST_ZONE_PICTURES // len(zone_map.names), MOST_PIXELS // (width * height)), FEWEST_FRAMES)
        return Keeping(side, side, side, frames_a_clip=FRAMES_A_CLIP, most_unlabelled=most, over_hours=True)

    @classmethod
    def fit(cls, lesson: "LocatorLesson") -> Prepared:
        collection = lesson.collection
        zones = cls.of(lesson.config.model_dump())
        rows = np.arange(len(collection))
        return Prepared({}, zone_examples(zones, collection, rows, None, lesson.config.seed, lesson.progress))

    @classmethod
    def prepared_for(
        cls, collection: Collection, rows: np.ndarray, held: Examples, learned: Learned, progress: Progress
    ) -> Prepared:
        zones = cls.of(learned.config)
        return Prepared({}, zone_examples(zones, collection, rows, held, learned.config["seed"], progress))

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        from tck.base.graphs import put_before

        put_before(namer.graph, "locate", self._nodes)
        for output in namer.graph.output:
            output.type.tensor_type.shape.dim[0].dim_param = "zones"
        namer.metadata_props.add(key="zones", value=json.dumps(self.zones))
        return namer

    @classmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        return WholeFrame.parted(whole)
