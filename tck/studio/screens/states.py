"""The looks that the first camera's zones take in the frames gathered so far, for the user to name."""

from functools import lru_cache
from itertools import islice

import cv2
import numpy as np
from starlette.responses import Response

from tck.data.zones import ZoneMap
from tck.errors import TckError
from tck.labels.states import SAME_LOOK
from tck.locate.zones.locator import Zones
from tck.media.images import shrink
from tck.project.looks import SURE_SHARE, farthest_first, labelled_vectors
from tck.studio.cameras.frames import gathered, holds_things, is_of_another_camera, trained_zones, zone_map_of
from tck.studio.originals import is_there, zone_marks
from tck.studio.pictures import jpeg, served, still
from tck.studio.workspace import Values, Workspace

OFFERED = 8  # looks that have no name yet
MOST_LOOKED_AT = 1500  # zones, of all the frames together
GLANCE = 12  # pixels a side
SAME_GLANCE = 0.004  # the mean squared difference of two, from 0 to 1, within which they show one look
SHOWN_SIDE = 192  # pixels
ROOM = 0.25  # of a zone's longer side, that is shown round it
Look = tuple[str, str]  # a frame's source, and a zone's name


def looks(workspace: Workspace, offered: list[Look] | None = None, skipped: list[Look] | None = None) -> Values:
    """Those that were `offered` keep their places, and new ones follow them."""
    zones = zone_map_of(workspace)
    sources = [*map(workspace.relative, gathered(workspace))]
    marks = {key: said for key, said in zone_marks(workspace).items() if not is_of_another_camera(workspace, key[0])}
    names = {(source, str(mark.zone)): mark.label for (source, _), said in marks.items() for mark in said if mark.label}
    names = {look: name for look, name in names.items() if zones and look[1] in zones.names}
    shown = [look for look in offered or () if zones and look[0] in sources and look[1] in zones.names]
    shown = [look for look in shown if look not in (skipped or ())]
    wanted = OFFERED - sum(look not in names for look in shown)
    if zones and sources and wanted > 0:
        shown += _new_looks(workspace, zones, sources, [*shown, *names, *(skipped or ())], wanted)
    return {
        "frames": len(sources),
        "looks": [{"source": source, "zone": zone, "name": names.get((source, zone))} for source, zone in shown],
        "named": sorted(set(map(str, names.values()))),
        "blocked": holds_things(workspace),
    }


def _new_looks(workspace: Workspace, zones: ZoneMap, sources: list[str], known: list[Look], count: int) -> list[Look]:
    """By the model's own eye, once there is one for these zones; until then, by a glance at their pixels."""
    model = workspace.model() if zones == trained_zones(workspace) else None
    most = max(MOST_LOOKED_AT // len(zones.names), 4)
    known = [look for look in known if look[0] in sources and look[1] in zones.names]
    # Every second, fourth or eighth stays the same choice as more arrive, and so stays in the cache.
    spaced = sources[:: 2 ** (len(sources) // most).bit_length()]
    frames = list(dict.fromkeys([*spaced, *sources[-most // 4 :], *(source for source, _ in known)]))
    every = [(source, zone) for source in frames for zone in zones.names]
    vectors = np.concatenate(
        [_described(workspace, source, zones, model.learned if model else None) for source in frames]
    )
    known_vectors = vectors[[every.index(look) for look in known]]
    if model:
        doubt = 1 - model.head.vote(vectors).confidence
        chosen = farthest_first(
            vectors, np.vstack([known_vectors, labelled_vectors(model)]), SURE_SHARE + doubt, SAME_LOOK
        )
    else:
        chosen = farthest_first(vectors, known_vectors, 1.0, SAME_GLANCE)
    return [every[at] for at in islice(chosen, count)]


@lru_cache(2 * MOST_LOOKED_AT)
def _described(workspace: Workspace, source: str, zones: ZoneMap, learned: str | None) -> np.ndarray:
    frame = still(workspace.root / source)
    if learned:
        return workspace.recogniser().detect(frame, source).embeddings
    pictures = _locator(zones).straightened(frame)
    glances = np.array([cv2.resize(each, (GLANCE, GLANCE), interpolation=cv2.INTER_AREA) for each in pictures]) / 255
    return np.asarray(glances.reshape(len(glances), -1) / np.sqrt(glances[0].size), np.float32)


@lru_cache(1)
def _locator(zones: ZoneMap) -> Zones:
    return Zones(zones, 4 * GLANCE)


def zone_picture(
    workspace: Workspace, source: str, zone: str, time: float | None = None, drawn: str | None = None
) -> Response:
    """The model's zone, outlined, with a little of what lies round it; or else the one that is `drawn` on States.

    That holds the zone's points, so that a browser does not show an earlier drawing from its cache.
    """
    zones = zone_map_of(workspace) if drawn else trained_zones(workspace)
    if not zones or zone not in zones.names or not is_there(workspace, source):
        raise TckError("That frame or zone is no longer here.")
    frame = still(workspace.root / source, time)
    points = np.array(zones.outlines[zones.names.index(zone)]) * np.divide(frame.shape[1::-1], zones.size)
    side = np.ptp(points, axis=0).max() * (1 + 2 * ROOM)
    corner = (points.min(axis=0) + points.max(axis=0) - side) / 2
    scale = 2 * SHOWN_SIDE / side
    matrix = np.array([[scale, 0, -scale * corner[0]], [0, scale, -scale * corner[1]]])
    picture = cv2.warpAffine(frame, matrix, (2 * SHOWN_SIDE, 2 * SHOWN_SIDE))
    cv2.polylines(picture, [((points - corner) * scale).astype(np.int32)], True, (255, 210, 60), 3, cv2.LINE_AA)
    return served(jpeg(shrink(picture, SHOWN_SIDE)))
