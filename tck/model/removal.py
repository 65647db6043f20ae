"""Taking classes out of a model, so that no picture of them is left in it. A class may be a person."""

import dataclasses

import cv2
import numpy as np

from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.data.runs import runs
from tck.locate.boxes import window, without_room
from tck.locate.cropping import Cropping
from tck.media.images import GREY
from tck.model.model import Model
from tck.model.revise import revised


def without_classes(model: Model, names: set[str]) -> Model:
    """What was labelled with them goes, and so does the footage that their labels had spread to."""
    held = model.collection
    left = held.take(np.flatnonzero(~_footage_of(model, names)))
    painted = _with_boxes_painted_out(left, names).without(names)
    smaller = revised(model, left.without(names))
    examples = _without_glimpses(smaller.examples, smaller.collection, painted, Cropping.of(model.config))
    return smaller.with_contents(painted, dataclasses.replace(smaller.gallery, examples=examples), smaller.head)


def _footage_of(model: Model, names: set[str]) -> np.ndarray:
    """For each row of the Collection. A track shows one thing, so its frames that no label reached go too."""
    held = model.collection
    examples = model.examples
    is_gone = np.isin(examples.labels, [at for at, name in enumerate(examples.classes) if name in names]).any(axis=1)
    had_label = np.isin(np.arange(len(held)), examples.origin[is_gone])
    has_label = np.isin(np.arange(len(held)), examples.origin[examples.labels[:, 0] >= 0])
    rest_of_track = np.isin(held.track, held.track[had_label]) & ~has_label
    is_unlabelled = held.has_role(Role.UNLABELLED, Role.REGION) & (held.given[:, 0] < 0)
    return is_unlabelled & (had_label | rest_of_track)


def _with_boxes_painted_out(collection: Collection, names: set[str]) -> Collection:
    """A scene that shows other classes too stays."""
    pictures = collection.picture.copy()
    for row, marks in enumerate(collection.marks):
        if gone := [mark for mark in marks if mark.box and mark.label in names]:
            image = pictures[row].image()
            for mark in gone:
                image[window(mark.box_in(image.shape), image.shape, 0)] = GREY
            pictures[row] = Picture.of(image)
    return dataclasses.replace(collection, picture=pictures)


def _without_glimpses(examples: Examples, unpainted: Collection, painted: Collection, cropping: Cropping) -> Examples:
    """A finder's pictures of one thing may show any other beside it. Their vectors stay, so no answer changes."""
    pictures = examples.picture.copy()
    for row in np.flatnonzero((examples.mark >= 0) & ~examples.is_copy).tolist():
        origin = examples.origin[row]
        if painted.picture[origin].jpeg() != unpainted.picture[origin].jpeg():
            scene = painted.picture[origin].image()
            box = without_room(painted.marks[origin][examples.mark[row]].box_in(scene.shape))
            before = pictures[row].with_mask()
            pictures[row] = Picture.of(cv2.resize(cropping.region(scene, box), before.shape[1::-1]), before[..., 3])
    blank = Picture.of(np.full((8, 8, 3), GREY, np.uint8))
    for track in runs(examples.track):
        as_filmed = track[~examples.is_copy[track]]
        # Without its mask, which would make a cut-out of each copy.
        shown = dataclasses.replace(pictures[as_filmed[0]], mask_length=0) if len(as_filmed) else blank
        pictures[track[examples.is_copy[track]]] = shown
    return dataclasses.replace(examples, picture=pictures)
