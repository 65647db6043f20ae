"""Folders in folders: day1/bolt has its class inside, and bolt/day1 outside, and only their names tell which."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tck.formats.boxes import subsets_in
from tck.formats.names import class_name
from tck.formats.splits import PARTS
from tck.media.paths import entries_in, files_under, has_media_suffix, pass_over

Level = Literal["outer", "inner"]


@dataclass(frozen=True)
class Levels:
    batch: Path
    folders: dict[Level, list[Path]]

    @classmethod
    def of(cls, batch: Path) -> "Levels | None":
        """None unless there are several folders, with most of their pictures in folders, that are no split data set."""
        top = batch
        while len(outer := _folders_in([top])) == 1:
            top = outer[0]
        inner = _folders_in(outer)
        is_split = any(folder.name.casefold() in PARTS for folder in [*outer, *inner])
        if is_split or 2 * len(_media_by_folder(inner)) <= len(_media_by_folder(outer)) or subsets_in(top):
            return None
        return cls(batch, {"outer": outer, "inner": inner})

    @property
    def names(self) -> dict[Level, list[str]]:
        return {
            level: list(dict.fromkeys(class_name(folder.name) for folder in folders))
            for level, folders in self.folders.items()
        }

    def meant(self, classes: Sequence[str]) -> Level | None:
        """The one level that names a class, if just one does."""
        naming = [level for level, names in self.names.items() if {*names} & {*classes}]
        return naming[0] if len(naming) == 1 else None

    def named_by(self, level: Level) -> dict[Path, str]:
        """Each photo and clip, with the name of its folder at that level."""
        named = {path: class_name(folder.name) for path, folder in _media_by_folder(self.folders[level]).items()}
        rest = [path for path in files_under(self.batch) if not named.get(path)]
        pass_over(self.batch, rest, "that are no picture or video in a class's folder")
        return {path: name for path, name in named.items() if name}


def _folders_in(folders: Sequence[Path]) -> list[Path]:
    return [entry for folder in folders for entry in entries_in(folder) if entry.is_dir()]


def _media_by_folder(folders: Sequence[Path]) -> dict[Path, Path]:
    return {path: folder for folder in folders for path in files_under(folder) if has_media_suffix(path)}
