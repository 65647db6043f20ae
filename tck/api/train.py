"""`train` and `retrain`: check everything that is quick to check, read the media, and learn."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tck.api.edit import warn_if_worse, warn_of_near_misses
from tck.api.given import inputs_for
from tck.api.info import info
from tck.base.files import PathLike, check_writable
from tck.base.progress import Progress, silent
from tck.config import Config, changed
from tck.data.cache import trimming
from tck.data.inputs import Inputs
from tck.errors import TckError
from tck.locate import locator_class
from tck.model.folder import is_model, is_untrained
from tck.model.history import holding
from tck.model.learn import Run
from tck.model.model import Model, load_model
from tck.review.comparison import Comparison

log = logging.getLogger(__name__)


def train(
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[Any] = (),
    output: PathLike,
    config: Config | None = None,
    find: bool = False,
    empty: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
    force: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """Trains a model into the folder `output` and returns its `info`; None on a worker that is not the chief.

    `video` is a path, a `tf.data.Dataset` of uint8 [frames, height, width, 3] clips, or a list of either.
    With `find`, it learns to find several things in a picture; `empty` shows it the scene with none.
    `unlabelled` takes photos and clips from the place of use; the photos are not taken to be in order.
    `other` takes photos and clips of things that are not the user's, which are to come out unknown.
    """
    target = Path(output)
    config = config or Config()
    config = changed(config, {"find": True}) if find else config
    inputs = inputs_for(config.model_dump(), labelled, video, empty, unlabelled, other)
    return train_on(inputs, target, config, labelled, force, resume, progress)


def train_on(
    inputs: Inputs,
    target: Path,
    config: Config,
    labelled: PathLike | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """`train`, for inputs that are resolved. `labelled` is what a message calls them."""
    _check_request(labelled, inputs, config)
    _check_target(target, force)
    run = Run(target, config, inputs, resume, progress)
    with trimming():
        if (model := run.learned(run.read())) is None:
            return None
        run.save(model, "train --force")
    return info(target)


def retrain(
    model: PathLike,
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[Any] = (),
    empty: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
    seed: int | None = None,
    steps: int | None = None,
    time_limit: float | None = None,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """Learns again from all that the model holds and all that is new, with the settings that it was given."""
    old = load_model(model)
    flags = {"seed": seed, "steps": steps, "time_limit": time_limit}
    config = changed(Config.load(**old.manifest["settings"]), {k: v for k, v in flags.items() if v is not None})
    inputs = inputs_for(config.model_dump(), labelled, video, empty, unlabelled, other)
    return retrain_on(old, inputs, config, resume, progress)


def retrain_on(
    old: Model, inputs: Inputs, config: Config | None = None, resume: bool = False, progress: Progress = silent
) -> dict[str, Any] | None:
    """`retrain`, for inputs that are resolved."""
    with relearning(old, inputs, config, resume, progress) as run:
        if (model := run.learned(run.after(old.collection, run.read()), lacks=old.lacks)) is None:
            return None
        if comparison := Comparison.of(old, model, "auto", progress):
            comparison = comparison.with_threshold_carried()
            model = comparison.after.model
        run.save(model, "retrain", partial(with_threshold_set_meanwhile, old))
        warn_if_worse(comparison)
    return info(old.folder)


def with_threshold_set_meanwhile(old: Model, now: Model, new: Model) -> Model:
    """The user may have calibrated `old` while `new` was training."""
    if now.manifest.get("calibration") == old.manifest.get("calibration"):
        return new
    comparison = Comparison.of(now, new, "auto", silent)
    return comparison.with_threshold_carried().after.model if comparison else new


@contextmanager
def relearning(
    old: Model, inputs: Inputs, config: Config | None = None, resume: bool = False, progress: Progress = silent
) -> Iterator[Run]:
    """The run that trains a model again, once all that is quick to check has been."""
    config = config or Config.load(**old.manifest["settings"])
    check_writable(old.folder / "manifest.json")
    with holding(old), trimming():
        warn_of_near_misses(old.classes, inputs.classes)
        if old.lacks:
            log.warning("%s: %s.", old.folder, old.lacks)
        yield Run(old.folder, config, inputs, resume, progress, before=old.collection)


def _check_request(labelled: PathLike | None, inputs: Inputs, config: Config) -> None:
    items = inputs.items
    if not inputs.classes and not inputs.has_video:
        raise TckError("There is nothing to train on. Give labelled photos, --video, or both.")
    locator = locator_class(config.model_dump())
    locator.check(inputs)
    if 0 < len(inputs.classes) < locator.fewest_classes:
        raise TckError(
            f"{labelled}: has only one class, {inputs.classes[0]!r}. Add another, if only a 'nothing there'."
        )
    if not inputs.classes and (config.scale or config.gallery.classifier == "softmax"):
        raise TckError("SCaLE and the paper's softmax both need labels. Give labelled photos too.")
    if config.scale and not inputs.has_video and not any(item.is_clip or item.time is not None for item in items):
        from tck.scale.cascade import check_neighbours

        check_neighbours(config.cascade.layers, len(items) + sum(len(scene.labels) for scene in inputs.boxes))


def _check_target(target: Path, force: bool) -> None:
    check_writable(target)
    if is_model(target):
        if not force and not is_untrained(target):
            raise TckError(f"{target}: a model is already there. Add --force to replace it, or use tck retrain.")
    elif target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise TckError(f"{target}: exists and is not a tck model, so it is never replaced. Choose another name.")
