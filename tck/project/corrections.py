"""Changes to one track or one answer, each from a model to a model."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from tck.base.neighbours import Index, squared_distances
from tck.data.collection import Collection, of_pictures
from tck.data.marks import Role
from tck.data.pictures import Picture, photo_key
from tck.errors import TckError
from tck.locate.boxes import window, without_room
from tck.locate.cropping import Cropping
from tck.model.model import Model
from tck.model.revise import enrolled, extended, revised

TWIN = 1.5  # times as far from a picture as the kept copy of it lies, a frame is still that picture
Tracks = int | Iterable[int]
ONE_THING = (Role.THING, Role.UNLABELLED, Role.REGION, Role.OTHER)  # the roles of a picture that takes one label


def _held(model: Model, tracks: Tracks) -> list[int]:
    wanted = [int(tracks)] if isinstance(tracks, int | np.integer) else list(tracks)
    if not np.isin(wanted, np.concatenate([model.collection.track, model.examples.track])).all():
        raise TckError("The model no longer holds that picture. It may have been changed in another tab.")
    return wanted


def _labelled(model: Model, collection: Collection, track: int, name: str | None) -> Collection:
    """The collection in which a track of the examples has this label. Only a scene's box can be given none."""
    examples = model.examples
    rows = np.flatnonzero((examples.track == track) & ~examples.is_copy)
    if len(rows) and (at := int(examples.mark[rows[0]])) >= 0:
        origin = int(examples.origin[rows[0]])
        marks = list(collection.marks[origin])
        marks[at] = dataclasses.replace(marks[at], label=name)
        return _answered(collection.with_marks(origin, tuple(marks)), np.arange(len(collection)) == origin)
    if name is None:
        return collection
    inside = collection.track == track
    if not inside.any():
        # A thing that the finder followed through footage: once it is labelled, its regions are the user's own.
        regions = Collection.of([(name,)] * len(rows), role=Role.REGION, answered=True, **examples.columns(rows))
        return collection.followed_by(regions)
    if not collection.has_role(*ONE_THING)[inside].all():
        raise TckError("That picture does not show one thing, so it takes no label of its own.")
    is_photo = inside & ~collection.is_frame
    answered = _answered(collection, is_photo | (inside & collection.has_role(Role.UNLABELLED)))
    roles = np.where(inside & collection.has_role(Role.OTHER), Role.UNLABELLED, collection.role)
    # The network has learned the photo under its old label, so until it is trained again the photo must outvote that.
    pinned = collection.pinned | (is_photo & (collection.given[:, 0] >= 0))
    return dataclasses.replace(answered, role=roles, pinned=pinned).with_track_labelled(track, name)


def _answered(collection: Collection, rows: np.ndarray) -> Collection:
    return dataclasses.replace(collection, answered=collection.answered | rows)


def _keeping_classes(model: Model, collection: Collection) -> Collection:
    """A class that only an answer made, perhaps by a slip of the hand, may go with it."""
    held = model.collection
    taught = {held.classes[number] for number in np.unique(held.given[~held.pinned & ~held.answered]) if number >= 0}
    for name in taught - set(collection.classes):
        raise TckError(
            f"That is all that the model has of {name!r}. Add another picture first, or remove or rename it."
        )
    return collection


def _withdrawn(model: Model, tracks: Sequence[int]) -> Model:
    """Footage that may have got its label from one of these photos is open to any label again."""
    examples = model.examples
    photos = np.flatnonzero(np.isin(examples.track, tracks) & ~examples.is_frame & (examples.given[:, 0] >= 0))
    frames = np.flatnonzero(examples.reached >= 0)
    if not len(photos) or not len(frames):
        return model
    nearest = frames[Index(model.gallery.vectors[frames]).nearest(model.gallery.vectors[photos])[1][:, 0]]
    claimed = examples.track[nearest[examples.reached[nearest] == examples.given[photos, 0]]]
    reached = np.where(np.isin(examples.track, claimed), -1, examples.reached)
    return enrolled(model, model.collection, examples.with_reach(reached, examples.sureness)) if len(claimed) else model


def label_track(old: Model, track: Tracks, name: str) -> Model:
    """Gives a photo or a whole track this label, which then spreads."""
    tracks = _held(old, track)
    old = _withdrawn(old, tracks)
    collection = old.collection
    for each in tracks:
        collection = _labelled(old, collection, each, name)
    return extended(old, _keeping_classes(old, collection))


def confirm_track(old: Model, track: int) -> Model:
    """Says that a doubted label is right. No answer changes."""
    origins = old.examples.origin[np.isin(old.examples.track, _held(old, track))]
    if (old.examples.given[old.examples.track == track, 0] < 0).any():
        raise TckError("That clip has no label of yours to confirm. Give it one.")
    is_doubted = np.isin(np.arange(len(old.collection)), origins) & ~old.collection.is_frame
    return old.with_collection(_answered(old.collection, is_doubted))


def refuse_track(old: Model, track: Tracks, is_backdrop: bool = False) -> Model:
    """Says that a photo or a whole track shows something that is not the user's, or else nothing at all."""
    collection = old.collection
    for each in _held(old, track):
        inside = collection.track == each
        if collection.has_role(Role.THING, Role.UNLABELLED, Role.OTHER, Role.TEST)[inside].any():
            columns = _answered(collection, collection.has_role(Role.UNLABELLED)).columns(inside)
            role = Role.EMPTY if is_backdrop else Role.OTHER
            refused = Collection.of([()] * inside.sum(), **{**columns, "role": role, "marks": [()] * inside.sum()})
        else:
            rows = np.flatnonzero((old.examples.track == each) & ~old.examples.is_copy)
            refused = Collection.of([()] * len(rows), role=Role.REGION, answered=True, **old.examples.columns(rows))
            if is_backdrop:
                middle = len(rows) // 2
                refused = refused.followed_by(_backdrop(refused.picture[middle].image(), refused.source[middle]))
            collection = _labelled(old, collection, each, None)
        collection = collection.take(np.flatnonzero(~inside)).followed_by(refused)
    return extended(old, _keeping_classes(old, collection))


def _backdrop(image: np.ndarray, source: str, key: int | None = None) -> Collection:
    """A scrap of empty scene, on which the finder will learn to find nothing."""
    return of_pictures([Picture.of(image)], [key or photo_key(image)], [()], source=source, role=Role.EMPTY)


def drop_tracks(old: Model, tracks: Tracks) -> Model:
    """Takes out photos, tracks or scenes; or single things of a scene or of footage, which itself stays."""
    gone = _held(old, tracks)
    left = old.collection
    for track in set(gone) - set(left.track.tolist()):
        left = _labelled(old, left, track, None)
    left = left.take(np.flatnonzero(~np.isin(left.track, gone)))
    examples = old.examples.take(np.flatnonzero(~np.isin(old.examples.track, gone)))
    if not len(examples):
        raise TckError("That is all that the model holds. Add something else first.")
    return enrolled(old, _keeping_classes(old, left), examples.carried_over(old.collection, left))


def correct(
    old: Model,
    image: np.ndarray,
    name: str | None,
    source: str,
    box: Sequence[float] | None = None,
    is_backdrop: bool = False,
) -> Model:
    """Makes the model answer `name` for this picture, or for this box in it. It replaces any other label of it.

    With None, the picture shows something that is not the user's; or if the box `is_backdrop`, nothing at all.
    """
    if box is None:
        shown = image
        picture = Picture.at_most(image, old.keeping.photo_side)
    else:
        shown = Cropping.of(old.config).small(image, without_room(np.array(box)))
        picture = Picture.of(shown)
    key = photo_key(shown)
    old = _withdrawn(old, old.collection.track[old.collection.key == key].tolist())
    labels = (name,) if name else ()
    role = Role.REGION if box is not None else Role.THING if name else Role.OTHER
    rest = old.collection.take(np.flatnonzero((old.collection.key != key) | old.collection.has_role(Role.TEST)))
    if box is not None and is_backdrop:
        rest = rest.followed_by(_backdrop(image[window(np.array(box), image.shape, 1)], source, key))
    answer = of_pictures([picture], [key], [labels], source=source, role=role, pinned=True, answered=True)
    new = revised(old, _keeping_classes(old, rest.followed_by(answer)))
    new = _without_twins(new, shown, name)
    if name and new.classes[new.head.vote(new.gallery.vectors[-1:]).best[0]] != name:
        raise TckError("This model cannot take that correction at once. Add the picture to its class, and train again.")
    return new


def _without_twins(model: Model, image: np.ndarray, name: str | None) -> Model:
    """The picture may be a frame that it was trained on, which would outvote the correction, its last example."""
    examples = model.examples
    gaps = squared_distances(model.embedder("cpu").embed([image]), model.gallery.vectors)[0] + model.head.floor
    labels = examples.labels[:, 0]
    contradicts = (labels >= 0) & (labels != (examples.classes.index(name) if name else -1))
    twins = examples.is_frame & contradicts & (gaps < TWIN * gaps[-1])
    if not twins.any():
        return model
    held = model.collection
    # A finder's frame shows other things too, and so stays.
    frames = [] if model.locator_kind.finds else examples.origin[twins]
    left = held.take(np.setdiff1d(np.arange(len(held)), frames))
    return enrolled(
        model, _keeping_classes(model, left), examples.take(np.flatnonzero(~twins)).carried_over(held, left)
    )
