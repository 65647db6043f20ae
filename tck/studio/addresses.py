"""The cameras' addresses. A model or a workspace may be passed on, so they are kept among the user's own settings."""

import os
import threading

from tck.live.secrets import Secret, delete_secret, saved_secrets, take_secrets_out_of, variable_of, write_secret
from tck.studio.workspace import Workspace


class Addresses:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._owner = str(workspace.notes)
        self._lock = threading.Lock()
        self._removed: dict[str, Secret] = {}  # for Undo, and only for as long as the studio runs

    def of(self, camera: str) -> str | None:
        self.follow_desk()
        return secret.value if (secret := saved_secrets().get(variable_of(camera))) else None

    def save(self, camera: str, address: str) -> None:
        with self._lock:
            write_secret(variable_of(camera), Secret(address, self._owner))

    def follow_desk(self) -> None:
        """Deletes the address of each camera that has gone, and saves it again if Undo brings the camera back."""
        with self._lock:
            take_secrets_out_of(self._workspace.notes)
            present = {variable_of(camera["id"]) for camera in self._workspace.state().desk.cameras}
            for name, secret in saved_secrets().items():
                if name not in present and secret.owner == self._owner:
                    self._removed[name] = secret
                    delete_secret(name)
                elif name in present and not os.path.isdir(secret.owner):  # the workspace has moved here
                    write_secret(name, Secret(secret.value, self._owner))
            for name in present & self._removed.keys():
                write_secret(name, self._removed.pop(name))
