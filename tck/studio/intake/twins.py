"""Telling a file that the workspace holds already, in the same role and under the same labels."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable

from tck.data.inputs import File
from tck.studio.originals import held_files, waiting_files
from tck.studio.workspace import Workspace


class Twins:
    """Only files of equal size are ever read."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._unread = defaultdict[Hashable, list[File]](list)
        self._digests = defaultdict[Hashable, set[bytes]](set)
        self.held = [*held_files(workspace, stand_ins=False), *waiting_files(workspace)]
        for file in self.held:
            self._unread[self._likeness(file)].append(file)

    def admit(self, file: File) -> bool:
        """Whether it is new. From now on it is not."""
        likeness = self._likeness(file)
        if not self._unread[likeness] and not self._digests[likeness]:
            self._unread[likeness].append(file)
            return True
        digests = self._digests[likeness]
        digests.update(map(self._digest, self._unread.pop(likeness)))
        digest = self._digest(file)
        is_new = digest not in digests
        digests.add(digest)
        return is_new

    def _likeness(self, file: File) -> Hashable:
        return (self._root / file.source).stat().st_size, file.role, frozenset(file.all_labels), file.time

    def _digest(self, file: File) -> bytes:
        with (self._root / file.source).open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
