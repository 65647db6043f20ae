"""The two locators that need no training: the whole picture, and one crop of it."""

import json
from typing import TYPE_CHECKING

import numpy as np

from tck.base.devices import Device
from tck.data.zones import Crop, parse_crop
from tck.errors import TckError
from tck.locate.locator import Learned, Locator, Regions

if TYPE_CHECKING:
    import onnx

    from tck.base.graphs import Builder

CROPPED = "cropped"  # in a graph, the tensor that holds the crop
DECODED_SIDES = 6  # a frame scaled down to this many times the network's size gives the same answer


class WholeFrame(Locator):
    def __init__(self, decoded_side: int | None = None) -> None:
        self.decoded_side = decoded_side

    @classmethod
    def open(cls, learned: Learned, device: Device, crop: Crop | str | None) -> Locator:
        if crop is None:
            return WholeFrame(DECODED_SIDES * learned.config["size"])
        return FixedCrop(*parse_crop(crop))

    def locate(self, image: np.ndarray, name: object, threshold: float | None) -> Regions:
        return Regions(np.array([[0, 0, *image.shape[1::-1]]]), np.ones(1), [image])

    def nodes(self, build: "Builder", image: str) -> str:
        return image

    @classmethod
    def parted(cls, whole: "onnx.ModelProto") -> tuple["onnx.ModelProto", dict[str, bytes]]:
        from tck.base.graphs import embedder_in, has_tensor

        return embedder_in(whole, CROPPED if has_tensor(whole.graph, CROPPED) else whole.graph.input[0].name), {}


class FixedCrop(WholeFrame):
    def __init__(self, x: int, y: int, width: int, height: int) -> None:
        self.crop = (x, y, width, height)
        self.least_shape = (y + height, x + width)

    def locate(self, image: np.ndarray, name: object, threshold: float | None) -> Regions:
        left, top = self.crop[:2]
        bottom, right = self.least_shape
        if right > image.shape[1] or bottom > image.shape[0]:
            crop = ",".join(map(str, self.crop))
            raise TckError(f"{name}: is {image.shape[1]}×{image.shape[0]}, so the crop {crop} reaches outside it.")
        return Regions(np.array([[left, top, right, bottom]]), np.ones(1), [image[top:bottom, left:right]])

    def nodes(self, build: "Builder", image: str) -> str:
        x, y, width, height = self.crop
        part = build.Slice(image, [y, x], list(self.least_shape), [1, 2])
        # Slice would clip the crop to a frame that is too small. This then fails, and a runtime's error gives its name.
        return build.Reshape(part, [0, height, width, 3], name="the_crop_must_fit_the_frame", output=CROPPED)

    def joined(self, namer: "onnx.ModelProto", threshold: float) -> "onnx.ModelProto":
        from tck.base.graphs import put_before

        put_before(namer.graph, "locate", self.nodes)
        namer.metadata_props.add(key="crop", value=json.dumps(self.crop))
        return namer
