"""What a finder makes of a Collection: cut-outs, a stage to paste them on, and the embedder's examples.

Each photo, clip or drawn box gives one track: the regions of its cut-outs, which have masks, and then copies of them
that were pasted among other things. So the embedder learns, as it would from video, what a crowd leaves unchanged.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.examples import Made
from tck.data.inputs import Item
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import runs
from tck.errors import TckError
from tck.locate.boxes import overlaps, region, window, without_room
from tck.locate.contrast import grabbed
from tck.locate.cutting import SIDE, View, cut_out, faults, masked_region, painted_out
from tck.locate.locator import Regions
from tck.locate.scenery import Scene, bounded
from tck.locate.stage import Sprite, Stage, strayed
from tck.locate.tracking import Tracker
from tck.media.images import shrink

log = logging.getLogger(__name__)

COPIES_A_CLASS = 400
MOST_COPIES = 5000
MOST_SPRITES = 2000
CUT_A_CLASS = 16  # drawn boxes that are also cut out
NAMED = 10  # uncut files in a warning
FEWEST_FOLLOWED = 4  # regions of an unlabelled track, for it to count
MOST_FOLLOWED = 12  # and that are kept

Track = list[Made]


@dataclass(frozen=True)
class Material:
    tracks: list[Track]
    scenes: list[Scene]

    def stage(self, earlier: Sequence[Picture] = ()) -> Stage:
        """`earlier` are pictures among which there may be more cut-outs."""
        pictures = [*earlier, *(made.picture for track in self.tracks for made in track)]
        things = [picture for picture in pictures if picture.mask_length]
        return Stage(things[:: len(things) // MOST_SPRITES + 1], self.scenes)


def material_of(
    collection: Collection, rows: np.ndarray, size: int, rng: np.random.Generator, progress: Progress
) -> Material:
    """The things in these rows, and the scenes of the whole collection."""

    def having(role: Role) -> np.ndarray:
        return rows[collection.role[rows] == role]

    empties = [Picture.of(shrink(image, SIDE)) for image in collection.images(collection.rows_of(Role.EMPTY))]
    tracks, bare = _from_cuts(collection, having(Role.THING), empties, progress)
    tracks += _from_boxes(collection, having(Role.SCENE), size, rng)
    regions = having(Role.REGION)
    for track in runs(collection.track[regions]):
        tracks.append([Made(collection.picture[row], row) for row in regions[track].tolist()])
    boxed = [_scene(collection, row) for row in collection.rows_of(Role.SCENE).tolist()]
    return Material(tracks, bounded([*map(Scene, [*empties, *bare]), *boxed]))


def with_copies(
    collection: Collection, tracks: list[Track], stage: Stage, size: int, rng: np.random.Generator, progress: Progress
) -> list[Track]:
    def label(track: Track) -> object:
        first = track[0]
        return collection.names[first.origin] if first.mark < 0 else (collection.marks[first.origin][first.mark].label,)

    cut = Counter(label(track) for track in tracks if track[0].picture.mask_length)
    a_class = min(COPIES_A_CLASS, MOST_COPIES // max(len(cut), 1))
    longer = []
    for track in counted(tracks, len(tracks), "Pasting into scenes", progress):
        things = [made for made in track if made.picture.mask_length]
        sprites = [Sprite.of(made.picture) for made in things]
        count = max(2, a_class // max(cut[label(track)], 1)) if things else 0
        copies = []
        for at in (number * len(things) // count for number in range(count)):
            picture = Picture.of(stage.staged(sprites[at], size, rng))
            copies.append(Made(picture, things[at].origin, things[at].mark, is_copy=True))
        longer.append([*track, *copies])
    return longer


def _from_cuts(
    collection: Collection, rows: np.ndarray, empties: list[Picture], progress: Progress
) -> tuple[list[Track], list[Picture]]:
    """The cut-outs, and the pictures with their things painted out."""
    if not len(rows):
        return [], []
    views = []
    for row, image in zip(rows.tolist(), collection.images(rows), strict=True):
        time = float(collection.time[row]) if collection.is_frame[row] else None
        views.append(View.of(Item(Path(collection.source[row]), collection.names[row]), image, time))
    cuts = cut_out(views, empties, progress)
    tracks = [
        [Made(thing, int(rows[at])) for at in track if (thing := cuts[at].thing)]
        for track in runs(collection.track[rows])
    ]
    failed = faults(cuts)
    done = {cut.view.item.labels for cut in cuts if cut.thing}
    done |= {(name,) for row in collection.rows_of(Role.SCENE, Role.REGION) for name in collection.names[row]}
    for item, fault in failed.items():
        if item.labels not in done:
            raise TckError(f"No picture of {item.labels[0]!r} could be cut out. In {item.name}, {fault}.")
    for fault in dict.fromkeys(failed.values()):
        names = [item.name for item in failed if failed[item] == fault]
        more = f" and {len(names) - NAMED} more, which tck inspect --find lists" if len(names) > NAMED else ""
        log.warning("Left out, since %s: %s%s.", fault, ", ".join(names[:NAMED]), more)
    return [track for track in tracks if track], [cut.bare for cut in cuts if cut.bare]


def _drawn(collection: Collection, row: int) -> tuple[np.ndarray, np.ndarray]:
    """A scene at the size that things are cut at, and the box of each of its marks."""
    image = shrink(collection.picture[row].image(), SIDE)
    boxes = np.array([mark.box_in(image.shape) for mark in collection.marks[row]], np.float32)
    return image, without_room(boxes.reshape(-1, 4))


def _scene(collection: Collection, row: int) -> Scene:
    """What a mark with no label covers is painted out, since it is neither a thing nor backdrop."""
    image, boxes = _drawn(collection, row)
    is_named = np.array([mark.label is not None for mark in collection.marks[row]], bool)
    if not is_named.all():
        hidden = np.zeros(image.shape[:2], bool)
        for box in boxes[~is_named]:
            hidden[window(box, image.shape, 1)] = True
        image = painted_out(image, hidden)
    return Scene(Picture.of(image), boxes[is_named])


def _from_boxes(collection: Collection, rows: np.ndarray, size: int, rng: np.random.Generator) -> list[Track]:
    tracks = []
    cut = Counter[str]()
    for row in rows.tolist():
        image, boxes = _drawn(collection, row)
        crowding = overlaps(boxes, boxes).sum(axis=1) - 1
        for at, (mark, box) in enumerate(zip(collection.marks[row], boxes, strict=True)):
            if mark.label is None:
                continue
            first = Picture.of(shrink(region(image, box), size))
            if cut[mark.label] < (CUT_A_CLASS if crowding[at] < 0.05 else 1):
                first = masked_region(image, _mask_in(image, box), box)
                cut[mark.label] += 1
            shifted = [Picture.of(shrink(region(image, strayed(box, rng)), size)) for _ in range(3)]
            tracks.append([Made(first, row, at), *(Made(picture, row, at, is_copy=True) for picture in shifted)])
    return tracks


def _mask_in(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The whole box, unless a thing that nearly fills it stands out."""
    inside = np.zeros(image.shape[:2], bool)
    inside[window(box, image.shape, 1)] = True
    part = window(box, image.shape, 0.2 * float(np.max(box[2:] - box[:2])))
    found = inside[part] & grabbed(image[part], inside[part].astype(np.uint8))
    inside[part] = found if found.sum() > 0.4 * inside.sum() else inside[part]
    return inside


def followed(
    regions: Callable[[np.ndarray, float], Regions], collection: Collection, progress: Progress
) -> Iterator[Track]:
    """An unlabelled track for each thing that the finder can follow through the footage."""
    rows = np.flatnonzero(collection.has_role(Role.UNLABELLED) & collection.is_frame)
    shots = runs(collection.shot[rows])
    for shot in counted(shots, len(shots), "Following things", progress):
        tracker = Tracker()
        sightings: dict[int, Track] = {}
        for row in rows[shot].tolist():
            found = regions(collection.picture[row].image(), 1.0)
            numbers = tracker.update(float(collection.time[row]), found.boxes)
            for number, picture in zip(numbers, found.pictures, strict=True):
                if number:
                    sightings.setdefault(number, []).append(Made(Picture.of(picture), row))
        for track in sightings.values():
            if len(track) >= FEWEST_FOLLOWED:
                chosen = np.linspace(0, len(track) - 1, MOST_FOLLOWED + 2)[1:-1]
                yield [track[at] for at in np.unique(chosen.round().astype(int))]
