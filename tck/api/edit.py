"""`add`, `remove`, `rename`, `calibrate`, `undo` and `forget`: changing a model without training."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from tck.api.info import describe, info
from tck.base.devices import Device
from tck.base.files import PathLike, as_paths
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.data.zones import Crop
from tck.errors import TckError
from tck.formats.names import class_name
from tck.formats.resolve import resolve_inputs, resolve_tests
from tck.formats.sample import is_sample, read_sample
from tck.live.secrets import take_secrets_out_of
from tck.locate import reading
from tck.model import history
from tck.model.leftovers import NOTES, studio_of
from tck.model.model import load_model
from tck.project.calibrating import by_labels, by_marks
from tck.project.project import Project


@trimming()  # a zip is unpacked there
def add(
    model: PathLike,
    labelled: PathLike | None = None,
    *,
    other: PathLike | Iterable[PathLike] = (),
    device: Device = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Enrols new classes, or more of old ones, and labels the model's footage of them.

    Returns its `info`, with what that `moved`, and how the new labels judge the `last_improvement`.
    `other` takes photos and clips of things that are not the user's, which are to come out unknown.
    """
    others = as_paths(other)
    if labelled is None and not others:
        raise TckError("There is nothing to add. Give labelled photos, --other, or both.")
    action = f"add other {others[0].name}" if labelled is None else f"add {Path(labelled).name}"
    inputs = resolve_inputs(labelled, other=others, **reading(load_model(model).config))
    new, judgement = Project(model).add(action, inputs, device, progress)
    return describe(new, model) | judgement


def remove(model: PathLike, classes: str | Iterable[str]) -> dict[str, Any]:
    """Takes out the classes, and every picture and frame that had their labels. The history keeps those for `undo`."""
    names = [class_name(name) for name in ([classes] if isinstance(classes, str) else classes)]
    return describe(Project(model).remove(names), model)


def rename(model: PathLike, old: str, new: str) -> dict[str, Any]:
    """If `new` is a class already, the two become one. Returns the model's `info`, and whether they `merged`."""
    merged = class_name(new) in load_model(model).classes
    return describe(Project(model).rename(class_name(old), class_name(new)), model) | {"merged": merged}


@trimming()
def calibrate(
    model: PathLike,
    labelled: PathLike,
    *,
    reject: float | None = None,
    crop: Crop | str | None = None,
    device: Device = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """`labelled` is labelled pictures, or a sample from `suggest` with its answers marked right or wrong.

    `reject` is the share of the things in these pictures that may come out unknown.
    """
    if reject is not None and not 0 <= reject < 1:
        raise TckError(f"reject is {reject}, but must be at least 0 and below 1.")
    name = Path(labelled)
    if is_sample(name):
        if crop is not None:
            raise TckError(f"{name}: holds answers that were given to whole pictures. Drop --crop.")
        return Project(model).calibrate(name, partial(by_marks, sample=read_sample(name), name=name, reject=reject))
    tests = resolve_tests(labelled, "val", **reading(load_model(model).config))
    fit = partial(by_labels, tests=tests, name=name, reject=reject, crop=crop, device=device, progress=progress)
    return Project(model).calibrate(name, fit)


def undo(model: PathLike) -> dict[str, Any]:
    """Takes back the last change. Returns the model's `info`, and the action that is `undone`."""
    undone = history.take_back(model)
    return info(model) | {"undone": undone}


def redo(model: PathLike) -> dict[str, Any]:
    """Takes back the last `undo`. Returns the model's `info`, and the action that is `redone`."""
    redone = history.put_back(model)
    return info(model) | {"redone": redone}


def forget(model: PathLike) -> dict[str, Any]:
    """Empties the history and the cache, so that nothing removed is left. Says how many changes are `forgotten`."""
    forgotten = history.forget(model)
    if studio := studio_of(Path(model)):
        take_secrets_out_of(studio / NOTES)
    return {"path": str(model), "forgotten": forgotten}
