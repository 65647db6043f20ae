"""Edits of one track, one answer or the threshold. The studio makes them; they are not public."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from tck.base.files import PathLike
from tck.data.collection import Collection, of_pictures
from tck.data.marks import Role
from tck.data.pictures import Picture, kept_photo, photo_key
from tck.errors import TckError
from tck.locate.boxes import region, without_room
from tck.media.images import shrink
from tck.model import history
from tck.model.model import Model
from tck.model.revise import enrolled, extended, revised


def _require_track(model: Model, track: int) -> None:
    if track not in model.collection.track and track not in model.examples.track:
        raise TckError("The model no longer holds that picture. Reload the page.")


def _labelled(model: Model, collection: Collection, track: int, name: str | None) -> Collection:
    """The collection in which a track of the examples has this label. Only a scene's box can be given none."""
    examples = model.examples
    rows = np.flatnonzero((examples.track == track) & ~examples.is_copy)
    if len(rows) and (at := int(examples.mark[rows[0]])) >= 0:
        origin = int(examples.origin[rows[0]])
        marks = list(collection.marks[origin])
        marks[at] = dataclasses.replace(marks[at], label=name)
        return collection.with_marks(origin, tuple(marks))
    if name is None:
        return collection
    if track in collection.track:
        inside = collection.track == track
        if not collection.has_role(Role.THING, Role.UNLABELLED, Role.REGION, Role.OTHER)[inside].all():
            raise TckError("That picture does not show one thing, so it takes no label of its own.")
        roles = np.where(inside & collection.has_role(Role.OTHER), Role.UNLABELLED, collection.role)
        return dataclasses.replace(collection, role=roles).with_track_labelled(track, name)
    # A thing that the finder followed through footage: once it is labelled, its regions are the user's own.
    regions = Collection.of([(name,)] * len(rows), role=Role.REGION, **examples.columns(rows))
    return collection.followed_by(regions)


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
        _require_track(old, track)
        return extended(old, _keeping_classes(old, _labelled(old, old.collection, track, name)))

    return history.edit(model, f"label a track {name}", change)


def refuse_track(model: PathLike, track: int) -> Model:
    """Says that a photo or a whole track shows something that is not the user's."""

    def change(old: Model) -> Model:
        _require_track(old, track)
        collection = old.collection
        inside = collection.track == track
        if collection.has_role(Role.THING, Role.UNLABELLED, Role.OTHER)[inside].any():
            refused = Collection.of([()] * inside.sum(), **{**collection.columns(inside), "role": Role.OTHER})
        else:
            rows = np.flatnonzero((old.examples.track == track) & ~old.examples.is_copy)
            refused = Collection.of([()] * len(rows), role=Role.REGION, **old.examples.columns(rows))
            collection = _labelled(old, collection, track, None)
        return extended(old, _keeping_classes(old, collection.take(np.flatnonzero(~inside)).followed_by(refused)))

    return history.edit(model, "mark a track as another thing", change)


def drop_tracks(model: PathLike, tracks: Iterable[int]) -> Model:
    """Takes out photos, tracks or scenes; or single things of a scene or of footage, which itself stays."""
    gone = list(tracks)

    def change(old: Model) -> Model:
        left = old.collection
        for track in gone:
            _require_track(old, track)
        for track in set(gone) - set(left.track.tolist()):
            left = _labelled(old, left, track, None)
        left = left.take(np.flatnonzero(~np.isin(left.track, gone)))
        examples = old.examples.take(np.flatnonzero(~np.isin(old.examples.track, gone)))
        if not len(examples):
            raise TckError("That is all that the model holds. Add something else first.")
        return enrolled(old, _keeping_classes(old, left), examples.carried_over(old.collection, left))

    return history.edit(model, "take out a picture", change)


def correct(
    model: PathLike, image: np.ndarray, name: str | None, source: str, box: Sequence[float] | None = None
) -> Model:
    """Makes the model answer `name` for this picture, or for this box in it. It replaces any other label of it.

    With None, the picture shows something that is not the user's.
    """

    def change(old: Model) -> Model:
        size = old.config["size"]
        if box is None:
            shown = image
            picture = kept_photo(image, size)
        else:
            shown = shrink(region(image, without_room(np.array(box))), size)
            picture = Picture.of(shown)
        key = photo_key(shown)
        labels = (name,) if name else ()
        role = Role.REGION if box is not None else Role.THING if name else Role.OTHER
        rest = old.collection.take(np.flatnonzero((old.collection.key != key) | old.collection.has_role(Role.TEST)))
        collection = rest.followed_by(of_pictures([picture], [key], [labels], source=source, role=role, pinned=True))
        new = revised(old, _keeping_classes(old, collection))
        if name and new.classes[new.head.vote(new.gallery.vectors[-1:]).best[0]] != name:
            raise TckError(
                "This model cannot take that correction at once. Add the picture to its class, and train again."
            )
        return new

    return history.edit(model, f"correct an answer to {name or 'unknown'}", change)


def set_threshold(model: PathLike, threshold: float) -> Model:
    if not 0 <= threshold <= 1:
        raise TckError(f"threshold is {threshold}, but must be from 0 to 1.")

    def change(old: Model) -> Model:
        return old.with_calibration(dataclasses.replace(old.head.calibration, threshold=threshold, from_service=True))

    return history.edit(model, f"set the threshold to {threshold:.2f}", change)
