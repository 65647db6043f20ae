"""The addresses that studios keep for `${NAME}` in a settings file, in the user's own settings folder."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

from tck.base.files import delete, replacing

FORMAT_3_NOTE = "addresses.json"


@dataclass(frozen=True)
class Secret:
    value: str = field(repr=False)
    owner: str  # the folder of the notes of the studio that saved it. A copy of that studio may use it too.


def variable_of(its_id: str, kind: str = "CAMERA") -> str:
    """What a settings file calls the address of the studio's camera, or broker, with this id."""
    return f"TCK_{kind}_{re.sub(r'[^0-9A-Z]', '', its_id.upper())[:12]}"


def _folder() -> Path:
    return platformdirs.user_config_path("tck") / "secrets"


def saved_secrets() -> dict[str, Secret]:
    found = {}
    for file in _folder().glob("[!.]*"):
        with suppress(OSError, ValueError, TypeError):
            found[file.name] = Secret(**json.loads(file.read_bytes()))
    return found


def write_secret(name: str, secret: Secret) -> None:
    with replacing(_folder() / name) as draft:
        draft.touch(0o600)
        draft.write_text(json.dumps(asdict(secret)), encoding="utf-8")


def delete_secret(name: str) -> None:
    delete(_folder() / name)


def take_secrets_out_of(notes: Path) -> None:
    """A studio of format 3 kept them among its notes, which may lie in the model's folder."""
    with suppress(FileNotFoundError, ValueError):
        for camera, address in json.loads((notes / FORMAT_3_NOTE).read_bytes()).items():
            write_secret(variable_of(camera), Secret(address, str(notes)))
        delete(notes / FORMAT_3_NOTE)
