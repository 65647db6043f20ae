"""A fitted embedder of any kind, opened for use. That needs only onnxruntime."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tck.base.devices import Device, open_session
from tck.errors import TckError
from tck.media.blind import blind_boxes, blind_frames, lifted
from tck.media.images import Framing, fit, framed

if TYPE_CHECKING:
    import keras
    import onnx
    import onnxruntime

KERAS_FILE = "embedder.keras"
ONNX_FILE = "embedder.onnx"
BATCH_PIXELS = 2**20
BATCH = 64


class Embedder:
    """`read` gives the files that fitting left, and `config` is the resolved config as plain values."""

    input_name: ClassVar[str] = "image"

    def __init__(self, read: Callable[[str], bytes], config: Mapping[str, Any], device: Device = "auto") -> None:
        self.read = read
        self.config = config
        self.device = device
        self.size: int = config["size"]
        self.framing: Framing = config.get("framing", "whole")

    @property
    def name(self) -> str | None:
        """Of the published network or the descriptors that it is made of, if the user chose them."""
        return self.config.get("backbone") or ",".join(self.config["features"]) or None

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

    def embed_blind(self) -> np.ndarray:
        """Of what it may be shown when the camera cannot see."""
        if self.config.get("zones"):
            return self.embed(map(lifted, blind_frames(self.size)))
        boxes = blind_boxes(self.size) if self.framing == "box" else []
        return self.embed([*blind_frames(self.size), *boxes])

    def inputs(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Batches for the graph."""
        batch: list[np.ndarray] = []
        for given in images:
            image = self._boxed(given) if self.framing == "box" else given
            full = len(batch) == BATCH or len(batch) * image.size > 3 * BATCH_PIXELS
            if batch and (full or image.shape != batch[0].shape):
                yield _stacked(batch)
                batch = []
            batch.append(image)
        if batch:
            yield _stacked(batch)

    def _boxed(self, image: np.ndarray) -> np.ndarray:
        """The graph does not frame a box, since the finder's own regions come framed."""
        return image if image.shape[:2] == (self.size, self.size) else fit(framed(image, "box"), self.size)

    def features(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """What a caller of the exported graph has to compute first."""
        raise TckError("The model takes pixels, not hand-made features. Give its graph the image itself.")

    def graph(self) -> "onnx.ModelProto":
        """From `input_name` to `embedding`."""
        import onnx

        # Parsed from bytes, so that someone else's model cannot name outside files to be read in.
        return onnx.load_from_string(self.read(ONNX_FILE))

    def network(self) -> "keras.Model":
        import keras

        import tck.scale.layers  # noqa: F401 (registers the RBF layer)

        if self.config.get("backbone"):
            from tck.embedders.hub import import_keras_hub

            import_keras_hub()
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
