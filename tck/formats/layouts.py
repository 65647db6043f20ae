"""Data sets as they are downloaded: zipped, or split into parts for training and testing."""

import logging
import zipfile
from pathlib import Path

from tck.base.files import replacing
from tck.data.cache import Cache, fingerprint, identity
from tck.errors import TckError, first_line
from tck.formats.splits import PARTS, STAND_INS, Part
from tck.media.paths import entries_in, existing, has_media_suffix, is_stray

log = logging.getLogger(__name__)

MAX_UNZIPPED_BYTES = 4_000_000_000
MAX_MEMBERS = 200_000
MAX_RATIO = 200  # of unpacked bytes to packed ones; pictures and video hardly shrink at all


def opened(path: Path, part: Part) -> Path:
    """The folder or table to read: inside a zip, and the wanted `part` of a split."""
    if existing(path).is_file() and path.suffix.lower() == ".zip":
        return _part_of(unzipped(path), part, path)
    return _part_of(path, part, path) if path.is_dir() else path


def _part_of(folder: Path, part: Part, name: Path) -> Path:
    folders = [entry for entry in entries_in(folder) if entry.is_dir()]
    parts = {PARTS.get(entry.name.casefold()): entry for entry in folders}
    known = [entry for entry in folders if entry.name.casefold() in PARTS]
    # Folders of nothing but pictures are classes, even if they are called train and test.
    laid_out = any(not has_media_suffix(entry) for each in known for entry in entries_in(each))
    if not laid_out or (None in parts and (len(known) < 2 or len(folders) > len(known) + 2)):
        return folder
    for wanted in STAND_INS[part]:
        if wanted in parts:
            others = ", ".join(f"{entry.name}/" for entry in folders if entry != parts[wanted])
            log.info(
                "%s: is split into parts; using %s/%s.", name, parts[wanted].name, others and f", and not {others}"
            )
            twice = parts[wanted] / parts[wanted].name  # as unzipping each part leaves it
            return twice if entries_in(parts[wanted]) == [twice] else parts[wanted]
    raise TckError(f"{name}: is split into parts, but has no {part}/. Name the part to use.")


def unzipped(file: Path) -> Path:
    """In the cache, below any folder that only wraps the rest."""
    folder = Cache().folder / f"{fingerprint(identity(file))}.unzipped"
    if not folder.is_dir():
        with replacing(folder) as draft:
            draft.mkdir()
            _extract(file, draft)
    folder.touch()
    while len(entries := entries_in(folder)) == 1 and _is_wrapper(entries[0]):
        folder = entries[0]
    return folder


def _is_wrapper(path: Path) -> bool:
    """A lone folder of nothing but pictures is a class."""
    return path.is_dir() and any(map(Path.is_dir, entries_in(path)))


def _extract(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if len(members) > MAX_MEMBERS or size > min(MAX_UNZIPPED_BYTES, 10**7 + MAX_RATIO * file.stat().st_size):
                limits = f"{MAX_MEMBERS:,} files, {MAX_UNZIPPED_BYTES // 10**9} GB or {MAX_RATIO} times its size"
                raise TckError(f"{file}: unpacks to more than {limits}. Unzip it yourself, if you trust it.")
            for member in members:
                member.filename = _name_of(member)
                if member.filename.startswith("/") or ".." in member.filename.split("/"):
                    raise TckError(f"{file}: holds {member.filename!r}, which leads outside it. Zip the folders again.")
                if not any(is_stray(name) for name in member.filename.split("/") if name != "."):
                    archive.extract(member, folder)  # a link comes out as a plain file
    except TckError:
        raise
    except Exception as error:  # each compression library raises its own kinds
        raise TckError(f"{file}: cannot be unzipped ({first_line(error)}). Unzip it yourself.") from error


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so, and Windows may write backslashes."""
    name = member.filename.replace("\\", "/")
    try:
        return name if member.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name
