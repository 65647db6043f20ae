"""Taking in what was dropped on the page, as one step that can be undone."""

import dataclasses
import logging
from datetime import datetime
from pathlib import Path

from tck.base.files import delete, move
from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.inputs import File
from tck.data.marks import Role
from tck.data.pictures import photo_key
from tck.data.sources import ADDED
from tck.errors import TckError, skipping
from tck.media.images import read_image
from tck.media.paths import is_video
from tck.media.video import Reader
from tck.project.cautions import warn_of_near_misses
from tck.studio.intake.reading import files_of, media_in
from tck.studio.intake.shelves import SHELVES, checked_name
from tck.studio.intake.twins import Twins
from tck.studio.intake.uploads import batch_folder
from tck.studio.wording import plain, warnings_heard
from tck.studio.workspace import Values, Workspace

log = logging.getLogger(__name__)

CHECKED_SECONDS = 120  # of a clip, that are decoded on arrival; training warns of any damage further on


def take_drop(workspace: Workspace, batch: str, shelf: str, name: str | None = None) -> Values:
    """With a `name`, all of it shows that thing. One bad file is named, and the rest go on."""
    folder = batch_folder(workspace, batch)
    if shelf not in SHELVES or not folder.is_dir():
        raise TckError("The files did not arrive. Drop them again.")
    faults: list[TckError] = []
    try:
        with warnings_heard() as warnings:
            given = files_of(workspace, folder, shelf, None if name is None else checked_name(name))
            twins = Twins(workspace)
            files = []
            for file in given:
                with skipping(faults.append):
                    if _is_new_to(workspace, file) and twins.admit(file):
                        files.append(file)
            warn_of_near_misses(workspace.classes(), {name for file in files for name in file.labels})
        if files:
            _keep(workspace, folder, files)
    finally:
        delete(folder)
    return {
        "added": len(files),
        "tests": sum(file.role == Role.TEST for file in files),
        "repeated": len(given) - len(files) - len(faults),
        "faults": [plain(workspace, fault) for fault in faults],
        "warnings": [plain(workspace, warning) for warning in warnings],
    }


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


def _is_new_to(workspace: Workspace, file: File) -> bool:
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
    roles = (file.role, Role.THING) if file.role == Role.UNLABELLED else (file.role,)
    twins = (row for row in held.rows_of(*roles).tolist() if held.key[row] in wanted)
    return not any(set(file.all_labels) <= {*held.names[row], *(m.label for m in held.marks[row])} for row in twins)


def _check_clip(path: Path, file: File) -> None:
    reader = Reader(path)
    for frame in reader:
        if frame.time > CHECKED_SECONDS:
            break
    if reader.decoded < 2 and file.role != Role.EMPTY:
        raise TckError(f"{path}: has only one frame. Film for longer.")
    for warning in reader.warnings():
        log.warning("%s: %s.", path, warning)
