"""The model folder. It holds no pickle and no Lambda layer, so opening one runs no code."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tck.config import Config
from tck.errors import TckError, first_line
from tck.files import PathLike, cannot_write, replacing
from tck.gallery.gallery import Gallery
from tck.gallery.samples import Samples
from tck.gallery.vote import Calibration

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
KERAS_EMBEDDER = "embedder.keras"
ONNX_EMBEDDER = "embedder.onnx"
REFERENCE = "reference.npz"  # real inputs, and what the Keras model made of them
CODEBOOK = "codebook.npy"
CURVES = "curves.csv"
TENSORBOARD = "tensorboard"
GALLERY_ARRAYS = ("labels", "probes", "probe_rows", "entries")


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: dict[str, Any]
    config: Config
    gallery: Gallery

    @property
    def size(self) -> int:
        assert self.config.size is not None  # resolved before it is saved
        return self.config.size

    def file(self, name: str) -> Path:
        """A file of the model, checked against the manifest."""
        return _checked(self.folder, self.manifest, name)

    def require_classes(self) -> None:
        if not self.gallery.classes:
            raise TckError(f"{self.folder}: has no classes yet. Label some frames (tck suggest), then run tck add.")


def is_model(folder: Path) -> bool:
    """Whether `folder` is a model, even a damaged one, and so may be replaced."""
    return (folder / MANIFEST).is_file() and any(
        any(folder.glob(pattern)) for pattern in (KERAS_EMBEDDER, ONNX_EMBEDDER, "gallery-*.npz")
    )


def load_model(path: PathLike) -> Model:
    folder = Path(path)
    if not folder.is_dir():
        raise TckError(f"{folder}: no such model folder. Make one with tck train.")
    while True:
        manifest = _read_manifest(folder)
        try:
            gallery = _read_gallery(folder, manifest)
            return Model(folder, manifest, Config.model_validate(manifest["config"]), gallery)
        except (TckError, OSError, ValueError, KeyError, TypeError, AttributeError, BadZipFile) as error:
            if _read_manifest(folder) != manifest:  # an edit replaced the gallery while we read
                continue
            if isinstance(error, TckError):
                raise
            raise _damaged(folder, f"{MANIFEST} does not describe it: {first_line(error)}") from error


def _damaged(folder: Path, cause: str) -> TckError:
    return TckError(f"{folder}: is damaged or is not a tck model ({cause}). Restore it from a copy, or train again.")


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST}: {first_line(error)}") from error
    if version > FORMAT_VERSION:
        raise TckError(f"{folder}: has format version {version}, newer than this tck's {FORMAT_VERSION}. Upgrade tck.")
    return manifest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checked(folder: Path, manifest: dict[str, Any], name: str) -> Path:
    path = folder / Path(name).name
    if not path.is_file():
        raise _damaged(folder, f"{name} is missing")
    if _digest(path) != manifest["files"].get(name):
        raise _damaged(folder, f"{name} is not as it was saved")
    return path


def _read_gallery(folder: Path, manifest: dict[str, Any]) -> Gallery:
    with np.load(_checked(folder, manifest, manifest["gallery"])) as stored:
        gallery = Gallery(
            classes=list(manifest["classes"]),
            samples=Samples(**{field.name: stored[field.name] for field in dataclasses.fields(Samples)}),
            softmax=stored.get("softmax"),
            calibration=Calibration(**manifest["calibration"]),
            **{name: stored[name] for name in GALLERY_ARRAYS},
        )
    if gallery.labels.max(initial=-1) + 1 != len(gallery.classes):
        raise ValueError("its classes are not the gallery's")
    return gallery


def _write_gallery(folder: Path, manifest: dict[str, Any], gallery: Gallery) -> None:
    """The gallery goes under a new name, and renaming the manifest into place is what makes it the model's."""
    arrays = {**vars(gallery.samples), **{name: getattr(gallery, name) for name in GALLERY_ARRAYS}}
    if gallery.softmax is not None:
        arrays["softmax"] = gallery.softmax
    revision = manifest.get("revision", 0) + 1
    name = f"gallery-{revision}.npz"
    with replacing(folder / name) as draft:
        np.savez(draft, **arrays)
    files = {file: digest for file, digest in manifest["files"].items() if file != manifest.get("gallery")}
    changes = {
        "revision": revision,
        "classes": gallery.classes,
        "calibration": dataclasses.asdict(gallery.calibration),
        "gallery": name,
        "files": {**files, name: _digest(folder / name)},
    }
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps({**manifest, **changes}, indent=2) + "\n", encoding="utf-8")
    for stale in (*folder.glob("gallery-*.npz"), *folder.glob(".*.draft.*")):
        if stale.name != name:
            stale.unlink(missing_ok=True)


@contextmanager
def creating_model(target: Path) -> Iterator[tuple[Path, Callable[[Config, Gallery, dict[str, Any]], None]]]:
    """Yields a draft folder to fill and a function that completes it; it then takes `target`'s place."""
    with replacing(target) as folder:
        folder.mkdir()

        def complete(config: Config, gallery: Gallery, facts: dict[str, Any]) -> None:
            files = {file.name: _digest(file) for file in sorted(folder.iterdir()) if file.is_file()}
            settings = {"seed": config.seed, "config": config.model_dump(mode="json")}
            _write_gallery(folder, {"format_version": FORMAT_VERSION, **settings, **facts, "files": files}, gallery)

        yield folder, complete


def edit_gallery(path: PathLike, change: Callable[[Model], Gallery]) -> Model:
    """Applies `change` to the model as it is once other edits have finished."""
    from filelock import FileLock

    folder = load_model(path).folder
    try:
        with FileLock(folder / ".lock"):
            model = load_model(folder)
            _write_gallery(folder, model.manifest, change(model))
            return load_model(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
