"""How a model or a report notes which file a picture came from. Both get passed on, so neither says whose it was."""

import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from tck.data.pictures import content_key

ADDED = "added"  # a studio's folder for what came through its page
STUDIO_FOLDERS = ("things", "test", "footage", "empty", "other", "kept", ADDED)
STAND_INS = f"{ADDED}/from-the-model"  # copies of a model's pictures whose files the studio lacks
HOMES = ("home", "Users", "media")  # the folders in these are named for people
LAST_STEPS = 3  # of a path, such as photos/bolt/1.jpg
MOMENT = re.compile(r"(?P<clip>.+) at (?P<time>[\d.]+) s", re.DOTALL)  # how one frame of a clip is noted
REGION = re.compile(r"a box in .* #(?P<key>[0-9a-f]+)", re.DOTALL)  # and a corrected box, with its scene's key


def region_source(scene: str, key: int) -> str:
    return f"a box in {scene} #{key:x}"


def corrected_scenes(sources: Iterable[str]) -> list[int]:
    return [int(match["key"], 16) for source in set(sources) if (match := REGION.fullmatch(source))]


def short_source(source: object) -> str:
    """A path that leads out of the working folder keeps only its end. One into a studio's folder keeps all of that."""
    text = str(source)
    if not re.match(r"[/\\]|\.\.|[A-Za-z]:[/\\]", text):
        return text
    path = PureWindowsPath(text)  # which reads either system's
    steps = [step for step in path.parts if step not in (path.anchor, "..")]
    user = Path.home().name
    # Below a studio's own folder, one that is named as the user is a class.
    above = steps[: _first_in_studio(steps, len(steps) - 2) + 1]
    private = [at for at, step in enumerate(above) if step == user or (at and steps[at - 1] in HOMES)]
    steps = steps[private[0] + 1 :] if private else steps
    return "/".join(steps[min(_first_in_studio(steps, len(steps)), max(len(steps) - LAST_STEPS, 0)) :])


def _first_in_studio(steps: list[str], default: int) -> int:
    return next((at for at, step in enumerate(steps[:-1]) if step in STUDIO_FOLDERS), default)


def source_key(source: object) -> int:
    """Stands for a file where even its name must not be kept."""
    return content_key(ascii(PureWindowsPath(short_source(source)).parts).encode())


def source_keys_of(file: Path) -> list[int]:
    """Of each way in which a model may have noted the file."""
    steps = file.resolve().parts[1:]
    return [source_key("/".join(steps[at:])) for at in range(len(steps))]
