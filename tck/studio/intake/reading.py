"""What a dropped batch holds, as `tck train` would read it."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tck.base.files import delete
from tck.data.inputs import Boxed, File, Item
from tck.data.marks import Role, labels_of, with_labels
from tck.errors import OnError, TckError, skipping
from tck.formats.boxes import read_parts, subsets_in
from tck.formats.drawn import Row
from tck.formats.labelled import read_rows, table_in
from tck.formats.layouts import opened, unzipped
from tck.formats.resolve import as_test, file_of
from tck.formats.splits import Part
from tck.media.paths import entries_in, files_under, has_media_suffix, media_under
from tck.studio.intake.shelves import LABELLED, means_other, shelved
from tck.studio.workspace import Workspace

log = logging.getLogger(__name__)


def unzip_in(batch: Path, on_error: OnError = None) -> None:
    """Each zip becomes a folder of its name."""
    for file in entries_in(batch):
        if file.is_file() and file.suffix.lower() == ".zip":
            with skipping(on_error):
                inner = unzipped(file)
                entries = entries_in(inner)
                is_one_class = len(entries) == 1 and entries[0].is_dir()
                shutil.copytree(inner, batch if is_one_class else batch / file.stem, dirs_exist_ok=True)
            file.unlink()


def files_of(workspace: Workspace, batch: Path, shelf: str, name: str | None, on_error: OnError) -> list[File]:
    if name is not None or shelf not in LABELLED:
        return [shelved(workspace, path, shelf, name) for path in media_under(batch)]
    data_set = _data_set_in(workspace, batch)
    parts = _parts_of(data_set, on_error)
    tests = parts.get("test") or parts.get("val") or []
    rest = [*parts.get("train", ()), *parts.get(None, ())]
    if "test" in parts and "val" in parts:
        log.warning("%s: has a test part, so its validation part is not used.", data_set)
    if shelf == "test":
        return _as_files(workspace, tests or rest, "test")
    return [*_as_files(workspace, rest, "things"), *_as_files(workspace, tests, "test")]


def _data_set_in(workspace: Workspace, batch: Path) -> Path:
    """One dropped folder is the whole set, unless it is a class: by its name, or by holding only pictures."""
    entries = entries_in(batch)
    folders = [entry for entry in entries if entry.is_dir()]
    if not folders and not table_in(batch) and not subsets_in(batch):
        exports = [entry for entry in entries if entry.suffix.lower() == ".json"]
        if len(exports) == 1:
            return exports[0]
        raise TckError("Loose files have no name to go by. Drop them on the thing that they show.")
    if len(entries) != 1 or not folders or folders[0].name in workspace.classes():
        return batch
    only = folders[0]
    return only if any(map(Path.is_dir, entries_in(only))) or table_in(only) or subsets_in(only) else batch


def _parts_of(data_set: Path, on_error: OnError) -> dict[Part | None, Sequence[Row | Boxed]]:
    if (boxes := read_parts(data_set, on_error)) is not None:
        return {part: [*scenes.boxed, *scenes.unboxed] for part, scenes in boxes.items()}
    places: dict[Path, Part] = {}
    wanted: Iterable[Part] = ("train", "val", "test")
    for part in wanted:
        try:
            place = opened(data_set, part)
        except TckError:  # a split may lack a part
            continue
        if place == data_set:
            _leave_out_bare_folders(data_set)
            return {None: read_rows(data_set, with_points=True, on_error=on_error)}
        places.setdefault(place, part)
    return {part: read_rows(place, part, with_points=True, on_error=on_error) for place, part in places.items()}


def _leave_out_bare_folders(data_set: Path) -> None:
    """Training refuses a class with no pictures, but here the other classes can arrive without it."""
    folders = [*filter(Path.is_dir, entries_in(data_set))] if data_set.is_dir() else []
    bare = [folder for folder in folders if not media_in(folder)]
    for folder in bare if len(bare) < len(folders) else ():
        log.warning("%s: has no photos or clips, and is left out.", folder)
        delete(folder)


def _as_files(workspace: Workspace, found: Sequence[Row | Boxed], shelf: str) -> list[File]:
    files = []
    for each in found:
        source = workspace.relative(workspace.inside(each.path).resolve())
        file = file_of(each if isinstance(each, Boxed) else Item(each.path, (each.label,), each.time, each.point))
        if shelf != "test" and any(map(means_other, file.labels)):
            log.warning("What is labelled “unknown” is taken to be none of your things.")
            file = _without_unknown(file)
        if shelf != "test" or file.labels:
            files.append(replace(as_test(file) if shelf == "test" else file, source=source))
    return files


def _without_unknown(file: File) -> File:
    if file.role != Role.SCENE:
        return replace(file, role=Role.OTHER, labels=(), marks=())
    marks = with_labels(file.marks, lambda label: None if means_other(label) else label)
    return replace(file, labels=labels_of(marks), marks=marks)


def media_in(batch: Path) -> list[Path]:
    return [file for file in files_under(batch) if has_media_suffix(file)]
