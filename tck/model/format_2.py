"""Reading what a model of format 2 holds. It had one table, in which the user's pictures lay among those made."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import PureWindowsPath

import cv2
import numpy as np

from tck.base.arrays import arrays_from
from tck.base.neighbours import Index
from tck.data.collection import Collection, of_pictures
from tck.data.examples import Examples
from tck.data.marks import Mark, Role
from tck.data.pictures import Picture, content_key
from tck.data.runs import runs
from tck.locate.boxes import square_around, with_room
from tck.model.contents import OpenPack, read_columns
from tck.model.folder import COLLECTION_FILE, SCENERY_FILE, Manifest

FINDER_LACKS = (
    "it began in format 2, which kept no original photo or clip. It learns from the cut-outs, scenes and followed "
    "things that it kept, and from what is new. For the best result, give the originals again, if you have not"
)
COMPARED_SIDE = 8  # pixels, at which a region is compared with a box of a scene
SAME_REGION = 4.0  # grey levels, root mean square: the two differ only by resizing and compression


def read_contents(manifest: Manifest, read: Callable[[str], bytes], open_pack: OpenPack) -> tuple[Collection, Examples]:
    """The examples keep the order of the old rows, so the vectors and the head serve as they are."""
    columns = read_columns(read(COLLECTION_FILE), open_pack)
    count = len(columns["key"])
    rows = Examples(
        tuple(manifest["classes"]),
        manifest["config"]["multi_label"],
        origin=np.arange(count),
        mark=np.full(count, -1, np.int32),
        zone=np.full(count, -1, np.int32),
        in_new_light=np.zeros(count, bool),
        is_copy=np.zeros(count, bool),
        is_other=np.zeros(count, bool),
        **columns,
    )
    if SCENERY_FILE in manifest["files"]:
        return _finding_contents(rows, arrays_from(read(SCENERY_FILE)))
    return naming_contents(rows)


def naming_contents(rows: Examples) -> tuple[Collection, Examples]:
    """Every row is a picture that the user gave. What lay in a studio's `footage/` came with no label."""
    in_footage = {source: PureWindowsPath(source).parent.name == "footage" for source in set(rows.source)}
    answered = rows.is_filmed & np.array([in_footage[source] for source in rows.source], bool)
    collection = Collection.of(rows.names, rows.classes, rows.multi_label, answered=answered, **rows.columns())
    return collection, dataclasses.replace(rows, origin=np.arange(len(rows)))


def _finding_contents(rows: Examples, scenery: dict[str, np.ndarray]) -> tuple[Collection, Examples]:
    """A region that was taken from a box of a scene gets that scene as its origin. Any other stands for itself."""
    jpegs = [scenery[f"picture_{at}"].tobytes() for at in range(len(scenery) // 2)]
    pictures = [Picture(jpeg, 0, len(jpeg)) for jpeg in jpegs]
    boxes = [scenery[f"boxes_{at}"] for at in range(len(jpegs))]
    is_copy = _copies(rows)
    tracks = runs(rows.track)
    boxed = _boxes_behind(rows, [track[0] for track in tracks if not rows.is_filmed[track[0]]], pictures, boxes)

    stands_alone = ~is_copy & ~np.isin(rows.track, rows.track[list(boxed)])
    own = np.flatnonzero(stands_alone)
    regions = Collection.of([rows.names[row] for row in own], role=Role.REGION, **rows.columns(own))
    labels = {place: rows.names[row][0] for row, place in boxed.items()}
    sources = {scene: rows.source[row] for row, (scene, _) in boxed.items()}
    marks = []
    for scene, picture in enumerate(pictures):
        shape = picture.image().shape if len(boxes[scene]) else ()
        drawn = enumerate(with_room(boxes[scene]))
        marks.append(tuple(Mark.in_pixels(shape, labels.get((scene, at)), box) for at, box in drawn))
    scenes = of_pictures(
        pictures,
        [*map(content_key, jpegs)],
        [()] * len(pictures),
        role=[Role.SCENE if own_marks else Role.EMPTY for own_marks in marks],
        marks=marks,
        source=[sources.get(scene, SCENERY_FILE) for scene in range(len(pictures))],
    )
    both = regions.followed_by(scenes)
    collection = Collection.of(both.names, rows.classes, **both.columns())

    origin = np.cumsum(stands_alone) - 1  # a copy follows the cut-outs that it was pasted from
    mark = rows.mark.copy()
    for track in tracks:
        if track[0] in boxed:
            scene, mark[track] = boxed[track[0]]
            origin[track] = len(regions) + scene
    examples = dataclasses.replace(
        rows,
        origin=origin,
        mark=mark,
        is_copy=is_copy,
        clip=np.where(is_copy, -1, rows.clip),
        shot=np.where(is_copy, -1, rows.shot),
        time=np.where(is_copy, np.nan, rows.time),
    )
    return collection, examples


def _copies(rows: Examples) -> np.ndarray:
    """A track was a photo or some cut-outs, which have masks, and then their copies; or a thing followed in video."""
    is_real = ~rows.is_filmed | np.array([picture.mask_length > 0 for picture in rows.picture], bool)
    is_copy = np.zeros(len(rows), bool)
    for track in runs(rows.track):
        if is_real[track].any():
            is_copy[track[1:]] = ~is_real[track[1:]]
    return is_copy


def _boxes_behind(
    rows: Examples, photos: list[int], pictures: list[Picture], boxes: list[np.ndarray]
) -> dict[int, tuple[int, int]]:
    """Format 2 kept a scene's boxes without their labels. Gives the scene and box of each photo that shows one."""
    photos = [row for row in photos if not rows.pinned[row]]
    places = [(scene, at) for scene, drawn in enumerate(boxes) for at in range(len(drawn))]
    if not places or not photos:
        return {}
    images = ((picture.image(), drawn) for picture, drawn in zip(pictures, boxes, strict=True) if len(drawn))
    looks = _looks(square_around(image, box) for image, drawn in images for box in drawn)
    distances, nearest = Index(_looks(rows.images(photos)), "brute").nearest(looks)
    matches = np.sqrt(distances[:, 0].clip(0) / looks.shape[1]) < SAME_REGION
    return {photos[nearest[at, 0]]: places[at] for at in np.flatnonzero(matches)}


def _looks(images: Iterable[np.ndarray]) -> np.ndarray:
    small = [cv2.resize(image, (COMPARED_SIDE, COMPARED_SIDE), interpolation=cv2.INTER_AREA) for image in images]
    return np.array(small, np.float32).reshape(len(small), -1)
