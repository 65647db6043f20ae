"""`add` and `remove`: changing a model's classes without training."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tck.api.info import info
from tck.corpus import SAMPLE_FRAMES
from tck.devices import Device
from tck.errors import TckError
from tck.files import PathLike
from tck.gallery.gallery import Gallery
from tck.gallery.samples import Samples, bounded_sample
from tck.gallery.spread import keep_settled, spread_matrix
from tck.media.labels import class_names, read_labelled
from tck.media.tables import class_name
from tck.model import Model, edit_gallery
from tck.progress import Progress, silent
from tck.recogniser import Recogniser
from tck.survey import embed_items

log = logging.getLogger(__name__)


def add(model: PathLike, labelled: PathLike, *, device: Device = "auto", progress: Progress = silent) -> dict[str, Any]:
    """Enrols new classes, or more of old ones, and spreads them over the model's footage. Returns its `info`."""

    def change(loaded: Model) -> Gallery:
        old, settings = loaded.gallery, loaded.config.gallery
        if old.softmax is not None:
            raise TckError(f"{model}: classifies by a softmax, which only training can change. Train again.")
        items = read_labelled(Path(labelled), loaded.config.multi_label)
        classes = old.classes + [name for name in class_names(items) if name not in old.classes]
        recogniser = Recogniser(loaded, device)
        new = embed_items(recogniser, items, classes, [], progress)
        if old.classes:
            _warn_of_lookalikes(recogniser, new, classes)
        samples = old.samples.join(_without_repeats(new, old.samples))
        labels = keep_settled(samples, old.labels[:, 0], spread_matrix(samples)) if settings.spread else samples.given
        gallery = dataclasses.replace(old, classes=classes, samples=samples, labels=labels)
        # Keeps the model bounded however many clips are added, but never takes a class's last frame.
        rows = np.union1d(
            bounded_sample(samples.span, samples.clip >= 0, 2 * SAMPLE_FRAMES),
            np.unique(labels[:, 0], return_index=True)[1],
        )
        return gallery.take(rows).enrolled(settings)

    edit_gallery(model, change)
    return info(model)


def _without_repeats(new: Samples, old: Samples) -> Samples:
    """Adding the same picture with the same label twice changes nothing."""
    held = set(zip(old.thumbnail.tolist(), old.given[:, 0].tolist(), strict=True))
    keys = zip(new.thumbnail.tolist(), new.given[:, 0].tolist(), strict=True)
    return new.take(np.flatnonzero([key not in held for key in keys]))


def _warn_of_lookalikes(recogniser: Recogniser, new: Samples, classes: list[str]) -> None:
    verdicts = recogniser.voter.vote(new.embedding).label
    for number in range(recogniser.voter.classes, len(classes)):
        taken_for = verdicts[(new.given == number).any(axis=1)]
        other, count = Counter(taken_for.tolist()).most_common(1)[0]
        if other >= 0 and 2 * count >= len(taken_for):
            log.warning(
                "%r is too like %r to be told apart reliably. Film both and train again.",
                classes[number],
                classes[other],
            )


def remove(model: PathLike, classes: str | Iterable[str]) -> dict[str, Any]:
    """Deletes the classes and what was labelled with them. Footage that they had spread to stays, unlabelled."""
    names = [class_name(name) for name in ([classes] if isinstance(classes, str) else classes)]

    def change(loaded: Model) -> Gallery:
        old = loaded.gallery
        for name in names:
            if name not in old.classes:
                raise TckError(f"{model}: has no class {name!r}. tck info lists its classes.")
        staying = np.array([name not in names for name in old.classes], bool)
        if staying.sum() < 2:
            raise TckError(f"{model}: would be left with fewer than two classes. Add others first.")
        number = np.append(np.where(staying, np.cumsum(staying) - 1, -1), -1)  # the last entry maps the padding

        def renumbered(labels: np.ndarray) -> np.ndarray:
            return -np.sort(-number[labels], axis=1).astype(np.int32)

        given = renumbered(old.samples.given)
        gallery = dataclasses.replace(
            old,
            classes=[name for name in old.classes if name not in names],
            samples=dataclasses.replace(old.samples, given=given),
            labels=renumbered(old.labels),
            softmax=None if old.softmax is None else old.softmax[:, staying],
        )
        rows = np.flatnonzero((given[:, 0] >= 0) | (old.samples.given[:, 0] < 0))
        return gallery.take(rows).enrolled(loaded.config.gallery)

    edit_gallery(model, change)
    return info(model)
