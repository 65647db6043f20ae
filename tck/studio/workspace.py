"""The studio's folder. The model's state is the only home of labels, and its history the only history.

Files are never moved, and where one lies says nothing once it has arrived.
"""

import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from tck.base.files import check_writable, replacing
from tck.errors import TckError
from tck.media.paths import natural_key
from tck.model import history
from tck.model.desk import Desk
from tck.model.folder import MANIFEST, UNTRAINED, digest, is_model
from tck.model.leftovers import NOTES, studio_of
from tck.model.model import Model, load_state
from tck.model.recogniser import Recogniser

Values = dict[str, Any]
"""What a route gives, as JSON."""


class Workspace:
    """A folder that holds a model keeps the studio's files in `studio/`; any other keeps its model in `model/`."""

    def __init__(self, folder: Path) -> None:
        folder = folder.resolve()
        if studio_of(folder) == folder.parent:
            folder = folder.parent
        self.folder = folder
        self.root = folder / "studio" if is_model(folder) else folder
        self.model_folder = folder if is_model(folder) else folder / "model"
        self.notes = self.root / NOTES
        self.lock = FileLock(self.notes / "edit.lock")
        self._opening = threading.Lock()
        self._manifest = b""
        self._state = Model(self.model_folder, UNTRAINED)
        self._model: Model | None = None
        self._recogniser: tuple[Model, Recogniser] | None = None

    def prepare(self) -> None:
        check_writable(self.notes / "job.json")
        self.state()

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
        """Those that the model knows, that have files waiting, or that have only a name so far."""
        state = self.state()
        return sorted({*state.classes, *state.desk.waiting.classes, *state.desk.named}, key=natural_key)

    def change(self, action: str, change: Callable[[Model], Model], removes: bool = False) -> None:
        """One step, which `Undo: action` takes back."""
        with self.lock:
            self.furnish()
            history.edit(self.model_folder, action, change, untrained_too=True, removes=removes)

    def change_desk(self, action: str, change: Callable[[Desk], Desk], removes: bool = False) -> None:
        self.change(action, lambda state: state.with_desk(change), removes)

    def amend_desk(self, change: Callable[[Desk], Desk]) -> None:
        """For what the user did not do in the studio, and so cannot undo there."""
        if self.model_folder.is_dir() and not is_model(self.model_folder) and any(self.model_folder.glob("[!.]*")):
            raise TckError(f"{self.model_folder}: holds other files, and the model belongs there. Move them.")
        history.amend_desk(self.model_folder, lambda state: change(state.desk).to_bytes())

    def furnish(self) -> None:
        """Gives the model a desk, and with it the studio's longer history."""
        if not self.state().has_desk:
            self.amend_desk(lambda desk: desk)

    def holds(self, path: Path) -> bool:
        """A link that leads out of the workspace is not followed."""
        return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(self.root)

    def inside(self, path: Path) -> Path:
        if not self.holds(path):
            raise TckError(f"{path.name}: lies outside the workspace. Copy it in.")
        return path

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def note(self, name: str, default: Any) -> Any:
        try:
            return json.loads((self.notes / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return default

    def write_note(self, name: str, value: Any) -> None:
        with replacing(self.notes / name) as draft:
            draft.write_text(json.dumps(value), encoding="utf-8")
