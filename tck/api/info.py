"""`info` and `cache`: what a model holds, and what the cache does."""

from typing import Any

from tck.base.files import PathLike
from tck.data.cache import Cache
from tck.data.marks import Role
from tck.data.others import shows_other
from tck.locate import zones_of
from tck.model.history import check_files
from tck.model.model import Model, load_model
from tck.project.checking import estimate_of


def info(model: PathLike) -> dict[str, Any]:
    """A model's classes, gallery, threshold, settings and history. Checks every file in it."""
    loaded = load_model(model)
    check_files(loaded)
    return describe(loaded, model)


def describe(model: Model, path: PathLike) -> dict[str, Any]:
    manifest = model.manifest
    collection = model.collection
    examples = model.examples
    embedder = model.embedder()
    is_footage = collection.is_frame & collection.has_role(Role.THING, Role.UNLABELLED, Role.REGION)
    return {
        "path": str(path),
        "format_version": manifest["format_version"],
        "classes": list(model.classes),
        "embedder": embedder.name or manifest["embedder"],
        "finds": model.locator_kind.finds,
        "zones": list(zones_of(model.config)),
        "size": embedder.size,
        "embedding": model.head.points.shape[1],
        "steps": manifest["steps"],
        "scale_layers": manifest["scale_layers"],
        "photos": int((~collection.is_frame & (collection.given[:, 0] >= 0)).sum()),
        "unlabelled_photos": int((~collection.is_frame & collection.has_role(Role.UNLABELLED)).sum()),
        "other_pictures": int(shows_other(collection).sum()),
        "test_pictures": len(collection.rows_of(Role.TEST)),
        "frames": int(is_footage.sum()),
        "labelled_frames": len(set(examples.origin[examples.is_filmed & (examples.labels[:, 0] >= 0)].tolist())),
        "unfilmed": [name for name, count in examples.frames_a_class().items() if not count],
        "dropped_changes": manifest.get("dropped_changes", {}),
        "estimate": estimate_of(model),
        "gallery": len(model.head.points),
        "threshold": model.head.calibrator.threshold,
        "history": [{key: entry[key] for key in ("action", "time")} for entry in manifest.get("history", ())],
        "config": manifest["config"],
        "versions": manifest["versions"],
    }


def cache(*, clear: bool = False) -> dict[str, Any]:
    """Where decoded video and descriptors are kept, and how much; `clear` empties it first."""
    store = Cache()
    if clear:
        store.clear()
    return {"path": str(store.folder), "bytes": store.size(), "limit": store.limit}
