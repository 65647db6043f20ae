"""The addresses of the cameras and the broker. A workspace may be passed on, so they are among the user's settings."""

import os
import threading
import uuid
from collections.abc import Mapping
from typing import Any

from tck.live.secrets import Secret, delete_secret, saved_secrets, take_secrets_out_of, variable_of, write_secret
from tck.model.desk import Desk
from tck.studio.workspace import Workspace

Addressed = Mapping[str, Any]
"""A camera or the broker. Its `id` names its variable, and its `edition` is new whenever its address is."""


def variables_of(desk: Desk) -> dict[str, Addressed]:
    broker = {variable_of(desk.broker["id"], "BROKER"): desk.broker} if desk.broker else {}
    return {**{variable_of(camera["id"]): camera for camera in desk.cameras}, **broker}


def address_of(variable: str) -> str | None:
    return secret.value if (secret := saved_secrets().get(variable)) else None


def new_id() -> str:
    return uuid.uuid4().hex


class Addresses:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._owner = str(workspace.notes)
        self._lock = threading.Lock()
        self._editions: dict[str, str | None] = {}  # that each variable had when the desk was last looked at
        self._earlier: dict[tuple[str, str | None], Secret] = {}  # for Undo, and only for as long as the studio runs

    def save(self, variable: str, address: str) -> None:
        self.follow_desk()
        with self._lock:
            write_secret(variable, Secret(address, self._owner))

    def follow_desk(self) -> None:
        """Deletes each address whose camera has gone, and saves an earlier one again if Undo goes back to it."""
        with self._lock:
            take_secrets_out_of(self._workspace.notes)
            present = {name: each.get("edition") for name, each in variables_of(self._workspace.state().desk).items()}
            for name, secret in saved_secrets().items():
                edition = self._editions.get(name)
                is_outdated = name not in present or self._editions.get(name, present[name]) != present[name]
                if is_outdated and secret.owner == self._owner:
                    self._earlier[name, edition] = secret
                    delete_secret(name)
                elif name in present and not os.path.isdir(secret.owner):  # the workspace has moved here
                    write_secret(name, Secret(secret.value, self._owner))
            for name, edition in present.items() & self._earlier.keys():
                write_secret(name, self._earlier.pop((name, edition)))
            self._editions = present
