"""Giving a model another Collection without training: the one way that classes and labels change."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence

import numpy as np

from tck.base.devices import Device
from tck.base.neighbours import Index
from tck.base.progress import Progress, counted, silent
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.gather import gather
from tck.data.inputs import Inputs
from tck.data.marks import Role
from tck.data.others import reconciled
from tck.data.rows import SAMPLE_FRAMES
from tck.data.runs import evenly, positions
from tck.embedders.embedder import ONNX_FILE
from tck.embedders.pretrained.new_classes import with_new_classes
from tck.errors import TckError
from tck.heads.gallery import Gallery
from tck.heads.trials import calibrated
from tck.labels.spread import spread
from tck.labels.states import with_labels_passed_on
from tck.model.model import Model

log = logging.getLogger(__name__)

NEW_PROBES = 200  # of the pictures of one change, that the calibrator is tried on
MOST_FRAMES = 2 * SAMPLE_FRAMES  # however many clips are added


def revised(model: Model, collection: Collection, renamed: Mapping[str, str] | None = None) -> Model:
    """For a small change. Nothing spreads."""
    model, examples = _prepared(model, collection, renamed, "cpu", silent)
    return enrolled(model, collection, examples, renamed)


def extended(model: Model, collection: Collection, device: Device = "auto", progress: Progress = silent) -> Model:
    """For a collection with new pictures or labels, which then spread over its footage."""
    collection = reconciled(collection)
    collection = collection.take(collection.bounded_rows(MOST_FRAMES))
    before = model
    model, examples = _prepared(model, collection, None, device, progress)
    total = int(np.isin(examples.key, model.examples.key, invert=True).sum())
    embedder = model.embedder(device)
    vectors = model.gallery.vectors_of(examples, lambda new: embedder.embed(counted(new, total, "Embedding", progress)))
    kept = np.flatnonzero(~_mistaken_for_backdrop(examples, vectors, collection, model.classes))
    examples = examples.take(kept)
    vectors = vectors[kept]
    if model.config["gallery"]["spread"] and model.config.get("zones"):
        examples = with_labels_passed_on(examples, vectors)
    elif model.config["gallery"]["spread"]:
        examples = spread(examples, vectors, keep=True)
    return enrolled(model, collection, examples, vectors=vectors, are_unseen=model.embeds_as(before))


def gallery_of_footage(model: Model, inputs: Inputs, device: Device, progress: Progress) -> Gallery:
    """The labelled photos, and this footage in place of the model's own, with the labels that it would take."""
    footage = gather(inputs, model.keeping, progress)
    labelled = model.collection.take(model.collection.rows_of(Role.THING, Role.SCENE, Role.REGION, Role.OTHER))
    gallery = extended(model, labelled.followed_by(footage.take(footage.sample_rows)), device, progress).gallery
    examples = gallery.examples
    if not examples.is_open.any():
        raise TckError(f"{model.folder}: has no label for a whole frame, so it cannot map footage. Drop --video.")
    return gallery.without(examples.key[examples.is_frame & ~examples.is_open].tolist(), None)


def _mistaken_for_backdrop(
    examples: Examples, vectors: np.ndarray, collection: Collection, taught: Sequence[str]
) -> np.ndarray:
    """What training dismissed in unlabelled scenes may be of a class that is new now, if it is most like that."""
    mistaken = examples.is_other & collection.has_role(Role.UNLABELLED)[examples.origin]
    if mistaken.any():
        labelled = np.flatnonzero(examples.given[:, 0] >= 0)
        nearest = labelled[Index(vectors[labelled]).nearest(vectors[mistaken])[1][:, 0]]
        mistaken[mistaken] = [examples.names[row][0] not in taught for row in nearest]
    return mistaken


def _prepared(
    model: Model, collection: Collection, renamed: Mapping[str, str] | None, device: Device, progress: Progress
) -> tuple[Model, Examples]:
    """The model, ready for any new classes; and its examples whose origin is still there, with those that are new."""
    held = model.examples.carried_over(model.collection, collection, renamed)
    new_rows = np.flatnonzero(model.collection.places_of(collection) < 0)
    if not len(new_rows):
        return model, held
    prepared = model.locator_kind.prepared_for(collection, new_rows, held, model.for_locator, progress)
    made = prepared.examples
    # A followed thing that the user has labelled is now in the collection, and must not be here twice.
    superseded = np.isin(held.key, made.key) & (held.key != collection.key[held.origin]) & held.is_open
    examples = held.take(np.flatnonzero(~superseded)).joined(made, collection)
    model = model.with_files(prepared.files) if prepared.files else model
    if prepared.new_classes:
        is_other = examples.is_other & ~collection.has_role(Role.UNLABELLED)[examples.origin]
        known = examples.take(np.flatnonzero(((examples.given[:, 0] >= 0) | is_other) & ~examples.is_stand_in))
        graph = with_new_classes(model.embedder("cpu"), known, prepared.new_classes, prepared.reminders, progress)
        model = _with_embedder(model, graph, device, progress)
    return model, examples


def _with_embedder(model: Model, graph: bytes, device: Device, progress: Progress) -> Model:
    """For one that has hardly moved the old pictures, so that those which are gone can keep their vectors."""
    if model.head.calibrator.from_service:
        log.warning("The threshold that you set is kept, but was not tried on the new classes. Check it again.")
    old = model.gallery
    changed = model.with_files({ONNX_FILE: graph})
    embedder = changed.embedder(device)
    rows = np.flatnonzero(~old.examples.is_stand_in)
    vectors = old.vectors.copy()
    vectors[rows] = embedder.embed(counted(old.examples.images(rows), len(rows), "Embedding", progress))
    probes = vectors[positions(old.probe_keys, old.examples.key)]
    gallery = dataclasses.replace(old, vectors=vectors, probes=probes, blind=embedder.embed_blind())
    return changed.with_contents(model.collection, gallery, dataclasses.replace(model.head, **gallery.voters))


def enrolled(
    model: Model,
    collection: Collection,
    examples: Examples,
    renamed: Mapping[str, str] | None = None,
    vectors: np.ndarray | None = None,
    are_unseen: bool = True,
) -> Model:
    """The model with this collection, and a gallery and head for these examples of it.

    The new ones are a trial for the calibrator if they `are_unseen` by the embedder.
    """
    require_examples(collection, examples)
    old = model.gallery
    head = model.head
    if vectors is None:
        vectors = old.vectors_of(examples, model.embedder("cpu").embed)
    gallery = Gallery.enrol(examples, vectors, head.settings.per_class, old.probes, old.probe_keys, before=old)
    is_new = ~np.isin(examples.key, old.examples.key) & (examples.given[:, 0] >= 0)
    new_rows = np.flatnonzero(is_new & ~examples.is_copy & ~examples.pinned & are_unseen)
    gallery = gallery.probing(np.array(evenly(new_rows.tolist(), NEW_PROBES), np.int64))
    voters = gallery.voters
    if head.sureness is None:
        del voters["sureness"]
    weights = head.weights_for(examples.classes, voters["points"], voters["labels"], renamed or {})
    is_same = np.array_equal(voters["points"], head.points) and np.array_equal(voters["labels"], head.labels)
    is_same &= np.array_equal(gallery.probe_keys, old.probe_keys)
    head = dataclasses.replace(head, weights=weights, **voters)
    return model.with_contents(collection, gallery, head if is_same else calibrated(head, gallery, model.prior))


def require_examples(collection: Collection, examples: Examples) -> None:
    for name in collection.classes:
        if name not in examples.classes:
            raise TckError(f"No picture of {name!r} is left that the model can learn it from. Add another first.")
