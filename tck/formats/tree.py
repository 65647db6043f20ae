"""The folder of a data set: its files, listed once, and finding among them the picture that another tool named."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from tck.errors import TckError
from tck.formats.splits import Part, is_layout_name, part_of_folder
from tck.media.paths import entries_in, files_under, has_media_suffix, is_image

# Label Studio puts one of these before the name of each uploaded or exported file.
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
PICTURE_FOLDERS = ("images", "jpegimages")  # which the folder of labels mirrors
MOST_STEPS = 32  # of a path from another machine that are tried here


def name_key(name: str) -> str:
    """macOS decomposes accents in file names, and other systems do not."""
    return unicodedata.normalize("NFC", name)


def as_path(text: str) -> PurePosixPath:
    """A path or address as any machine writes it. An address is never fetched: only its names are used."""
    if "://" in text or "?d=" in text:
        text = unquote(text.rpartition("?d=")[2].partition("?")[0])
    return PurePosixPath(text.replace("\\", "/"))


def joined(folder: Path, path: PurePosixPath | str) -> Path:
    return Path(os.path.normpath(folder / path))


def tails_of(path: PurePosixPath) -> list[PurePosixPath]:
    """The longest first: `a/b/c`, `b/c`, `c`."""
    steps = [step for step in path.parts if step not in (path.anchor, "..")][-MOST_STEPS:]
    return [PurePosixPath(*steps[start:]) for start in range(len(steps))]


def home_of(folder: Path) -> Path:
    """Label files are kept among their pictures, or in a folder of their own beside the pictures' folder."""
    if any(map(has_media_suffix, folder.glob("*"))):
        return folder
    for steps_up, name in enumerate(reversed(Path(os.path.abspath(folder)).parts[-2:]), 1):
        if name.casefold() in ("annotations", "annotation", "labels"):
            return joined(folder, "../" * steps_up)
    return folder


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._meant_by: dict[Path, PurePosixPath] = {}  # the name by which each picture has been found

    @cached_property
    def files(self) -> list[Path]:
        return files_under(self.root)

    @cached_property
    def pictures(self) -> list[Path]:
        return [file for file in self.files if is_image(file)]

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def near_top(self, *suffixes: str) -> list[Path]:
        """Such files in the root, or below it in folders such as `train/` and `annotations/`."""
        files = self.with_suffix(*suffixes)
        return [file for file in files if all(map(is_layout_name, file.parent.relative_to(self.root).parts))]

    @cached_property
    def may_be_classes(self) -> bool:
        """Whether it looks like a folder a class, in which a file of boxes may only be lying about."""
        folders = [entry.name for entry in entries_in(self.root) if entry.is_dir()]
        return len(folders) > 1 and not any(map(is_layout_name, folders))

    def part_of(self, file: Path) -> Part | None:
        """By the folders between the root and the file."""
        return part_of_folder(Path(os.path.relpath(file.parent, self.root)))

    def named(self, name: str) -> list[Path]:
        """The pictures and videos of this name, which may lack its extension."""
        return self._by_name.get(name_key(name)) or self._by_name.get(name_key(UPLOAD_PREFIX.sub("", name)), [])

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in filter(has_media_suffix, self.files):
            found[name_key(path.name)].append(path)
            found[name_key(path.stem)].append(path)
        return found

    def picture(self, text: str, where: str, folders: Sequence[Path], part: Part | None) -> Path:
        """At its path from one of `folders`; or else the namesake whose path ends most like it."""
        path = as_path(text)
        found = next(filter(os.path.isfile, (joined(folder, path) for folder in folders)), None)
        if not found:
            namesakes = self.named(path.name)
            # If the very folder that it names is here, a picture in another folder is another picture.
            if any(joined(folder, path.parent).is_dir() for folder in folders) and not is_layout_name(path.parent.name):
                namesakes = [each for each in namesakes if path.parent.name in ("", each.parent.name)]
            found = self.likeliest(namesakes, path.parent.parts, part, where)
        if not found:
            raise TckError(f"{where}: there is no picture {text!r} in or below {self.root}. Put the pictures there.")
        if (other := self._meant_by.setdefault(found, path)) != path:
            raise TckError(f"{where}: {text!r} and {str(other)!r} would both be {found}. Put the missing one there.")
        return found

    def likeliest(self, namesakes: Iterable[Path], steps: Sequence[str], part: Part | None, where: str) -> Path | None:
        """The one in folders most like `steps`. Parts of a split often reuse names, so another part's never serves."""

        def likeness(picture: Path) -> tuple[int, bool, bool]:
            pairs = zip(reversed(picture.parent.parts), reversed(steps), strict=False)
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            # VOC keeps a mask of the same name in SegmentationClass/, and YOLO a marked copy in runs/.
            return shared, self.part_of(picture) == part, is_layout_name(picture.parent.name)

        possible = [picture for picture in namesakes if part is None or self.part_of(picture) in (part, None)]
        ranked = sorted(possible, key=likeness, reverse=True)
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise TckError(f"{where}: its picture could be {ranked[0]} or {ranked[1]}. Remove or rename one.")
        return ranked[0] if ranked else None
