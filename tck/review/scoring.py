"""Running a model over labelled pictures, and the figures that come of it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.progress import Progress
from tck.data.inputs import Item, class_names
from tck.data.pictures import photo_key
from tck.data.sources import source_keys_of
from tck.errors import OnError, TckError, skipping
from tck.formats.labelled import read_labelled
from tck.formats.splits import Part
from tck.heads.head import UNKNOWN, Head, Votes
from tck.locate.locator import Crop
from tck.media.images import read_image, thumbnail
from tck.model.model import Model
from tck.model.recogniser import Recogniser

log = logging.getLogger(__name__)

CONFUSIONS = 10


@dataclass(frozen=True)
class Scored:
    head: Head
    items: list[Item]  # one for each picture
    embedding: np.ndarray
    votes: Votes
    truth: np.ndarray  # [pictures, classes]; all False for a class that the model lacks
    thumbnails: list[bytes]
    own: int  # of the pictures, that the model was given
    finds: Sequence[Sequence[str]] = ()  # if the model finds things: for each picture, the names of what it found

    @property
    def known(self) -> np.ndarray:
        return np.asarray(self.truth.any(axis=1))

    @property
    def right(self) -> np.ndarray:
        return self.truth[np.arange(len(self.truth)), self.votes.best]


def pictures(items: Sequence[Item], on_error: OnError = None) -> Iterator[tuple[Item, np.ndarray]]:
    """Each photo, labelled moment and sampled frame of a labelled clip, at full size."""
    for path, group in groupby(sorted(items, key=lambda item: item.path), key=lambda item: item.path):
        moments = {item.time: item for item in group}
        whole = moments.pop(None, None)
        with skipping(on_error):
            if whole and not whole.is_clip:
                yield whole, read_image(path)
                continue
            from tck.media.video import frames_at, sampled_frames

            for frame in sampled_frames(path) if whole else ():
                yield Item(path, whole.labels if whole else (), frame.time), frame.pixels()
            for time, image in frames_at(path, [time for time in moments if time is not None]) if moments else ():
                yield moments[time], image


def score(
    model: Model,
    labelled: Path,
    device: Device,
    crop: Crop | str | None,
    on_error: OnError,
    progress: Progress,
    with_thumbnails: bool = False,
    part: Part = "test",
) -> Scored:
    model.require_classes()
    recogniser = Recogniser.of(model, device, crop)
    items = read_labelled(labelled, model.config["multi_label"], part)
    seen = list[Item]()
    thumbnails = list[bytes]()
    keys = list[int]()
    finds = list[list[str]]()

    def images() -> Iterator[np.ndarray]:
        for item, image in pictures(items, on_error):
            with skipping(on_error):
                region = recogniser.locator.subject(image, item.path)
                if model.finds:
                    finds.append([thing.label for thing in recogniser.find_in(image, item.name) if thing.label])
                seen.append(item)
                keys.append(photo_key(image))
                thumbnails.extend([thumbnail(region)] if with_thumbnails else [])
                progress("Recognising", len(seen), max(len(seen), len(items)), "")
                yield region

    embedding = recogniser.embedder.embed(images())
    if not seen:
        raise TckError(f"{labelled}: has no picture that could be used.")
    truth = np.array([[name in item.labels for name in model.classes] for item in seen])
    if not truth.any() and part == "test":
        found, known = (", ".join(map(repr, names[:3])) for names in (class_names(seen), model.classes))
        log.warning(
            "%s: has no picture of any of the model's classes, so no accuracy. It has %s; the model %s.",
            labelled,
            found,
            known,
        )
    own_keys = set(model.own_keys)
    own = sum(
        key in own_keys or (item.time is not None and not own_keys.isdisjoint(source_keys_of(item.path)))
        for key, item in zip(keys, seen, strict=True)
    )
    if own:
        log.warning(
            "%s: %d of these %d pictures are the model's own, which flatters it. Use new ones.",
            labelled,
            own,
            len(seen),
        )
    return Scored(model.head, seen, embedding, model.head.vote(embedding), truth, thumbnails, own, finds)


def _auroc(known: np.ndarray, confidence: np.ndarray) -> float:
    """The chance that a known thing gets more confidence than a stranger. A tie counts half."""
    strangers = np.sort(confidence[~known])
    below = np.searchsorted(strangers, confidence[known], "left") + np.searchsorted(
        strangers, confidence[known], "right"
    )
    return float(below.mean() / 2 / len(strangers))


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def summarise(scored: Scored) -> dict[str, Any]:
    known = scored.known
    right = scored.right
    votes = scored.votes
    truth = scored.truth
    accepted = votes.label != UNKNOWN
    per_class = {
        name: {"accuracy": _mean(right[truth[:, at]]), "count": int(truth[:, at].sum())}
        | scored.head.figures(votes.scores[:, at], truth[:, at])
        for at, name in enumerate(scored.head.classes)
        if truth[:, at].any()
    }
    mistakes = Counter((int(truth[row].argmax()), int(votes.best[row])) for row in np.flatnonzero(known & ~right))
    summary = {
        "accuracy": _mean(right[known]),
        "mean_class_accuracy": _mean([entry["accuracy"] for entry in per_class.values()]),
        "count": int(known.sum()),
        "own_count": scored.own,
        "coverage": _mean(accepted[known]),
        "accepted_accuracy": _mean(right[known & accepted]),
        "mean_confidence": _mean(votes.confidence[known]),
        "unknown_count": int((~known).sum()),
        "unknown_accepted": int(accepted[~known].sum()),
        "auroc": _auroc(known, votes.confidence) if 0 < known.mean() < 1 else None,
        "per_class": per_class,
        "confusions": [
            {"label": scored.head.classes[label], "predicted": scored.head.classes[predicted], "count": count}
            for (label, predicted), count in mistakes.most_common(CONFUSIONS)
        ],
    }
    for name in scored.head.figure_names:
        summary[f"mean_{name}"] = _mean([entry[name] for entry in per_class.values()])
    return summary
