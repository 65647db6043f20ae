"""The studio's folder. The model's state is the only home of labels, and its history the only history.

Files are never moved, and where one lies says nothing once it has arrived.
"""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from tck.base.files import check_writable, replacing
from tck.config import Config
from tck.data.inputs import File, Inputs
from tck.data.marks import Role
from tck.errors import TckError
from tck.model import history
from tck.model.desk import Desk
from tck.model.folder import is_model
from tck.model.leftovers import NOTES, studio_of
from tck.model.model import Model
from tck.project.project import Project

Values = dict[str, Any]
"""What a route gives, as JSON."""


class Workspace(Project):
    """A folder that holds a model keeps the studio's files in `studio/`; any other keeps its model in `model/`."""

    def __init__(self, folder: Path) -> None:
        folder = folder.resolve()
        if studio_of(folder) == folder.parent:
            folder = folder.parent
        super().__init__(folder if is_model(folder) else folder / "model")
        self.folder = folder
        self.root = folder / "studio" if is_model(folder) else folder
        self.notes = self.root / NOTES
        self.lock = FileLock(self.notes / "edit.lock")

    def prepare(self) -> None:
        check_writable(self.notes / "job.json")
        self.state()

    @property
    def kind(self) -> str:
        """Of the trained model, as the page calls it."""
        model = self.trained()
        return "states" if model.config.get("zones") else "find" if model.locator_kind.finds else "name"

    def first_config(self, kind: str) -> Config:
        settings = self.root / "settings.toml"
        return Config.load(settings if settings.is_file() else None, find=kind == "find")

    def inputs(self, files: Iterable[File], multi_label: bool = False) -> Inputs:
        return Inputs([replace(file, source=str(self.root / file.source)) for file in files], multi_label=multi_label)

    def change(self, action: str, change: Callable[[Model], Model], removes: bool = False) -> Model:
        with self.lock:
            self.furnish()
            return history.edit(self.model_folder, action, change, untrained_too=True, removes=removes)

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


def usable(files: Iterable[File], kind: str) -> list[File]:
    """Only a finder has a use for the empty scene or for boxes, and only states for zones. The rest go on waiting."""
    fitting = (file for file in files if kind == "states" or not file.has_zones)
    return [file for file in fitting if kind == "find" or (file.role != Role.EMPTY and not file.has_boxes)]
