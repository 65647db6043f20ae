"""The studio's folder: the user's files as ordinary files, the model, and notes on which files it has taken in.

Until training or `add` takes a file in, its folder gives its label. From then on the model's Collection does, so an
edit made by a command is never undone by training on the file again.
"""

import json
import re
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from filelock import FileLock

from tck.base.files import check_writable, replacing
from tck.errors import TckError
from tck.formats.cells import csv_line
from tck.formats.names import class_name
from tck.media.paths import entries_in, files_under, has_media_suffix
from tck.model.folder import MANIFEST, is_model
from tck.model.model import Model, load_model
from tck.model.recogniser import Recogniser

THINGS, TEST, FOOTAGE, EMPTY = SHELVES = ("things", "test", "footage", "empty")
MARKER = ".class"  # keeps a class that has no files yet
LONGEST_NAME = 200  # bytes, as a folder's name
# What a file system refuses, hides or reads as a path, and the sign that stands for those.
UNSAFE = re.compile(r'(?i)[\x00-\x1f\x7f/\\:*?"<>|%]|^[.~$@_]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).')


def safe(name: str) -> str:
    """The name as one part of a path. `unquote` gives it back."""
    encoded = UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)
    if not name or len(encoded.encode(errors="replace")) > LONGEST_NAME or re.search("[\ud800-\udfff]", name):
        raise TckError("That name is empty, too long or not text. Give another.")
    return encoded


class Workspace:
    """A folder that holds a model keeps the studio's files in `studio/`; any other keeps its model in `model/`."""

    def __init__(self, folder: Path) -> None:
        folder = folder.resolve()
        self.name = folder.name
        self.root, self.model_folder = (folder / "studio", folder) if is_model(folder) else (folder, folder / "model")
        self.notes = self.root / ".studio"
        self._opening = threading.Lock()
        self._opened = dict[str, Any]()
        self.lock = FileLock(self.notes / "edit.lock")

    def prepare(self) -> None:
        check_writable(self.notes / "journal.json")
        self.model()

    def inside(self, path: Path) -> Path:
        """A link that leads out of the workspace is not followed."""
        if "\0" in str(path) or not path.resolve().is_relative_to(self.root):
            raise TckError(f"{path.name}: lies outside the workspace. Copy it in.")
        return path

    def file(self, relative: str) -> Path:
        """One of the user's pictures or clips, by its path from the root."""
        path = self.inside(self.root / relative)
        if not (has_media_suffix(path) and path.is_file() and path.relative_to(self.root).parts[0] in SHELVES):
            raise TckError("That file is no longer here. Reload the page.")
        return path

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def folder_of(self, shelf: str, name: str | None = None) -> Path:
        if shelf not in SHELVES or (shelf in (THINGS, TEST)) != (name is not None):
            raise TckError("Say which thing this shows.")
        folder = self.root / shelf
        if name is not None:
            folder = self.classes(shelf).get(class_name(name)) or folder / safe(class_name(name))
        return self.inside(folder)

    def classes(self, shelf: str = THINGS) -> dict[str, Path]:
        folders = filter(Path.is_dir, entries_in(self.root / shelf)) if (self.root / shelf).is_dir() else ()
        return {class_name(unquote(folder.name)): folder for folder in folders if self._is_inside(folder)}

    def _is_inside(self, path: Path) -> bool:
        return not path.is_symlink() or path.resolve().is_relative_to(self.root)

    def files(self, folder: Path) -> list[Path]:
        found = files_under(folder, follow_links=False) if self._is_inside(folder) else []
        return [file for file in found if has_media_suffix(file) and self._is_inside(file)]

    def labelled(self, shelf: str = THINGS) -> dict[str, list[Path]]:
        return {name: self.files(folder) for name, folder in self.classes(shelf).items()}

    def table(self, name: str, labelled: dict[str, list[Path]]) -> Path | None:
        """These files as a label table for the API, which then needs no folder names."""
        rows = [csv_line([str(file), label]) for label, files in labelled.items() for file in files]
        with replacing(self.notes / name) as draft:
            draft.write_text("\n".join(["path,label", *rows]), encoding="utf-8", newline="")
        return self.notes / name if rows else None

    def note(self, name: str, default: Any) -> Any:
        try:
            return json.loads((self.notes / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return default

    def write_note(self, name: str, value: Any) -> None:
        with replacing(self.notes / name) as draft:
            draft.write_text(json.dumps(value), encoding="utf-8")

    @property
    def lineage(self) -> list[str]:
        """The model's, after the state of there being none."""
        return ["none", *(model.lineage if (model := self.model()) else ())]

    @property
    def revision(self) -> str:
        return self.lineage[-1]

    def taken(self) -> set[str]:
        """The `token` of each file that the model has been given, by a change that has not been undone."""
        standing = set(self.lineage)
        return {entry for state, tokens in self.note("taken.json", []) if state in standing for entry in tokens}

    def mark_taken(self, tokens: Iterable[str]) -> None:
        with self.lock:
            self.write_note("taken.json", [*self.note("taken.json", []), [self.revision, list(tokens)]])

    def waiting(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        """What the model has not been given: each class's files; and the footage and empty scenes."""
        taken = self.taken()
        shelves = self.labelled(), {shelf: self.files(self.root / shelf) for shelf in (FOOTAGE, EMPTY)}
        things, others = (
            {name: [f for f in files if token(f) not in taken] for name, files in each.items()} for each in shelves
        )
        return things, others

    def model(self) -> Model | None:
        """As it is now, whoever changed it last. It is opened again only then."""
        with self._opening:
            if not is_model(self.model_folder):
                return None
            if (manifest := (self.model_folder / MANIFEST).read_bytes()) != self._opened.get("manifest"):
                self._opened = {"manifest": manifest, "model": load_model(self.model_folder)}
            return self._opened["model"]

    def trained(self) -> Model:
        if (model := self.model()) is None:
            raise TckError("There is no model yet. Train one first.")
        return model

    def recogniser(self) -> Recogniser:
        (model := self.trained()).require_classes()
        with self._opening:
            if self._opened.get("answers_for") is not model:
                self._opened |= {"answers_for": model, "recogniser": Recogniser.of(model)}
            return self._opened["recogniser"]


def token(file: Path) -> str:
    """Stays the same when the file moves to another class. A file that is given again is a new one."""
    status = file.stat()
    return f"{file.name} {status.st_size} {status.st_mtime_ns}"
