"""What a finder makes of a Collection before it trains: the things, cut out, and the scenes to paste them into."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.config import Config
from tck.data.collection import Collection
from tck.data.examples import Made
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.errors import TckError
from tck.locate.boxes import box_of, mask_of, overlaps, with_room, without_room
from tck.locate.cropping import Cropping
from tck.locate.cut import Cut, cut_rows, outcomes_of, outline_in, warn_of
from tck.locate.paste.backdrops import Scene
from tck.locate.paste.painting import painted_out
from tck.locate.paste.sprite import CUT_SIDE
from tck.locate.student.proposer import Proposer
from tck.media.images import shrink
from tck.teacher import Teacher, downloaded_teacher

CUT_A_CLASS = 16  # drawn boxes that are also cut out
APART = 0.05  # the overlap with other boxes, below which a drawn box shows its thing whole
CUT_OTHERS = 96  # pictures of what is not the user's, whose plainest thing is also cut out
PLAIN_OTHER = 0.5  # the objectness from which a further thing in such a picture counts too

Series = list[Made]
"""The regions of one thing: a photo's, a clip's or a drawn box's. One that has a mask is a cut-out."""


@dataclass(frozen=True)
class Material:
    tracks: list[Series]
    scenes: list[Scene]


def is_pretrained(config: Config) -> bool:
    """With an embedder that needs no download, nothing is downloaded for the finder either."""
    return config.embedder == "pretrained"


def teacher_for(config: Config) -> Teacher | None:
    return downloaded_teacher() if config.finder.teacher and is_pretrained(config) else None


def label_of(made: Made, collection: Collection) -> str | None:
    if made.mark >= 0:
        return collection.marks[made.origin][made.mark].label
    return next(iter(collection.names[made.origin]), None)


def cut_outs_by_class(tracks: Iterable[Series], collection: Collection) -> dict[str, list[Picture]]:
    groups: dict[str, list[Picture]] = {}
    for made in chain.from_iterable(tracks):
        if made.picture.mask_length and (label := label_of(made, collection)):
            groups.setdefault(label, []).append(made.picture)
    return groups


def material_of(
    collection: Collection, rows: np.ndarray, cropping: Cropping, teacher: Teacher | None, progress: Progress
) -> Material:
    """The things in these rows, and their scenes with those of the whole collection."""

    def having(role: Role) -> np.ndarray:
        return rows[collection.role[rows] == role]

    cut = _from_cuts(collection, having(Role.THING), cropping, teacher, progress)
    drawn = _from_boxes(collection, having(Role.SCENE), cropping, teacher, progress)
    regions = having(Role.REGION)
    given = [
        [Made(collection.picture[row], row) for row in regions[track].tolist()]
        for track in runs(collection.track[regions])
    ]
    empty = [Scene(collection.picture[row], row) for row in collection.rows_of(Role.EMPTY).tolist()]
    boxed = [_drawn_scene(collection, row) for row in collection.rows_of(Role.SCENE).tolist()]
    return Material([*cut.tracks, *drawn, *given], [*empty, *cut.scenes, *boxed])


def _from_cuts(
    collection: Collection, rows: np.ndarray, cropping: Cropping, teacher: Teacher | None, progress: Progress
) -> Material:
    """Each picture is a scene twice: as it is, and without its thing."""
    cuts = dict(zip(rows.tolist(), cut_rows(collection, rows, teacher, progress), strict=True))
    _report(collection, rows, list(cuts.values()))
    cut_outs = {}
    scenes = []
    for row, cut in cuts.items():
        if cut.mask is not None:
            picture = collection.picture[row]
            image = picture.image()
            # A crop is taken to be at the scale of the scenes that it came from.
            side = min(CUT_SIDE, max(image.shape[:2])) if cut.is_crop else CUT_SIDE
            cut_outs[row] = Made(_cut_out(shrink(image, side), cut.mask, cropping), row)
            if not cut.is_crop:
                scenes.append(Scene(picture, row, box_of(cut.mask)[None] / max(image.shape[:2])))
            scenes.append(Scene(cut.bare or Picture.of(painted_out(image, cut.mask)), row))
    tracks = [[cut_outs[row] for row in rows[run] if row in cut_outs] for run in runs(collection.track[rows])]
    return Material([track for track in tracks if track], scenes)


def _report(collection: Collection, rows: np.ndarray, cuts: Sequence[Cut]) -> None:
    """Stops if a class has nothing else to be learned from."""
    outcomes = outcomes_of(collection, rows, cuts)
    learnable = {outcome.view.label for outcome in outcomes if not outcome.cut.fault}
    learnable |= {name for row in np.setdiff1d(np.arange(len(collection)), rows) for name in collection.names[row]}
    for outcome in outcomes:
        if (label := outcome.view.label) not in learnable:
            raise TckError(
                f"No picture of {label!r} could be cut out. In {outcome.source}, {outcome.cut.fault}.",
                outcome.cut.remedy,
            )
    warn_of(outcomes)


def _cut_out(image: np.ndarray, mask: np.ndarray, cropping: Cropping) -> Picture:
    opaque = (cv2.resize(mask * np.uint8(255), image.shape[1::-1]) > 127) * np.uint8(255)
    box = box_of(opaque)
    return Picture.of(cropping.region(image, box), cropping.region(opaque, box))


def _drawn_boxes(collection: Collection, row: int, shape: tuple[int, ...]) -> np.ndarray:
    """In pixels, and without the room that people leave around a thing."""
    boxes = np.array([mark.box_in(shape) for mark in collection.marks[row]], np.float32)
    return without_room(boxes.reshape(-1, 4))


def _drawn_scene(collection: Collection, row: int) -> Scene:
    """What a mark with no label covers is painted out, since it is neither a thing nor backdrop."""
    picture = collection.picture[row]
    image = picture.image()
    boxes = _drawn_boxes(collection, row, image.shape)
    is_named = np.array([mark.label is not None for mark in collection.marks[row]], bool)
    if not is_named.all():
        picture = Picture.of(painted_out(image, mask_of(boxes[~is_named], image.shape)))
    return Scene(picture, row, boxes[is_named] / max(image.shape[:2]))


def _from_boxes(
    collection: Collection, rows: np.ndarray, cropping: Cropping, teacher: Teacher | None, progress: Progress
) -> list[Series]:
    tracks = []
    cut = Counter[str]()
    for row in counted(rows.tolist(), len(rows), "Cutting out", progress):
        image = shrink(collection.picture[row].image(), CUT_SIDE)
        boxes = _drawn_boxes(collection, row, image.shape)
        crowding = overlaps(boxes, boxes).sum(axis=1) - 1
        for at, mark in enumerate(collection.marks[row]):
            if mark.label is None:
                continue
            mask = None
            if cut[mark.label] < (CUT_A_CLASS if crowding[at] < APART else 1):
                mask = outline_in(image, boxes[at], teacher)
                cut[mark.label] += 1
            tracks.append([Made(_boxed(image, boxes[at], mask, cropping), row, at)])
    return tracks


def _boxed(image: np.ndarray, box: np.ndarray, mask: np.ndarray | None, cropping: Cropping) -> Picture:
    if mask is None or not mask.any():
        return Picture.of(cropping.region(image, box))
    return Picture.of(cropping.region(image, box), cropping.region(mask * np.uint8(255), box))


def others_in(
    collection: Collection,
    rows: np.ndarray,
    proposer: Proposer,
    cropping: Cropping,
    teacher: Teacher | None,
    progress: Progress,
) -> list[Series]:
    """Whatever the finder finds in those of the pictures that show nothing of the user's."""
    others = rows[collection.role[rows] == Role.OTHER].tolist()
    to_cut = set(evenly(others, CUT_OTHERS))
    tracks = []
    for row in counted(others, len(others), "Cutting out", progress):
        image = shrink(collection.picture[row].image(), CUT_SIDE)
        for rank, box in enumerate(without_room(proposer.likeliest(image, PLAIN_OTHER).boxes)):
            mask = outline_in(image, with_room(box), teacher) if rank == 0 and row in to_cut else None
            tracks.append([Made(_boxed(image, box, mask, cropping), row, is_other=True)])
    return tracks
