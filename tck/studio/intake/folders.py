"""Files that the user copied into the workspace's folders. A folder gives its label once, when a file arrives."""

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tck.formats.names import class_name
from tck.media.paths import entries_in, files_under, has_media_suffix
from tck.model.desk import Desk
from tck.studio.intake import legacy
from tck.studio.intake.shelves import LABELLED, SHELVES, means_other, shelved
from tck.studio.intake.twins import Twins
from tck.studio.workspace import Workspace


def signature(workspace: Workspace) -> list[int]:
    """Differs once a file has come or gone. It is cheap enough to take every second."""
    folders = (folder for shelf in SHELVES for folder, _, _ in os.walk(workspace.root / shelf))
    return [os.stat(folder).st_mtime_ns for folder in folders]


def take_in(workspace: Workspace) -> None:
    """Puts on the desk what the present state has not seen. Nothing is written if there is nothing."""
    with workspace.lock:
        state = workspace.state()
        seen = state.desk.seen
        present = list(_present(workspace))
        sizes = {workspace.relative(path): path.stat().st_size if path.is_file() else 0 for path, _, _ in present}
        if all(seen.get(source) == size for source, size in sizes.items()):
            return
        twins = Twins(workspace)
        waiting = set(state.desk.waiting.source)
        # A command, or an earlier studio, may have trained on files that were lying here.
        learned = {file.source for file in twins.held} | legacy.taken(workspace, sizes)
        files = []
        named = []
        for path, shelf, name in present:
            source = workspace.relative(path)
            if seen.get(source) == sizes[source] or source in waiting or (source in learned and source not in seen):
                continue
            if path.is_dir():
                named.append(None if name and means_other(name) else name)
            elif twins.admit(file := shelved(workspace, path, shelf, name)):
                files.append(file)

        def arrived(desk: Desk) -> Desk:
            names = tuple(dict.fromkeys(filter(None, [*desk.named, *named])))
            return dataclasses.replace(desk, named=names, seen=sizes).with_files(files)

        workspace.amend_desk(arrived)


def _present(workspace: Workspace) -> Iterator[tuple[Path, str, str | None]]:
    """Each file with its shelf and label; and each class's folder that has none, which still names the class."""
    for shelf in SHELVES:
        top = workspace.root / shelf
        if shelf not in LABELLED:
            yield from ((path, shelf, None) for path in _media_in(workspace, top))
            continue
        for folder in entries_in(top) if top.is_dir() else ():
            name = class_name(unquote(folder.name))
            if name and folder.is_dir() and workspace.holds(folder):
                paths = _media_in(workspace, folder) or ([folder] if shelf == "things" else [])
                yield from ((path, shelf, name) for path in paths)


def _media_in(workspace: Workspace, folder: Path) -> list[Path]:
    found = files_under(folder, follow_links=False) if workspace.holds(folder) else []
    media = filter(has_media_suffix, found)
    return [file for file in media if not file.is_symlink() or (workspace.holds(file) and file.is_file())]
