"""`export`: one file from pixels to label, checked before it is put in place."""

import logging
import shutil
from pathlib import Path
from typing import Any, Literal

from tck.base.arrays import arrays_to_bytes
from tck.base.files import PathLike, check_writable, replacing
from tck.base.progress import Progress, silent
from tck.data.zones import Crop
from tck.deploy.fixed_size import fix_input_size, parse_size
from tck.deploy.formats import FORMATS, Format
from tck.deploy.parity import reference_of
from tck.errors import TckError
from tck.model.exported import seal
from tck.model.folder import MANIFEST, STORE
from tck.model.model import Model, load_model
from tck.model.recogniser import Recogniser

log = logging.getLogger(__name__)


def export(
    model: PathLike,
    output: PathLike | None = None,
    *,
    format: Literal["onnx", "saved-model", "web"] = "onnx",
    embedder_only: bool = False,
    crop: Crop | str | None = None,
    int8: bool = False,
    input_size: tuple[int, int] | str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Returns the `path` written, the `gallery` file beside it if any, the graph's `input`, and the `difference`
    between its embeddings and the model's. With `int8`, also the share of answers on the model's own pictures in
    which the file is in `agreement` with the model: names and "unknown", and for a model that finds, boxes too."""
    if format not in FORMATS:
        raise TckError(f"There is no format {format!r}. Choose {' or '.join(FORMATS)}.")
    if format == "web" and embedder_only:
        raise TckError("A page needs the whole model. Drop --embedder-only.")
    if (int8 or input_size) and format != "onnx":
        raise TckError("--int8 and --input-size are for --onnx. Drop them.")
    if int8 and embedder_only:
        raise TckError("--int8 needs the whole model, whose gallery it rounds too. Drop --embedder-only.")
    loaded, shape, extra = load_model(model), input_size and parse_size(input_size), {}
    progress("Exporting", 0, 1, "")
    if not embedder_only:
        loaded.require_classes()
    recogniser, target = Recogniser.of(loaded, "cpu", crop), _target(loaded, output, FORMATS[format])
    reference = reference_of(recogniser.embedder, loaded.examples)
    with replacing(target) as draft:
        if FORMATS[format].shared and target.is_dir():
            shutil.copytree(target, draft, symlinks=True)
        difference = FORMATS[format].write_checked(draft, recogniser, reference, with_head=not embedder_only)
        if int8:
            from tck.deploy.int8 import write_int8

            extra["agreement"] = write_int8(draft, recogniser, loaded, progress)
        if shape:
            fix_input_size(draft, shape, recogniser, reference)
        elif format == "onnx" and not embedder_only:
            seal(draft, loaded)
    gallery = target.with_suffix(".gallery.npz") if embedder_only and loaded.classes else None
    if gallery:
        with replacing(gallery) as draft:
            draft.write_bytes(arrays_to_bytes(loaded.head.arrays()))
    source = recogniser.embedder.input_name
    if source != "image":
        log.warning("This graph's input is %r, not an image. Compute them with tck.features(model, images).", source)
    return {
        "path": str(target),
        "gallery": gallery and str(gallery),
        "input": source,
        "difference": difference,
        **extra,
    }


def _target(model: Model, output: PathLike | None, format: Format) -> Path:
    beside = model.folder if model.folder.name not in ("", "..") else model.folder.resolve()
    target = Path(output) if output else beside.with_name(beside.name + format.suffix)
    own = [model.folder.resolve() / name for name in (MANIFEST, STORE, *model.manifest["files"])]
    replaces_gallery = target.resolve().parent == model.folder.resolve() and target.suffix == ".npz"
    if replaces_gallery or any(target.resolve().is_relative_to(path) for path in own):
        raise TckError(f"{target}: is one of the model's own files. Choose another name.")
    if target.is_dir() and (not format.marker or (any(target.iterdir()) and not (target / format.marker).exists())):
        raise TckError(f"{target}: is a folder that an export did not make. Choose another name.")
    check_writable(target)
    return target
