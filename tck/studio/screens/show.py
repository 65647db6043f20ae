"""The outlines that were last made, of those pictures that a class has now."""

import re

from starlette.responses import Response

from tck.data.marks import Role
from tck.errors import Remedy, TckError
from tck.studio.originals import tracks_by_source
from tck.studio.pictures import served
from tck.studio.wording import plain
from tck.studio.work import outlining
from tck.studio.workspace import Values, Workspace

MOST_FRAMES = 200
SAME_FRAME = 0.01  # seconds


def outlines(workspace: Workspace, name: str) -> Values:
    """Those that need a look come first, and then the newest."""
    files = outlining.files_to_outline(workspace)
    note = workspace.note(outlining.NOTE, {"basis": None, "frames": []})
    own = [file for file in files if name in file.labels]
    tracks = tracks_by_source(workspace, Role.THING) if note["frames"] else {}
    frames = []
    for frame in note["frames"]:
        if said := [file for file in own if file.source == frame["source"]]:
            here = [file for file in said if abs((file.time or 0) - (frame["time"] or 0)) < SAME_FRAME]
            marks = [mark.point or mark.box for file in here for mark in file.marks]
            remedy = Remedy.POINT_AT_THING if frame.get("can_be_pointed_at") else None
            remark = frame["fault"] or frame["doubt"]
            remark = remark and plain(workspace, TckError(f"{remark[0].upper()}{remark[1:]}.", remedy))
            frames.append({**frame, "remark": remark, "mark": marks[-1] if marks else None})
    order = {file.source: at for at, file in enumerate(own)}
    frames.sort(key=lambda frame: (not frame["fault"] and not frame["doubt"], -order[frame["source"]]))
    shown = [{**frame, "track": tracks.get(frame["source"])} for frame in frames[:MOST_FRAMES]]
    remarked = {frame["source"] for frame in note["frames"] if frame["fault"] or frame["doubt"]}
    return {
        "frames": shown,
        "stale": bool(own) and note["basis"] != outlining.basis(files),
        "to_look_at": sorted({label for file in files if file.source in remarked for label in file.labels} - {name}),
    }


def outline_picture(workspace: Workspace, picture: str) -> Response:
    if not re.fullmatch(r"[0-9a-f]+/\d+\.jpg", picture):
        raise TckError("There is no such outline.")
    return served(workspace.inside(workspace.notes / outlining.FOLDER / picture).read_bytes())
