"""The cameras' addresses. A model or a workspace may be passed on, so they are kept among the user's own settings."""

import re
import threading

from tck.base.files import delete
from tck.live.secrets import delete_secret, read_secret, write_secret
from tck.studio.workspace import Workspace

KNOWN = "cameras.json"  # among the notes: the ids of the cameras whose addresses were saved from here
FORMAT_3_ADDRESSES = "addresses.json"


def variable_of(camera: str) -> str:
    """What a settings file calls the address of the camera with this id."""
    return f"TCK_CAMERA_{re.sub(r'[^0-9A-Z]', '', camera.upper())[:12]}"


class Addresses:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.RLock()
        self._removed: dict[str, str] = {}  # for Undo, and only for as long as the studio runs

    def of(self, camera: str) -> str | None:
        self.follow_desk()
        return read_secret(variable_of(camera))

    def save(self, camera: str, address: str) -> None:
        with self._lock:
            write_secret(variable_of(camera), address)
            self._workspace.write_note(KNOWN, sorted({*self._workspace.note(KNOWN, []), camera}))

    def follow_desk(self) -> None:
        """Deletes the address of each camera that has gone, and saves it again if Undo brings the camera back."""
        with self._lock:
            self._take_over_from_format_3()
            present = {camera["id"] for camera in self._workspace.state().desk.cameras}
            known = set(self._workspace.note(KNOWN, []))
            for camera in known - present:
                if address := read_secret(variable_of(camera)):
                    self._removed[camera] = address
                delete_secret(variable_of(camera))
            if known - present:
                self._workspace.write_note(KNOWN, sorted(known & present))
            for camera in present & self._removed.keys():
                self.save(camera, self._removed.pop(camera))

    def _take_over_from_format_3(self) -> None:
        for camera, address in self._workspace.note(FORMAT_3_ADDRESSES, {}).items():
            self.save(camera, address)
        delete(self._workspace.notes / FORMAT_3_ADDRESSES)
