"""Finding the file that a table means, when another tool or machine wrote its name."""

import os
import re
from pathlib import Path, PureWindowsPath
from unicodedata import normalize
from urllib.parse import unquote

from tck.errors import TckError
from tck.formats.splits import PARTS
from tck.formats.tree import Tree, as_path, tails_of
from tck.media.paths import entries_in, has_media_suffix

# Where Label Studio keeps its copies of the user's files.
UPLOADS = re.compile(r"^/data/(upload|local-files)/|(^|/)media/upload/")
TOTALS = re.compile(r"((grand|sub)[ -]?)?totals?\b.*|sum:?", re.IGNORECASE)


class Referenced:
    """The files in and below a table's folder. An address is never fetched: only its file's name is used."""

    def __init__(self, table: Path) -> None:
        self.table = table
        self.tree = Tree(table.parent)

    def file(self, text: str, where: str) -> Path:
        if exact := self._at_path(text):
            return exact
        found = self._own(self._namesakes(text))
        if len(found) > 1:
            raise TckError(f"{where}: {text!r} could be {found[0]} or {found[1]}. Give its whole path.")
        if found:
            return found[0]
        if TOTALS.fullmatch(text) and not has_media_suffix(Path(text)):
            raise TckError(f"{where}: is a row of totals ({text!r}), not a picture's. Delete that row.")
        raise TckError(f"{where}: there is no file {text!r}. Paths are relative to the table's folder.")

    def _at_path(self, text: str) -> Path | None:
        """As written; or, for a path from another machine, at its longest tail that is beside the table."""
        paths = [text, text.replace("\\", "/")]
        if _is_foreign(text):
            paths += [spell(str(tail)) for tail in tails_of(as_path(text)) for spell in (str, unquote)]
        for path in (str(self.tree.root / path) for path in paths):
            for spelling in (path, normalize("NFC", path), normalize("NFD", path)):
                if os.path.isfile(spelling):
                    return Path(spelling)
        return None

    def _namesakes(self, text: str) -> list[Path]:
        """A path that has folders in it says where the file is, so a namesake elsewhere does not serve."""
        path = as_path(text)
        if "://" in text or UPLOADS.search(text.replace("\\", "/")) or len(path.parts) == 1:
            return self.tree.named(path.name) or self.tree.named(unquote(path.name))
        if not has_media_suffix(Path(text)) and not _is_foreign(text):
            return [file for file in self.tree.named(path.name) if file.parent == self.tree.root / path.parent]
        return []

    def _own(self, found: list[Path]) -> list[Path]:
        """Kaggle's train.csv lists train/, and test/ may use the same names."""
        root = self.tree.root
        prefix = self.table.stem.partition("_")[0]
        own = [path for path in found if path.parent == root or path.relative_to(root).parts[0].startswith(prefix)]
        if own or prefix.casefold() not in PARTS:
            return own or found
        return [] if any(entry.is_dir() and entry.name.startswith(prefix) for entry in entries_in(root)) else found


def _is_foreign(text: str) -> bool:
    return bool(PureWindowsPath(text).anchor) or "://" in text
