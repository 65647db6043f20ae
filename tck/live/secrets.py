"""Secrets that the studio keeps for `${NAME}` in a settings file: a file each, in the user's own settings folder."""

from contextlib import suppress
from pathlib import Path

import platformdirs

from tck.base.files import delete, replacing


def _file(name: str) -> Path:
    return platformdirs.user_config_path("tck") / "secrets" / name


def read_secret(name: str) -> str | None:
    with suppress(OSError):
        return _file(name).read_text(encoding="utf-8")
    return None


def write_secret(name: str, value: str) -> None:
    with replacing(_file(name)) as draft:
        draft.touch(0o600)
        draft.write_text(value, encoding="utf-8")


def delete_secret(name: str) -> None:
    delete(_file(name))
