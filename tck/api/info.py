"""`info` and `cache`: what a model holds, and what the cache does."""

from typing import Any

from tck.files import PathLike
from tck.model import load_model


def info(model: PathLike) -> dict[str, Any]:
    """A model's classes, gallery, threshold and settings. Checks every file in it."""
    loaded = load_model(model)
    manifest, config, gallery = loaded.manifest, loaded.config, loaded.gallery
    for name in manifest["files"]:
        loaded.file(name)
    is_frame = gallery.samples.clip >= 0
    return {
        "path": str(model),
        "format_version": manifest["format_version"],
        "classes": gallery.classes,
        "embedder": ",".join(config.features) or config.backbone or config.network.kind,
        "size": loaded.size,
        "embedding": gallery.samples.embedding.shape[1],
        "steps": manifest["steps"],
        "scale_layers": manifest["scale_layers"],
        "photos": int((~is_frame).sum()),
        "frames": int(is_frame.sum()),
        "labelled_frames": int((is_frame & (gallery.labels[:, 0] >= 0)).sum()),
        "gallery": len(gallery.entries),
        "threshold": gallery.calibration.threshold,
        "config": manifest["config"],
        "versions": manifest["versions"],
    }


def cache(*, clear: bool = False) -> dict[str, Any]:
    """Where decoded video and descriptors are kept, and how much; `clear` empties it first."""
    from tck.media.cache import Cache

    store = Cache()
    if clear:
        store.clear()
    return {"path": str(store.folder), "bytes": store.size(), "limit": store.limit}
