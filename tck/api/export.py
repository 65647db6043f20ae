"""`export`: one file from pixels to label, checked before it is put in place."""

import logging
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx

from tck.devices import open_session
from tck.errors import TckError, first_line
from tck.files import PathLike, check_writable, replacing
from tck.gallery.vote import Voter
from tck.graphs import recogniser as graphs
from tck.graphs.parity import check_crop, check_parity, session_runner
from tck.model import KERAS_EMBEDDER, ONNX_EMBEDDER, REFERENCE, Model, load_model
from tck.recogniser import Crop, parse_crop
from tck.runtime import start_tensorflow

log = logging.getLogger(__name__)


def export(
    model: PathLike,
    output: PathLike | None = None,
    *,
    format: Literal["onnx", "saved-model"] = "onnx",
    embedder_only: bool = False,
    crop: Crop | str | None = None,
) -> dict[str, Any]:
    """Returns the `path` written, the `gallery` file beside it if any, the graph's `input`, and the `difference`
    between its embeddings and the Keras model's."""
    if format not in ("onnx", "saved-model"):
        raise TckError(f"There is no format {format!r}. Choose onnx or saved-model.")
    loaded, region = load_model(model), parse_crop(crop)
    if region and loaded.config.features:
        raise TckError(f"{model}: its graph takes features, not pixels, so it cannot hold a crop. Crop beforehand.")
    if not embedder_only:
        loaded.require_classes()
    beside = loaded.folder if loaded.folder.name not in ("", "..") else loaded.folder.resolve()
    target = (
        Path(output) if output else beside.with_name(beside.name + (".onnx" if format == "onnx" else ".savedmodel"))
    )
    if target.resolve().parent == loaded.folder.resolve() and target.name in (
        "manifest.json",
        *loaded.manifest["files"],
    ):
        raise TckError(f"{target}: is one of the model's own files. Choose another name.")
    if target.is_dir() and (format == "onnx" or (any(target.iterdir()) and not (target / "saved_model.pb").exists())):
        raise TckError(f"{target}: is a folder that an export did not make. Choose another name.")
    check_writable(target)

    voter = loaded.gallery.voter(loaded.config.gallery) if loaded.gallery.classes else None
    with replacing(target) as draft:
        write = _write_onnx if format == "onnx" else _write_saved_model
        difference = write(draft, loaded, None if embedder_only else voter, region)
    gallery = target.with_suffix(".gallery.npz") if embedder_only and voter else None
    if gallery and voter:
        with replacing(gallery) as draft:
            np.savez(draft, **graphs.gallery_arrays(voter, loaded.gallery.classes))  # type: ignore[arg-type]
    if loaded.config.features:
        log.warning("This graph's input is 'features', not an image. Compute them with tck.features(model, images).")
    return {
        "path": str(target),
        "gallery": gallery and str(gallery),
        "input": "features" if loaded.config.features else "image",
        "difference": difference,
    }


def _write_onnx(path: Path, model: Model, voter: Voter | None, crop: Crop | None) -> float:
    # Parsed from bytes, so that a stranger's model cannot name outside files to be read in.
    graph, reference = onnx.load_from_string(model.file(ONNX_EMBEDDER).read_bytes()), model.file(REFERENCE)
    graphs.add_classes(graph, model.gallery.classes)
    if voter:
        graphs.add_vote(graph, voter)
    path.write_bytes(graph.SerializeToString())
    plain = session_runner(open_session(path, "cpu"))
    difference = check_parity(plain, reference, model.size, voter)
    if crop:
        graphs.add_crop(graph, crop)
        path.write_bytes(graph.SerializeToString())
        check_crop(session_runner(open_session(path, "cpu")), plain, reference, crop)
    return difference


def _write_saved_model(path: Path, model: Model, voter: Voter | None, crop: Crop | None) -> float:
    start_tensorflow()
    import keras
    import tensorflow as tf

    import tck.scale.layers  # noqa: F401 (registers the RBF layer)
    from tck.backbones.hub import import_keras_hub
    from tck.graphs.saved_model import load_saved_model, write_saved_model

    if model.config.backbone:
        import_keras_hub()
    try:
        with tf.device("CPU"):
            embedder = keras.saving.load_model(model.file(KERAS_EMBEDDER), compile=False, safe_mode=True)
            write_saved_model(path, embedder, voter, model.gallery.classes, None)
            plain = load_saved_model(path)
            difference = check_parity(plain, model.file(REFERENCE), model.size, voter)
            if crop:
                write_saved_model(path, embedder, voter, model.gallery.classes, crop)
                check_crop(load_saved_model(path), plain, model.file(REFERENCE), crop)
    except tf.errors.OpError as error:
        raise TckError(f"{path.parent}: cannot write the SavedModel ({first_line(error)}).") from error
    return difference
