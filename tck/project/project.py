"""The Project: a model's pictures, history and edits. Each method that changes it is one step of the history."""

import dataclasses
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tck.base.devices import Device
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.data.cache import trimming
from tck.data.gather import gather
from tck.data.inputs import Inputs
from tck.errors import Remedy, TckError
from tck.media.paths import natural_key
from tck.model import history
from tck.model.folder import MANIFEST, UNTRAINED, digest, is_model
from tck.model.model import Model, load_state
from tck.model.recogniser import Recogniser
from tck.model.removal import without_classes
from tck.model.revise import extended, revised
from tck.project.calibrating import Calibration
from tck.project.cautions import judged, last_improvement, warn_of_lookalikes, warn_of_near_misses
from tck.review.comparison import Comparison

Report = TypeVar("Report")


class Project:
    def __init__(self, model_folder: PathLike) -> None:
        self.model_folder = Path(model_folder)
        self._opening = threading.Lock()
        self._manifest = b""
        self._state = Model(self.model_folder, UNTRAINED)
        self._model: Model | None = None
        self._recogniser: tuple[Model, Recogniser] | None = None

    def state(self) -> Model:
        """As it is now, whoever changed it last, trained or not. It is opened again only then."""
        with self._opening:
            manifest = self._read_manifest()
            if manifest != self._manifest:
                self._state = load_state(self.model_folder) if manifest else Model(self.model_folder, UNTRAINED)
                self._manifest = manifest
                if not self._model or self._model.learned != self._state.learned:
                    self._model = self._state if self._state.is_trained else None
            return self._state

    def _read_manifest(self) -> bytes:
        return (self.model_folder / MANIFEST).read_bytes() if is_model(self.model_folder) else b""

    @property
    def revision(self) -> str:
        """Differs whenever the state does."""
        return digest(self._read_manifest())[:16]

    def model(self) -> Model | None:
        """The same value for as long as only the desk changes, so that what it has read stays read."""
        self.state()
        return self._model

    def trained(self) -> Model:
        if (model := self.model()) is None:
            raise TckError("There is no model yet. Train one first.")
        return model

    def recogniser(self) -> Recogniser:
        model = self.trained()
        model.require_classes()
        with self._opening:
            if not self._recogniser or self._recogniser[0] is not model:
                self._recogniser = (model, Recogniser.of(model))
            return self._recogniser[1]

    def classes(self) -> list[str]:
        return sorted(_all_classes(self.state()), key=natural_key)

    def change(self, action: str, change: Callable[[Model], Model], removes: bool = False) -> Model:
        """One step, which the history calls `action`."""
        return history.edit(self.model_folder, action, change, removes=removes)

    def _reported(self, action: str, change: Callable[[Model], tuple[Model, Report]]) -> tuple[Model, Report]:
        """As `change`, for one that has something to tell."""
        reports = []

        def without_report(old: Model) -> Model:
            new, report = change(old)
            reports.append(report)
            return new

        return self.change(action, without_report), reports[-1]

    def add(self, action: str, inputs: Inputs, device: Device, progress: Progress) -> tuple[Model, dict[str, Any]]:
        """Also gives what it `moved`, and the `last_improvement` as the new labels judge it."""

        def change(old: Model) -> tuple[Model, dict[str, Any]]:
            given = gather(inputs, old.keeping, progress)
            warn_of_near_misses(old.classes, given.classes)
            new = extended(old, old.collection.merged(given), device, progress)
            warn_of_lookalikes(old, new)
            moved = judged(Comparison.of(old, new, device, progress))
            return new, {"moved": moved, "last_improvement": last_improvement(old, given, device, progress)}

        with trimming():
            return self._reported(action, change)

    def correct(self, action: str, correction: Callable[[Model], Model]) -> dict[str, Any] | None:
        """As `change`, but gives what else it has moved."""

        def change(old: Model) -> tuple[Model, dict[str, Any] | None]:
            new = correction(old)
            return new, judged(Comparison.of(old, new, "auto", silent))

        return self._reported(action, change)[1]

    def remove(self, names: Sequence[str]) -> Model:
        def change(old: Model) -> Model:
            _require(old, names)
            if learned := set(names) & set(old.classes):
                _leave_enough(old, set(old.classes) - learned)
                old = without_classes(old, learned)
            return old.with_desk(lambda desk: desk.without(names))

        return self.change(f"remove {', '.join(names)}", change, removes=True)

    def rename(self, old: str, new: str) -> Model:
        """If `new` is a class already, the two become one."""
        if not new or new == old:
            raise TckError(f"The new name is {'the same as the old' if new else 'empty'}. Give another.")

        def change(state: Model) -> Model:
            _require(state, [old])
            if old in state.classes:
                _leave_enough(state, {*state.classes, new} - {old})
                state = revised(state, state.collection.renamed(old, new), {old: new})
            return state.with_desk(lambda desk: desk.renamed(old, new))

        return self.change(f"rename {old} to {new}", change)

    def set_threshold(self, threshold: float) -> Model:
        def change(old: Model) -> Model:
            calibrator = old.head.with_threshold(threshold).calibrator
            return old.with_calibrator(dataclasses.replace(calibrator, from_service=True))

        return self.change(f"set the threshold to {threshold:.2f}", change)

    def calibrate(self, name: Path, fit: Callable[[Model], Calibration]) -> dict[str, Any]:
        """With one of `calibrating`'s ways to `fit`. The confidence and threshold then stay through other edits."""
        return self._reported(f"calibrate {name.name}", fit)[1]


def _all_classes(state: Model) -> set[str]:
    """Those that the model knows, that have files waiting, or that have only a name so far."""
    return {*state.classes, *state.desk.waiting.classes, *state.desk.named}


def _require(state: Model, names: Sequence[str]) -> None:
    for name in names:
        if name not in _all_classes(state):
            raise TckError(f"{state.folder}: has no class {name!r}.", Remedy.LIST_CLASSES)


def _leave_enough(model: Model, left: set[str]) -> None:
    if len(left) < model.locator_kind.fewest_classes:
        raise TckError(
            f"{model.folder}: would be left with {'fewer than two classes' if left else 'no class'}. Add others first."
        )
