"""What fitting any kind of embedder gives, and the files that it is saved as."""

import dataclasses
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tck.base.devices import open_session, session_runner
from tck.base.files import cannot_write
from tck.embedders.convert import embedder_to_onnx
from tck.embedders.embedder import KERAS_FILE, ONNX_FILE
from tck.embedders.reference import Reference, as_batch
from tck.heads.calibrator import Trials
from tck.heads.gallery import Gallery
from tck.media.images import Framing
from tck.training.curves import curve_files
from tck.training.lesson import Lesson
from tck.training.teach import run_in_batches

PROBES = 2000


@dataclass(frozen=True)
class Fitted:
    network: keras.Model
    gallery: Gallery
    examples: Sequence[np.ndarray]  # real inputs, on which the network's conversion is checked
    classifier: np.ndarray | None = None
    curves: Sequence[Sequence[float]] = ()
    extras: Mapping[str, bytes] = field(default_factory=dict)  # further files that the kind needs
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the manifest
    trials: Trials | None = None  # on pictures that were held out of the fit, if that is cheap to repeat
    usual_distance: float | None = None  # of the things in the unlabelled scenes, as the Calibrator takes it

    def under_cascade(self, lesson: Lesson) -> "Fitted":
        """With as many SCaLE layers after it as help."""
        from tck.scale.cascade import fit_cascade
        from tck.scale.layers import append_cascade

        gallery = self.gallery
        config = lesson.config
        points = gallery.vectors[gallery.entries]
        labels = gallery.examples.labels[gallery.entries]
        cascade = fit_cascade(points, labels, config.cascade, config.seed, lesson.progress)
        if not cascade.mappings:
            return self
        return dataclasses.replace(
            self,
            network=append_cascade(self.network, cascade.mappings),
            gallery=gallery.mapped(cascade, config.gallery.per_class),
            facts={**self.facts, "scale_layers": len(cascade.mappings)},
            trials=None,  # they were of another space
        )

    def files(self, size: int, framing: Framing) -> dict[str, bytes]:
        graph = embedder_to_onnx(self.network, framing).SerializeToString()
        with tf.device("CPU"):  # a GPU's TF32 arithmetic is too coarse to be the reference
            expected = self.network(as_batch(self.examples, size, framing).astype(np.float32)).numpy()
        Reference(self.examples, expected, size, framing).check(session_runner(open_session(graph, "cpu")))
        try:
            with tempfile.TemporaryDirectory() as folder:
                self.network.save(Path(folder, KERAS_FILE))
                files = {KERAS_FILE: Path(folder, KERAS_FILE).read_bytes(), **curve_files(self.curves, Path(folder))}
        except (OSError, tf.errors.OpError) as error:
            raise cannot_write(Path(tempfile.gettempdir()), error) from error
        return {**files, ONNX_FILE: graph, **self.extras}


def probe_rows(count: int, rng: np.random.Generator) -> np.ndarray:
    """Some of `count` rows, shuffled; if they are few, each comes several times over."""
    return np.resize(rng.permutation(count), min(PROBES, 8 * count))


def probes_of(network: keras.Model, lesson: Lesson, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The embeddings of changed copies of some of these rows, and their keys."""
    examples = lesson.examples
    rng = np.random.default_rng(lesson.config.seed)
    probed = rows[probe_rows(len(rows), rng)]
    # A frame is judged with its neighbours hidden, which makes it a new view; a photo has only the changes.
    probes = run_in_batches(network, lambda at: lesson.varied(at, rng, mild=examples.is_frame[at]), probed)
    return probes, examples.key[probed]
