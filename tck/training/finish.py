"""From a fitted embedder to a model folder: the gallery, any cascade, the ONNX form and its check."""

import csv
import dataclasses
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import tensorflow as tf

from tck import model as files
from tck.coherence.checkpoint import CURVES
from tck.config import Config
from tck.corpus import Corpus
from tck.devices import open_session
from tck.errors import TckError, first_line
from tck.gallery.gallery import Gallery
from tck.graphs.convert import embedder_to_onnx
from tck.graphs.parity import check_parity, save_reference, session_runner
from tck.media.images import fit, shrink
from tck.progress import Progress
from tck.training.fitted import Fitted

REFERENCE_IMAGES = 12
LIBRARIES = ("tck", "tensorflow", "keras", "keras-hub", "tf2onnx", "onnx", "onnxruntime", "onnxruntime-gpu", "numpy")


def finish(
    fitted: Fitted, codebook: np.ndarray | None, corpus: Corpus, config: Config, target: Path, progress: Progress
) -> None:
    assert config.size is not None
    samples = corpus.samples(corpus.sample_rows, fitted.embedding)
    if fitted.suspicion is not None:
        samples = dataclasses.replace(samples, suspicion=fitted.suspicion)
    gallery = Gallery(
        corpus.classes,
        samples,
        fitted.labels,
        fitted.probes,
        fitted.probe_rows,
        fitted.softmax if config.gallery.classifier == "softmax" else None,
    ).enrolled(config.gallery)
    embedder = fitted.embedder
    facts = {"steps": int(fitted.curves[-1][0]) if fitted.curves else 0, "scale_layers": 0}
    if config.scale:
        embedder, gallery, facts["scale_layers"] = _add_cascade(fitted, gallery, config, progress)

    progress("Saving", 0, 1, "")
    inputs = _reference_inputs(fitted, corpus, config.size)
    batch = np.stack(inputs if config.features else [fit(image, config.size) for image in inputs])
    with files.creating_model(target) as (folder, complete):
        embedder.save(folder / files.KERAS_EMBEDDER)
        (folder / files.ONNX_EMBEDDER).write_bytes(embedder_to_onnx(embedder).SerializeToString())
        with tf.device("CPU"):  # a GPU's TF32 arithmetic is too coarse to be the reference
            save_reference(folder / files.REFERENCE, inputs, embedder(batch.astype(np.float32)).numpy())
        check_parity(
            session_runner(open_session(folder / files.ONNX_EMBEDDER, "cpu")), folder / files.REFERENCE, config.size
        )
        if codebook is not None:
            np.save(folder / files.CODEBOOK, codebook)
        _write_curves(folder, fitted.curves)
        complete(config, gallery, {**facts, "versions": _versions()})
    progress("Saving", 1, 1, "")


def _add_cascade(
    fitted: Fitted, gallery: Gallery, config: Config, progress: Progress
) -> tuple[tf.keras.Model, Gallery, int]:
    from tck.scale.cascade import fit_cascade
    from tck.scale.layers import append_cascade

    samples, entries = gallery.samples, gallery.entries
    cascade = fit_cascade(samples.embedding[entries], gallery.labels[entries], config.cascade, config.seed, progress)
    if not cascade.mappings:
        return fitted.embedder, gallery, 0
    samples = dataclasses.replace(samples, embedding=cascade(samples.embedding).astype(np.float32))
    gallery = dataclasses.replace(gallery, samples=samples, probes=cascade(gallery.probes).astype(np.float32))
    return (append_cascade(fitted.embedder, cascade.mappings), gallery.enrolled(config.gallery), len(cascade.mappings))


def _reference_inputs(fitted: Fitted, corpus: Corpus, size: int) -> list[np.ndarray]:
    if len(fitted.embedder.input_shape) == 2:
        return list(fitted.probes[:REFERENCE_IMAGES])
    # Photos where there are any: their own sizes and shapes put the graph's resizing to the test.
    count = len(corpus.stills) or len(corpus.store)
    rows = np.unique(np.linspace(0, count - 1, REFERENCE_IMAGES).astype(int))
    return [shrink(image, min(2 * size, max(image.shape))) for image in corpus.pictures(rows, bool(corpus.stills))]


def _write_curves(folder: Path, curves: list[list[float]]) -> None:
    with (folder / files.CURVES).open("w", newline="") as file:
        csv.writer(file).writerows([CURVES, *([int(row[0]), *(f"{value:.5g}" for value in row[1:])] for row in curves)])
    # tf.summary.scalar needs TensorBoard installed; the event file itself does not.
    event = tf.compat.v1.Event
    (folder / files.TENSORBOARD).mkdir()
    try:
        with tf.io.TFRecordWriter(str(folder / files.TENSORBOARD / "events.out.tfevents.0.tck")) as writer:
            writer.write(event(file_version="brain.Event:2").SerializeToString())
            for step, seconds, *values in curves:
                scalars = [{"tag": name, "simple_value": value} for name, value in zip(CURVES[2:], values, strict=True)]
                writer.write(event(step=int(step), wall_time=seconds, summary={"value": scalars}).SerializeToString())
    except tf.errors.OpError as error:
        raise TckError(f"{folder.parent}: cannot write ({first_line(error)}). Free some space.") from error


def _versions() -> dict[str, str]:
    found = {}
    for name in LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
