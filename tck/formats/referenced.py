"""Finding the file that a table means, when another tool or machine wrote its name."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from tck.errors import TckError
from tck.media.paths import entries_in, files_under, has_media_suffix

UPLOADS = ("/data/upload/", "/data/local-files/")
UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-")  # Label Studio puts one before each uploaded file's name


class Referenced:
    """The files in and below a table's folder. An address is never fetched: only its file's name is used."""

    def __init__(self, table: Path) -> None:
        self.table = table

    def file(self, text: str, where: str) -> Path:
        folder, windows = self.table.parent, PureWindowsPath(text)
        candidates = [folder / text, folder / text.replace("\\", "/")]
        foreign = bool(windows.anchor) or "://" in text
        if foreign:  # look for its longest tail beside the table
            windows = (
                windows if windows.drive else PureWindowsPath(unquote(text.rpartition("?d=")[2].partition("?")[0]))
            )
            parts = [part for part in windows.parts if part != windows.anchor][-32:]
            candidates += [folder.joinpath(*parts[start:]) for start in range(len(parts))]
        for candidate in map(str, candidates):
            for path in (candidate, unicodedata.normalize("NFC", candidate), unicodedata.normalize("NFD", candidate)):
                if "\0" not in path and os.path.isfile(path):
                    return Path(path)
        if not has_media_suffix(Path(text)) and len(windows.parts) > 1 and not foreign:
            found = [path for path in self._by_name[_key(windows.name)] if path.parent == candidates[1].parent]
        elif "://" in text or text.startswith(UPLOADS) or len(PureWindowsPath(text).parts) == 1:
            found = self._by_name[_key(windows.name)] or self._by_name[_key(UPLOAD_PREFIX.sub("", windows.name, 1))]
        else:
            found = []
        # Kaggle's train.csv lists train/, and test/ may use the same names.
        own = self.table.stem.partition("_")[0]
        if any(entry.is_dir() and entry.name.startswith(own) for entry in entries_in(folder)):
            found = [
                path for path in found if path.relative_to(folder).parts[0].startswith(own) or path.parent == folder
            ]
        if len(found) > 1:
            raise TckError(f"{where}: {text!r} could be {found[0]} or {found[1]}. Give its whole path.")
        if not found:
            raise TckError(f"{where}: there is no file {text!r}. Paths are relative to the table's folder.")
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in filter(has_media_suffix, files_under(self.table.parent)):
            found[_key(path.name)].append(path)
            found[_key(path.stem)].append(path)
        return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)
