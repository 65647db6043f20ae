"""Folders in folders: day1/bolt has its class inside, and bolt/day1 outside, and only their names tell which."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tck.base.files import delete, move
from tck.formats.boxes import subsets_in
from tck.formats.names import class_name
from tck.formats.splits import PARTS
from tck.media.paths import entries_in, has_media_suffix


@dataclass(frozen=True)
class Levels:
    top: Path
    folders: Sequence[Path]  # the inner ones

    @classmethod
    def of(cls, batch: Path) -> "Levels | None":
        """None unless there are several folders, which hold pictures only in folders, and are no split data set."""
        top = batch
        while len(outer := [*filter(Path.is_dir, entries_in(top))]) == 1:
            top = outer[0]
        entries = [entry for folder in outer for entry in entries_in(folder)]
        folders = [*filter(Path.is_dir, entries)]
        is_split = any(folder.name.casefold() in PARTS for folder in [*outer, *folders])
        if not folders or is_split or any(map(has_media_suffix, entries)) or subsets_in(top):
            return None
        return cls(top, folders)

    @property
    def outer(self) -> list[str]:
        return list(dict.fromkeys(class_name(folder.parent.name) for folder in self.folders))

    @property
    def inner(self) -> list[str]:
        return list(dict.fromkeys(class_name(folder.name) for folder in self.folders))

    def meant(self, classes: Sequence[str]) -> str | None:
        """The one level that names a class, if just one does."""
        naming = [level for level, names in (("outer", self.outer), ("inner", self.inner)) if {*names} & {*classes}]
        return naming[0] if len(naming) == 1 else None

    def turn_inside_out(self) -> None:
        turned = self.top / ".turned"
        for folder in self.folders:
            (turned / folder.name).mkdir(parents=True, exist_ok=True)
            move(folder, turned / folder.name / folder.parent.name)
        for folder in {folder.parent for folder in self.folders}:
            delete(folder)
        for folder in list(turned.iterdir()):
            move(folder, self.top / folder.name)
        delete(turned)
