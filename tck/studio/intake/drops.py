"""Taking in what was dropped on the page, as one step that can be undone."""

import dataclasses
import logging
from datetime import datetime
from functools import partial
from pathlib import Path

from tck.base.files import delete, move
from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.inputs import File
from tck.data.marks import Role, labels_of
from tck.data.pictures import photo_key
from tck.data.sources import ADDED
from tck.errors import TckError, skipping
from tck.media.images import read_image
from tck.media.paths import is_video
from tck.media.video import Reader
from tck.project.cautions import warn_of_near_misses
from tck.studio.actions.classes import check_class
from tck.studio.intake.levels import Level, Levels
from tck.studio.intake.reading import files_of, media_in, unzip_in
from tck.studio.intake.shelves import LABELLED, SHELVES, checked_name, shelved
from tck.studio.intake.twins import Twins, already, purpose_of
from tck.studio.intake.uploads import batch_folder
from tck.studio.wording import plain, warnings_heard
from tck.studio.workspace import Values, Workspace

log = logging.getLogger(__name__)

CHECKED_SECONDS = 120  # of a clip, that are decoded on arrival; training warns of any damage further on


def take_drop(
    workspace: Workspace,
    batch: str,
    shelf: str,
    name: str | None = None,
    is_class: bool = False,
    names_from: Level | None = None,
) -> Values:
    """With a `name`, all of it shows that thing, which if it `is_class` must still be one.

    One bad file is named, and the rest go on. Where folders lie in folders, it may ask which to take `names_from`.
    """
    folder = batch_folder(workspace, batch)
    if shelf not in SHELVES or not folder.is_dir():
        raise TckError("The files did not arrive. Drop them again.")
    say = partial(plain, workspace)
    faults: list[TckError] = []
    unzip_in(folder, faults.append)
    levels = Levels.of(folder) if name is None and shelf in LABELLED else None
    level = names_from or (levels.meant(workspace.classes()) if levels else None)
    if levels and not level:
        return {"levels": levels.names, "faults": [*map(say, faults)]}
    try:
        if name is not None and is_class:
            check_class(workspace, name)
        with warnings_heard() as warnings:
            named = None if name is None else checked_name(name)
            given = []
            if levels and level:
                given = [shelved(workspace, path, shelf, each) for path, each in levels.named_by(level).items()]
            elif media_in(folder) or not faults:
                given = files_of(workspace, folder, shelf, named, faults.append)
            unread = len(faults)
            files = _new_files(workspace, given, faults)
            warn_of_near_misses(workspace.classes(), {name for file in files for name in file.labels})
        if files:
            _keep(workspace, folder, files)
    finally:
        delete(folder)
    return {
        "added": len(files),
        "tests": sum(file.role == Role.TEST for file in files),
        "repeated": len(given) - len(files) - len(faults[unread:]),
        "faults": [*map(say, faults)],
        "warnings": list(dict.fromkeys(map(say, warnings))),
    }


def _new_files(workspace: Workspace, given: list[File], faults: list[TckError]) -> list[File]:
    model = workspace.model()
    one_label = not (model.config["multi_label"] if model else workspace.first_config("name").multi_label)
    twins = Twins(workspace)
    files = []
    for file in given:
        with skipping(faults.append):
            if _is_new_to(workspace, file, one_label) and twins.admit(file, one_label):
                files.append(file)
    return files


def new_folder(workspace: Workspace) -> Path:
    """For files that came through the page, named for when."""
    (workspace.root / ADDED).mkdir(parents=True, exist_ok=True)
    return workspace.inside(workspace.root / ADDED / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}")


def _keep(workspace: Workspace, folder: Path, files: list[File]) -> None:
    used = {workspace.root / file.source for file in files}
    for path in set(media_in(folder)) - used:
        delete(path)
    move(folder, kept := new_folder(workspace))
    before = workspace.relative(folder)
    moved = [dataclasses.replace(file, source=file.source.replace(before, workspace.relative(kept))) for file in files]
    names = {name for file in files for name in file.all_labels}
    what = Path(files[0].source).name if len(files) == 1 else f"{len(files)} files"
    action = f"add {what} to {names.pop()}" if len(names) == 1 else f"add {what}"
    workspace.change_desk(action, lambda desk: desk.with_files(moved))


def _is_new_to(workspace: Workspace, file: File, one_label: bool) -> bool:
    """Decodes the file, which refuses a bad one. A model knows its own pictures even if it lacks their files."""
    model = workspace.model()
    path = workspace.root / file.source
    if is_video(path):
        _check_clip(path, file)
        is_namesake = model and path.name in {Path(source).name for source in set(model.collection.source)}
        if not (model and is_namesake and file.is_clip):
            return True
        clip = File(file.source, Role.THING if file.labels else Role.UNLABELLED, file.labels, is_clip=True)
        keys = gather(workspace.inputs([clip]), model.keeping, silent).key.tolist()
    else:
        keys = [photo_key(read_image(path))]
    if model is None:
        return True
    held = model.collection
    wanted = set(keys)
    is_footage = file.role == Role.UNLABELLED
    rivals = [role for role in Role if purpose_of(role) == purpose_of(file.role) or (is_footage and role == Role.THING)]
    twins = [row for row in held.rows_of(*rivals).tolist() if held.key[row] in wanted]
    said = [held.names[row] or labels_of(held.marks[row]) for row in twins]
    if any(is_footage or (set(file.all_labels) <= set(labels) if file.all_labels else not labels) for labels in said):
        return False
    if said and one_label and not file.has_boxes:
        raise already(path, said[0])
    return True


def _check_clip(path: Path, file: File) -> None:
    reader = Reader(path)
    for frame in reader:
        if frame.time > CHECKED_SECONDS:
            break
    if reader.decoded < 2 and file.role != Role.EMPTY:
        raise TckError(f"{path}: has only one frame. Film for longer.")
    for warning in reader.warnings():
        log.warning("%s: %s.", path, warning)
