"""What the workspace holds, a tile for each photo or clip, whether the model has it or it is still waiting."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from tck.data.marks import Role, labels_of
from tck.data.others import shows_other
from tck.data.runs import runs
from tck.model.desk import files_in
from tck.model.model import Model
from tck.studio.originals import is_there
from tck.studio.workspace import Values, Workspace

SHOWN = 12  # tiles on a card
MOST_TILES = 500  # under "See all"
SHELF_OF = {Role.UNLABELLED: "footage", Role.EMPTY: "empty", Role.OTHER: "other", Role.TEST: "test"}
Place = tuple[str, str | None]  # a shelf, and a class if it has them


@dataclass(frozen=True)
class Tile:
    track: int
    title: str
    clip: bool
    whole_clip: bool = False  # whether it stands for all the tracks of its clip
    source: str | None = None  # of a file that is waiting
    time: float | None = None
    boxed: bool = False  # or it has zones: either way it takes no name of its own


def tiles_of(workspace: Workspace) -> dict[Place, list[Tile]]:
    """The oldest first."""
    model = workspace.model()
    tiles = defaultdict[Place, list[Tile]](list)
    for place, own in _held_tiles(model).items() if model else ():
        tiles[place] += own
    waiting = workspace.state().desk.waiting
    clips = set(waiting.source[waiting.is_frame & waiting.has_role(Role.THING)])
    for track, file in zip(waiting.track.tolist(), files_in(waiting), strict=True):
        is_part = file.time is not None and file.source in clips
        if not is_part and is_there(workspace, file.source):
            boxed = file.has_boxes or file.has_zones
            tile = Tile(track, Path(file.source).name, file.is_clip, False, file.source, file.time, boxed)
            for place in _places(file.role, file.all_labels):
                tiles[place].append(tile)
    return tiles


@lru_cache(1)
def _held_tiles(model: Model) -> dict[Place, list[Tile]]:
    held = model.collection
    roles = np.where(shows_other(held), Role.OTHER, held.role).tolist()
    tiles = defaultdict[Place, list[Tile]](list)
    shown = set[tuple[Place, int]]()
    for row in (int(rows[0]) for rows in runs(held.track)):
        clip = int(held.clip[row])
        labels = held.names[row] or labels_of(held.marks[row])
        was_footage = clip >= 0 and bool(held.answered[row]) and roles[row] in (Role.THING, Role.OTHER)
        boxed = any((mark.box or mark.zone) and mark.label for mark in held.marks[row])
        whole_clip = clip >= 0 and not was_footage
        for place in _places(roles[row], labels):
            if not whole_clip or (place, clip) not in shown:
                shown.add((place, clip))
                title = str(held.source[row]).replace("\\", "/").rpartition("/")[2]
                tiles[place].append(Tile(int(held.track[row]), title, clip >= 0, whole_clip, boxed=boxed))
    return tiles


def _places(role: Role, labels: tuple[str, ...]) -> list[Place]:
    shelf = SHELF_OF.get(role, "things")
    return [(shelf, name) for name in labels] if shelf in ("things", "test") else [(shelf, None)]


def card(tiles: list[Tile], most: int = SHOWN) -> Values:
    clips = sum(tile.clip for tile in tiles)
    return {
        "photos": len(tiles) - clips,
        "clips": clips,
        "new": sum(tile.source is not None for tile in tiles),
        "tiles": [vars(tile) for tile in tiles[::-1][:most]],
    }


def all_tiles(workspace: Workspace, shelf: str, name: str | None = None) -> Values:
    return card(tiles_of(workspace)[shelf, name], MOST_TILES)
