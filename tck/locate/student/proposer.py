"""A trained finder's graph, opened for use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime

from tck.base.devices import Device, open_session
from tck.locate.locator import Regions

ONNX_FILE = "finder.onnx"
KERAS_FILE = "finder.keras"
CERTAIN_KEY = "certain"  # in the graph's metadata
CERTAIN_IN_FORMAT_2 = 0.8


@dataclass(frozen=True)
class Proposer:
    graph: bytes
    device: Device = "cpu"

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return open_session(self.graph, self.device)

    @cached_property
    def certain(self) -> float:
        """The objectness from which only a thing's name is in doubt."""
        return float(self._session.get_modelmeta().custom_metadata_map.get(CERTAIN_KEY, CERTAIN_IN_FORMAT_2))

    def likeliest(self, image: np.ndarray, least: float) -> Regions:
        """Everything that is at least that likely to be a thing, best first, and always one."""
        inputs = {"image": np.ascontiguousarray(image[None]), "least": np.array([least], np.float32)}
        return Regions(*self._session.run(None, inputs))

    def __call__(self, image: np.ndarray, least: float) -> Regions:
        found = self.likeliest(image, least)
        there = found.objectness >= np.float32(least)
        return Regions(found.boxes[there], found.objectness[there], np.asarray(found.pictures)[there])
