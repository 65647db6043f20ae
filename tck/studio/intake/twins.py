"""Telling a file that the workspace holds already, under the same labels or under others."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence

from tck.data.inputs import File
from tck.data.marks import Role
from tck.errors import TckError
from tck.studio.originals import held_files, waiting_files
from tck.studio.workspace import Workspace


def purpose_of(role: Role) -> Role:
    """A picture cannot be both one of the user's things and none of them."""
    return Role.THING if role == Role.OTHER else role


def already(path: object, labels: Sequence[str]) -> TckError:
    where = f"“{labels[0]}”" if labels else "Not one of mine"
    return TckError(f"{path}: is under {where} already, and stays there. To move it, click its picture there.")


class Twins:
    """Only files of equal size are ever read."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._unread = defaultdict[Hashable, list[File]](list)
        self._read = defaultdict[Hashable, dict[bytes, list[File]]](dict)
        self.held = [*held_files(workspace, stand_ins=False), *waiting_files(workspace)]
        for file in self.held:
            self._unread[self._likeness(file)].append(file)

    def admit(self, file: File, one_label: bool = False) -> bool:
        """Whether it is new. From now on it is not. With `one_label`, one that is here under another is refused."""
        likeness = self._likeness(file)
        read = self._read[likeness]
        if not self._unread[likeness] and not read:
            self._unread[likeness].append(file)
            return True
        for other in self._unread.pop(likeness):
            read.setdefault(self._digest(other), []).append(other)
        twins = read.setdefault(self._digest(file), [])
        if any(set(twin.all_labels) == set(file.all_labels) for twin in twins):
            return False
        if twins and one_label and not file.has_boxes:
            raise already(self._root / file.source, twins[0].all_labels)
        twins.append(file)
        return True

    def _likeness(self, file: File) -> Hashable:
        return (self._root / file.source).stat().st_size, purpose_of(file.role), file.time

    def _digest(self, file: File) -> bytes:
        with (self._root / file.source).open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
