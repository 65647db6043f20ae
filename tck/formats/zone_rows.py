"""Labels for the zones of whole frames."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tck.data.inputs import File
from tck.data.marks import Mark, Role
from tck.data.zones import UNNAMED
from tck.errors import Remedy, TckError
from tck.formats.drawn import Row
from tck.formats.names import class_name
from tck.media.paths import is_video, natural_key

log = logging.getLogger(__name__)
LISTED = 6  # zones in a message


def in_zones(rows: Sequence[Row], zones: Sequence[str], table: Path) -> list[Row]:
    """With each row's zone spelt as in `zones`. If there is only one, a row is of the whole frame, and has none."""
    by_spelling = {_spelling(zone): zone for zone in zones} | {class_name(zone): zone for zone in zones}
    stated = {row.zone for row in rows if row.zone}
    if tuple(zones) == (UNNAMED,) and len(stated) == 1:  # a crop has no name of its own
        by_spelling[stated.pop()] = UNNAMED
    placed = []
    for row in rows:
        where = f"{table}, line {row.line}" if row.line else table
        if not row.zone and len(zones) > 1:
            raise TckError(f"{where}: does not say which of the {len(zones)} zones. Give a table of path,zone,label.")
        zone = by_spelling.get(row.zone, by_spelling.get(_spelling(row.zone))) if row.zone else zones[0]
        if zone is None:
            known = ", ".join(map(repr, zones[:LISTED])) + (" and others" if zones[LISTED:] else "")
            raise TckError(f"{where}: there is no zone {row.zone!r}, only {known}. Correct its name.")
        placed.append(replace(row, zone=zone if len(zones) > 1 else ""))
    return placed


def _spelling(zone: str) -> str:
    """A spreadsheet capitalises names, and takes the zeros off a number."""
    return str(int(zone)) if zone.isdecimal() else class_name(zone).casefold()


def require_no_zones(rows: Sequence[Row], table: Path) -> None:
    """A column of that name may also be a mere note, of where each photo was taken."""
    first: dict[tuple[Path, float | None], str] = {}
    if any(first.setdefault((row.path, row.time), row.zone) != row.zone for row in rows):
        raise TckError(f"{table}: labels the zones of whole frames.", Remedy.GIVE_ZONES)
    if any(first.values()):
        log.warning(TckError(f"{table}: has a zone column, but each picture is taken whole.", Remedy.GIVE_ZONES))


def frames_of(rows: Sequence[Row], table: Path) -> list[File]:
    """One for each picture, clip or moment, with a mark for each of its zones that has a label."""
    frames: dict[tuple[Path, float | None], dict[str, Row]] = {}
    for row in rows:
        earlier = frames.setdefault((row.path, row.time), {}).setdefault(row.zone, row)
        if earlier.label != row.label:
            raise TckError(
                f"{table}, line {row.line}: labels {row.zone} of {row.path.name} {row.label!r}, but line "
                f"{earlier.line} says {earlier.label!r}. Keep one."
            )
    files = []
    for path, time in sorted(frames, key=lambda frame: (natural_key(frame[0]), frame[1] or 0)):
        by_zone = frames[path, time]
        marks = tuple(Mark(by_zone[zone].label, zone=zone) for zone in sorted(by_zone, key=natural_key))
        labels = tuple(dict.fromkeys(by_zone[str(mark.zone)].label for mark in marks))
        files.append(File(str(path), Role.SCENE, labels, marks, is_video(path) and time is None, time))
    return files
