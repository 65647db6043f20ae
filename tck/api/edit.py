"""`add`, `remove`, `rename`, `undo` and `forget`: changing a model's classes without training."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tck.api.given import inputs_for
from tck.api.info import describe, info
from tck.base.devices import Device
from tck.base.files import PathLike, as_paths
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.errors import TckError
from tck.formats.names import class_name, near_misses
from tck.live.secrets import take_secrets_out_of
from tck.model import history
from tck.model.leftovers import NOTES, studio_of
from tck.model.model import Model
from tck.model.removal import without_classes
from tck.model.revise import extended, revised
from tck.review.comparison import Comparison

log = logging.getLogger(__name__)


def add(
    model: PathLike,
    labelled: PathLike | None = None,
    *,
    other: PathLike | Iterable[PathLike] = (),
    device: Device = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Enrols new classes, or more of old ones, and spreads them over the model's footage. Returns its `info`.

    `other` takes photos and clips of things that are not the user's, which are to come out unknown.
    """
    others = as_paths(other)
    if labelled is None and not others:
        raise TckError("There is nothing to add. Give labelled photos, --other, or both.")
    action = f"add other {others[0].name}" if labelled is None else f"add {Path(labelled).name}"

    def change(old: Model) -> Model:
        inputs = inputs_for(old.config, labelled, other=others)
        given = old.locator_kind.gather(inputs, old.config, progress)
        warn_of_near_misses(old.classes, given.classes)
        new = extended(old, old.collection.merged(given), device, progress)
        _warn_of_lookalikes(old, new)
        warn_if_worse(Comparison.of(old, new, device, progress))
        return new

    with trimming():
        return describe(history.edit(model, action, change), model)


def warn_if_worse(comparison: Comparison | None) -> None:
    if comparison and comparison.worse:
        faults = "; ".join(comparison.worse)
        log.warning("On its %s, the model is now worse: %s. tck undo takes it back.", comparison.exam.name, faults)


def warn_of_near_misses(old: Sequence[str], given: Iterable[str]) -> None:
    for name, known in near_misses(given, old):
        log.warning(
            "%r is a new class, but is spelt nearly as %r is. If they are one, tck rename merges them.", name, known
        )


def _warn_of_lookalikes(old: Model, new: Model) -> None:
    for number, name in enumerate(new.classes if old.classes else ()):
        rows = (new.examples.given == number).any(axis=1) & ((new.examples.given >= 0).sum(axis=1) == 1)
        if name not in old.classes and rows.any():
            other, count = Counter(old.head.vote(new.gallery.vectors[rows]).label.tolist()).most_common(1)[0]
            if other >= 0 and 2 * count >= rows.sum():
                log.warning(
                    "%r is too like %r to be told apart reliably. Film both, and run tck retrain.",
                    name,
                    old.classes[other],
                )


def remove(model: PathLike, classes: str | Iterable[str]) -> dict[str, Any]:
    """Takes out the classes, and every picture and frame that had their labels. The history keeps those for `undo`."""
    names = [class_name(name) for name in ([classes] if isinstance(classes, str) else classes)]

    def change(old: Model) -> Model:
        _require(old, names)
        _leave_enough(old, set(old.classes) - set(names))
        return without_classes(old, set(names)).with_desk(lambda desk: desk.without(names))

    return describe(history.edit(model, f"remove {', '.join(names)}", change, removes=True), model)


def rename(model: PathLike, old: str, new: str) -> dict[str, Any]:
    """If `new` is a class already, the two become one. Returns the model's `info`, and whether they `merged`."""
    old = class_name(old)
    new = class_name(new)
    merged = False
    if not new or new == old:
        raise TckError(f"The new name is {'the same as the old' if new else 'empty'}. Give another.")

    def change(before: Model) -> Model:
        nonlocal merged
        _require(before, [old])
        if merged := new in before.classes:
            _leave_enough(before, set(before.classes) - {old})
        after = revised(before, before.collection.renamed(old, new), {old: new})
        return after.with_desk(lambda desk: desk.renamed(old, new))

    return describe(history.edit(model, f"rename {old} to {new}", change), model) | {"merged": merged}


def undo(model: PathLike) -> dict[str, Any]:
    """Takes back the last change. Returns the model's `info`, and the action that is `undone`."""
    undone = history.take_back(model)
    return info(model) | {"undone": undone}


def forget(model: PathLike) -> dict[str, Any]:
    """Empties the history and the cache, so that nothing removed is left. Says how many changes are `forgotten`."""
    forgotten = history.forget(model)
    if studio := studio_of(Path(model)):
        take_secrets_out_of(studio / NOTES)
    return {"path": str(model), "forgotten": forgotten}


def _require(model: Model, names: Iterable[str]) -> None:
    for name in names:
        if name not in model.classes:
            raise TckError(f"{model.folder}: has no class {name!r}. tck info lists its classes.")


def _leave_enough(model: Model, left: set[str]) -> None:
    if len(left) < model.locator_kind.fewest_classes:
        raise TckError(
            f"{model.folder}: would be left with {'fewer than two classes' if left else 'no class'}. Add others first."
        )
