"""`train`, `retrain` and `improve`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tck.api.info import info
from tck.api.zones import GivenZones
from tck.base.files import PathLike, as_paths
from tck.base.progress import Progress, silent
from tck.config import Config, changed, filled
from tck.data.zones import Crop
from tck.errors import Remedy, TckError
from tck.formats.resolve import resolve_inputs, resolve_tests
from tck.locate import reading
from tck.model.model import load_model
from tck.project import training

Paths = PathLike | Iterable[PathLike]


def train(
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[Any] = (),
    output: PathLike,
    config: Config | None = None,
    find: bool = False,
    crop: Crop | str | None = None,
    zones: PathLike | None = None,
    empty: Paths = (),
    unlabelled: Paths = (),
    other: Paths = (),
    force: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """Trains a model into the folder `output` and returns its `info`; None on a worker that is not the chief.

    `video` is a path, a `tf.data.Dataset` of uint8 [frames, height, width, 3] clips, or a list of either.
    With `find`, it learns to find several things in a picture; `empty` shows it the scene with none.
    With a `crop`, or the `zones` of a settings file for `watch`, it learns their states from whole frames.
    `unlabelled` takes photos and clips from the place of use.
    `other` takes photos and clips of things that are not the user's, which are to come out unknown.
    """
    config = changed(config or Config(), {"find": True} if find else {})
    how = reading(config.model_dump())
    if given := GivenZones.of(crop, zones):
        how["zones"] = given.names
    inputs = resolve_inputs(labelled, video, empty, unlabelled, other, **how)
    if how["zones"] and not inputs.classes:
        raise TckError("Zones need a labelled frame of each state. Give a folder or a table of those.")
    if given:
        config = changed(config, {"zones": given.placed(inputs.files[0].path).stored()})
    return info(output) if training.train(inputs, Path(output), config, labelled, force, resume, progress) else None


def retrain(
    model: PathLike,
    labelled: PathLike | None = None,
    *,
    video: PathLike | Iterable[Any] = (),
    empty: Paths = (),
    unlabelled: Paths = (),
    other: Paths = (),
    seed: int | None = None,
    steps: int | None = None,
    time_limit: float | None = None,
    resume: bool = False,
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """Learns again from all that the model holds and all that is new, with the settings that it was given.

    Returns its `info`, with what that `moved`, and how the new labels judge the `last_improvement`.
    """
    old = load_model(model)
    flags = {"seed": seed, "steps": steps, "time_limit": time_limit}
    config = changed(filled(old.settings), {key: value for key, value in flags.items() if value is not None})
    inputs = resolve_inputs(labelled, video, empty, unlabelled, other, **reading(old.config))
    judgement = training.retrain(old, inputs, config, resume, progress)
    return info(model) | judgement if judgement else None


def improve(
    model: PathLike, paths: Paths, *, test: PathLike | None = None, force: bool = False, progress: Progress = silent
) -> dict[str, Any]:
    """Learns from unlabelled photos and clips, and returns the object that `tck improve --json` prints.

    `test` adds labelled pictures to those that the model keeps to be compared on. `force` keeps even a worse model.
    """
    old = load_model(model)
    old.require_classes()
    if not (sources := as_paths(paths)):
        raise TckError("There is nothing to learn from. Give photos or clips from the place of use.")
    inputs = resolve_inputs(None, unlabelled=sources, **reading(old.config))
    tests = [] if test is None else resolve_tests(test, **reading(old.config))
    if tests and {name for file in tests for name in file.all_labels}.isdisjoint(old.classes):
        raise TckError(f"{test}: shows none of the model's classes.", Remedy.LIST_CLASSES)
    return training.improve(old, replace(inputs, files=[*inputs.files, *tests]), filled(old.settings), force, progress)
