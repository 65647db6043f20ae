"""What every embedder shares. Using one needs only onnxruntime; fitting one brings in TensorFlow."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tck.base.devices import Device, open_session
from tck.embedders.files import KERAS_FILE, ONNX_FILE
from tck.errors import TckError
from tck.media.images import Framing

if TYPE_CHECKING:
    import keras
    import onnx
    import onnxruntime

    from tck.config import Config
    from tck.data.inputs import Inputs
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson

BATCH_PIXELS = 2**20
BATCH = 64


class Embedder(ABC):
    """`read` gives the files that fitting left, and `config` is the resolved config as plain values."""

    kind: ClassVar[str]
    input_name: ClassVar[str] = "image"

    def __init__(self, read: Callable[[str], bytes], config: Mapping[str, Any], device: Device = "auto") -> None:
        self.read = read
        self.config = config
        self.device = device
        self.size: int = config["size"]
        self.framing: Framing = config.get("framing", "whole")

    @classmethod
    def wanted(cls, config: "Config") -> bool:
        return config.network.kind == cls.kind

    @classmethod
    @abstractmethod
    def defaults(cls, config: "Config") -> dict[str, Any]:
        """This kind's values for the settings that the user left open, `size` among them."""

    @classmethod
    def requires(cls) -> dict[str, Any]:
        """Settings that this kind has whatever the user says."""
        return {}

    @classmethod
    def resolve(cls, config: "Config") -> "Config":
        """The config that trains, and that the model records."""
        from tck.config import changed, filled

        config = changed(filled(config, cls.defaults(config)), cls.requires())
        # Spreading carries one label a frame.
        return changed(config, {"gallery": {"spread": False}}) if config.multi_label else config

    @classmethod  # noqa: B027 (not every kind has a download)
    def fetch(cls, config: "Config") -> None:
        """Downloads what this kind needs, so that training stops before its long work if that fails."""

    @classmethod  # noqa: B027 (most kinds take anything)
    def check(cls, inputs: "Inputs") -> None:
        """Refuses, before anything is decoded, what this kind cannot learn from."""

    @classmethod
    @abstractmethod
    def fit(cls, lesson: "Lesson") -> "Fitted": ...

    @property
    def name(self) -> str:
        return self.kind

    @property
    def extra_files(self) -> list[str]:
        """Those that it needs to answer, beside its graph."""
        return []

    @cached_property
    def session(self) -> "onnxruntime.InferenceSession":
        return open_session(self.read(ONNX_FILE), self.device)

    def embed(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """A row for each uint8 RGB image, of any size."""
        nothing = np.zeros((0, self.session.get_outputs()[0].shape[1]), np.float32)
        parts = (self.session.run(["embedding"], {self.input_name: batch})[0] for batch in self.inputs(images))
        return np.concatenate([nothing, *parts])

    def inputs(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Batches for the graph."""
        batch: list[np.ndarray] = []
        for image in images:
            full = len(batch) == BATCH or len(batch) * image.size > 3 * BATCH_PIXELS
            if batch and (full or image.shape != batch[0].shape):
                yield _stacked(batch)
                batch = []
            batch.append(image)
        if batch:
            yield _stacked(batch)

    def features(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """What a caller of the exported graph has to compute first."""
        raise TckError("The model takes pixels, not hand-made features. Give its graph the image itself.")

    def graph(self) -> "onnx.ModelProto":
        """From `input_name` to `embedding`."""
        import onnx

        # Parsed from bytes, so that a stranger's model cannot name outside files to be read in.
        return onnx.load_from_string(self.read(ONNX_FILE))

    def network(self) -> "keras.Model":
        import keras

        import tck.scale.layers  # noqa: F401 (registers the RBF layer)

        with tempfile.TemporaryDirectory() as folder:
            Path(folder, KERAS_FILE).write_bytes(self.read(KERAS_FILE))
            try:
                return keras.saving.load_model(Path(folder, KERAS_FILE), compile=False, safe_mode=True)
            except (TypeError, ValueError) as error:
                raise TckError(
                    f"Keras {keras.__version__} cannot read this model's network, which a later Keras may have saved. "
                    "Upgrade Keras, or export with --onnx."
                ) from error


def _stacked(batch: list[np.ndarray]) -> np.ndarray:
    return np.ascontiguousarray(batch[0][None]) if len(batch) == 1 else np.stack(batch)
