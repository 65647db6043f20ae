"""Edits of one track, one answer or the threshold. The studio makes them; they are not public."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from tck.base.files import PathLike
from tck.data.collection import Collection, of_pictures
from tck.data.pictures import Picture, kept_photo, photo_key
from tck.errors import TckError
from tck.locate.boxes import region, without_room
from tck.media.images import shrink
from tck.model import history
from tck.model.model import Model
from tck.model.revise import extended, revised


def _rows_of(model: Model, track: int) -> np.ndarray:
    if not (rows := model.collection.track == track).any():
        raise TckError("The model no longer holds that picture. Reload the page.")
    return rows


def _keeping_classes(model: Model, collection: Collection) -> Collection:
    taught = {
        name
        for names, pinned in zip(model.collection.names, model.collection.pinned, strict=True)
        for name in names
        if not pinned
    }
    for name in taught - set(collection.classes):
        raise TckError(
            f"That is all that the model has of {name!r}. Add another picture first, or remove or rename it."
        )
    return collection


def label_track(model: PathLike, track: int, name: str) -> Model:
    """Gives a photo or a whole track this label, which then spreads."""

    def change(old: Model) -> Model:
        _rows_of(old, track)
        return extended(old, _keeping_classes(old, old.collection.with_track_labelled(track, name)))

    return history.edit(model, f"label a track {name}", change)


def drop_tracks(model: PathLike, tracks: Iterable[int]) -> Model:
    def change(old: Model) -> Model:
        left = old.collection.take(np.flatnonzero(~np.any([_rows_of(old, track) for track in tracks], axis=0)))
        if not len(left):
            raise TckError("That is all that the model holds. Add something else first.")
        return revised(old, _keeping_classes(old, left))

    return history.edit(model, "take out a picture", change)


def correct(model: PathLike, image: np.ndarray, name: str, source: str, box: Sequence[float] | None = None) -> Model:
    """Makes the model answer `name` for this picture, or for this box in it. It replaces any other label of it."""

    def change(old: Model) -> Model:
        size = old.config["size"]
        shown = image if box is None else shrink(region(image, without_room(np.array(box))), size)
        picture, key = kept_photo(shown, size) if box is None else Picture.of(shown), photo_key(shown)
        others = old.collection.take(np.flatnonzero(old.collection.key != key))
        collection = others.followed_by(of_pictures([picture], [key], [(name,)], source=source, pinned=True))
        new = revised(old, _keeping_classes(old, collection))
        if new.classes[new.head.vote(new.gallery.vectors[-1:]).best[0]] != name:
            raise TckError(
                "This model cannot take that correction at once. Add the picture to its class, and train again."
            )
        return new

    return history.edit(model, f"correct an answer to {name}", change)


def set_threshold(model: PathLike, threshold: float) -> Model:
    if not 0 <= threshold <= 1:
        raise TckError(f"threshold is {threshold}, but must be from 0 to 1.")

    def change(old: Model) -> Model:
        return old.with_calibration(dataclasses.replace(old.head.calibration, threshold=threshold, from_service=True))

    return history.edit(model, f"set the threshold to {threshold:.2f}", change)
