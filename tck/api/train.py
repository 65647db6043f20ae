"""`train`: check everything that is quick to check, read the media, fit, and save."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tck.api.info import info
from tck.config import Config, resolved
from tck.corpus import Corpus, gather
from tck.errors import TckError
from tck.files import PathLike, check_writable
from tck.media.cache import Cache, fingerprint
from tck.media.images import THUMBNAIL_SIZE
from tck.media.labels import Item, class_names, read_labelled
from tck.media.paths import clips_under
from tck.model import is_model
from tck.progress import Progress, silent
from tck.runtime import start_tensorflow

log = logging.getLogger(__name__)


def train(
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[Any] = (),
    output: PathLike,
    config: Config | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """Trains a model into the folder `output` and returns its `info`; None on a worker that is not the chief.

    `video` is a path, a `tf.data.Dataset` of uint8 [frames, height, width, 3] clips, or a list of either.
    """
    config, target = resolved(config or Config()), Path(output)
    assert config.size is not None
    sources = [video] if isinstance(video, str | os.PathLike) or hasattr(video, "element_spec") else list(video)
    footage = [
        clip for source in sources if isinstance(source, str | os.PathLike) for clip in clips_under(Path(source))
    ]
    datasets = [source for source in sources if not isinstance(source, str | os.PathLike)]
    items = read_labelled(Path(labelled), config.multi_label) if labelled is not None else []
    _check_request(labelled, items, bool(sources), config)
    _check_target(target, force)
    if resume and not checkpoint_file(target).exists():
        log.warning("%s: there is no checkpoint, so training starts from the beginning.", target)

    cache = Cache()
    try:
        size = THUMBNAIL_SIZE if config.features else config.size
        corpus = gather(items, class_names(items), footage, size, progress, config.footage.every_frame, datasets)
        if not items and len(set(corpus.store.span.tolist())) == len(corpus.store):
            raise TckError(
                "The footage has no two distinct frames in one shot, and there are no labels. Film things moving."
            )
        is_chief = _fit_and_save(corpus, config, target, resume, progress)
    finally:
        cache.trim()
    return info(target) if is_chief else None


def checkpoint_file(target: Path) -> Path:
    return target.resolve().with_name(f"{target.resolve().name}.checkpoint.npz")


def _check_request(labelled: PathLike | None, items: list[Item], has_video: bool, config: Config) -> None:
    if not items and not has_video:
        raise TckError("There is nothing to train on. Give labelled photos, --video, or both.")
    if len(class_names(items)) == 1:
        raise TckError(
            f"{labelled}: has only one class, {items[0].labels[0]!r}. Add another, if only a 'nothing there'."
        )
    if config.features and has_video:
        raise TckError("Hand-made features learn nothing from unlabelled video. Drop --video or --features.")
    if not items and (config.scale or config.gallery.classifier == "softmax"):
        raise TckError("SCaLE and the paper's softmax both need labels. Give labelled photos too.")
    if config.scale and not has_video and not any(item.is_clip or item.time is not None for item in items):
        from tck.scale.cascade import check_neighbours

        check_neighbours(config.cascade.layers, len(items))


def _check_target(target: Path, force: bool) -> None:
    check_writable(target)
    if is_model(target):
        if not force:
            raise TckError(f"{target}: a model is already there. Add --force to replace it.")
    elif target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise TckError(f"{target}: exists and is not a tck model, so it is never replaced. Choose another name.")


def _fit_and_save(corpus: Corpus, config: Config, target: Path, resume: bool, progress: Progress) -> bool:
    start_tensorflow()
    from tck.coherence import distribute
    from tck.coherence.checkpoint import Checkpoint
    from tck.training.finish import finish
    from tck.training.network import Run, fit_convnet, fit_head

    store, codebook, file = corpus.store, None, checkpoint_file(target)
    if config.features:
        from tck.training.descriptors import fit_descriptors

        fitted, codebook = fit_descriptors(corpus, config, progress)
    else:
        distribute.strategy()
        data = (store.photos.tobytes()[::97], [clip.kept.tobytes() for clip in store.clips], corpus.given.tobytes())
        checkpoint = Checkpoint(file, fingerprint(data, config.model_dump(exclude={"time_limit"})))
        run = Run(corpus, config, progress, checkpoint, resume and file.exists())
        if config.backbone:
            from tck.backbones.hub import load_backbone

            fitted = fit_head(run, load_backbone(config.backbone, store.size))
        else:
            fitted = fit_convnet(run)
    if not distribute.is_chief():
        return False
    finish(fitted, codebook, corpus, config, target, progress)
    file.unlink(missing_ok=True)
    return True
