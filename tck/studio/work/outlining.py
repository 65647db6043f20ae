"""Outlining each thing as training would, for the user to look at and correct."""

import uuid
from collections.abc import Sequence

from tck.base.files import delete
from tck.base.progress import Progress
from tck.config import Config, filled
from tck.data.gather import gather
from tck.data.inputs import File
from tck.data.marks import Role
from tck.data.pictures import content_key
from tck.data.runs import evenly, runs
from tck.errors import TckError
from tck.locate.finder import KEEPING
from tck.model import leftovers
from tck.studio.originals import held_files, waiting_files
from tck.studio.pictures import jpeg
from tck.studio.workspace import Workspace

FOLDER = leftovers.OUTLINES
NOTE = f"{FOLDER}.json"
FRAMES_A_CLIP = 6  # that are shown, beside any that the user has marked
SIDE = 640  # pixels


def files_to_outline(workspace: Workspace) -> list[File]:
    waiting = [file for file in waiting_files(workspace) if file.role in (Role.THING, Role.EMPTY)]
    return [*(file for file in held_files(workspace, Role.THING, Role.EMPTY) if file.role != Role.UNLABELLED), *waiting]


def basis(files: Sequence[File]) -> int:
    """Differs whenever the outlines may. A class's name makes no difference."""
    return content_key(ascii(sorted(ascii((file.source, file.time, file.marks)) for file in files)).encode())


def _config(workspace: Workspace) -> Config:
    """That which training to find would have."""
    model = workspace.model()
    if model and workspace.kind == "find":
        return filled(model.settings)
    return workspace.first_config("find")


def outline(workspace: Workspace, progress: Progress) -> None:
    from tck.locate.cut import SKIPPED, Outcome, cut_rows, views_of
    from tck.locate.material import teacher_for

    files = files_to_outline(workspace)
    inputs = workspace.inputs(files)
    if not inputs.classes:
        raise TckError("There is nothing to outline yet. Film a thing first.")
    by_name = {item.name: item for item in inputs.files}
    collection = gather(inputs, KEEPING, progress)
    rows = collection.rows_of(Role.THING)
    cuts = cut_rows(collection, rows, teacher_for(_config(workspace)), progress)
    views = views_of(collection, rows)
    folder = workspace.notes / FOLDER / uuid.uuid4().hex
    folder.mkdir(parents=True)
    listed = []
    for track in runs(collection.track[rows]):
        spaced = evenly([at for at in track.tolist() if cuts[at].fault != SKIPPED] or track.tolist(), FRAMES_A_CLIP)
        for at in sorted({*spaced, *(at for at in track if views[at].is_marked)}):
            item = by_name[collection.source[rows[at]]]
            (folder / f"{at}.jpg").write_bytes(jpeg(Outcome(item.name, views[at], cuts[at]).drawn(SIDE)))
            listed.append(
                {
                    "source": workspace.relative(item.path),
                    "time": float(collection.time[rows[at]]) if item.is_clip else item.time,
                    "picture": f"{folder.name}/{at}.jpg",
                    "fault": cuts[at].fault,
                    "doubt": cuts[at].doubt,
                    "can_be_pointed_at": cuts[at].remedy is not None,
                }
            )
    workspace.write_note(NOTE, {"basis": basis(files), "frames": listed})
    for earlier in set(folder.parent.iterdir()) - {folder}:
        delete(earlier)
