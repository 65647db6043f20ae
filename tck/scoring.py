"""Running a model over labelled pictures, and the figures that come of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tck.errors import OnError, TckError, skipping
from tck.gallery.vote import UNKNOWN, Votes
from tck.media.images import read_image, thumbnail
from tck.media.labels import Item, read_labelled
from tck.progress import Progress
from tck.recogniser import Crop, Recogniser, cropped

CONFUSIONS = 10


@dataclass(frozen=True)
class Scored:
    classes: list[str]
    items: list[Item]  # one for each picture
    embedding: np.ndarray
    votes: Votes
    truth: np.ndarray  # [pictures, classes]; all False for a class that the model lacks
    thumbnails: list[bytes]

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
    recogniser: Recogniser,
    labelled: Path,
    crop: Crop | None,
    on_error: OnError,
    progress: Progress,
    with_thumbnails: bool = False,
) -> Scored:
    model, voter = recogniser.model, recogniser.voter
    items, seen = read_labelled(labelled, model.config.multi_label), list[Item]()
    thumbnails: list[bytes] = []

    def images() -> Iterator[np.ndarray]:
        for item, image in pictures(items, on_error):
            with skipping(on_error):
                region = cropped(image, crop, item.path)
                seen.append(item)
                thumbnails.extend([thumbnail(region)] if with_thumbnails else [])
                progress("Recognising", len(seen), max(len(seen), len(items)), "")
                yield region

    embedding = recogniser.embed(images())
    if not seen:
        raise TckError(f"{labelled}: has no picture that could be used.")
    classes = model.gallery.classes
    truth = np.array([[name in item.labels for name in classes] for item in seen])
    return Scored(classes, seen, embedding, voter.vote(embedding), truth, thumbnails)


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    """VOC 2007's: the mean, over 11 levels of recall, of the best precision at or beyond that level."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=np.inf))  # tied scores count together
    hits = np.cumsum(truth[order])[ends]
    precision = hits / (ends + 1)
    return float(np.mean([precision[10 * hits >= level * hits[-1]].max() for level in range(11)]))


def auroc(known: np.ndarray, strangers: np.ndarray) -> float:
    """The chance that a known thing gets more confidence than a stranger."""
    ranked = np.sort(strangers)
    return float(
        (np.searchsorted(ranked, known, "left") + np.searchsorted(ranked, known, "right")).mean() / 2 / len(ranked)
    )


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def summarise(scored: Scored, multi_label: bool) -> dict[str, Any]:
    known, right, votes, truth = scored.known, scored.right, scored.votes, scored.truth
    accepted = votes.label != UNKNOWN
    per_class = {
        name: {"accuracy": _mean(right[truth[:, at]]), "count": int(truth[:, at].sum())}
        | ({"average_precision": average_precision(votes.scores[:, at], truth[:, at])} if multi_label else {})
        for at, name in enumerate(scored.classes)
        if truth[:, at].any()
    }
    mistakes = Counter((int(truth[row].argmax()), int(votes.best[row])) for row in np.flatnonzero(known & ~right))
    summary = {
        "accuracy": _mean(right[known]),
        "mean_class_accuracy": _mean([entry["accuracy"] for entry in per_class.values()]),
        "count": int(known.sum()),
        "coverage": _mean(accepted[known]),
        "accepted_accuracy": _mean(right[known & accepted]),
        "unknown_count": int((~known).sum()),
        "unknown_accepted": int(accepted[~known].sum()),
        "auroc": auroc(votes.confidence[known], votes.confidence[~known]) if 0 < known.mean() < 1 else None,
        "per_class": per_class,
        "confusions": [
            {"label": scored.classes[label], "predicted": scored.classes[predicted], "count": count}
            for (label, predicted), count in mistakes.most_common(CONFUSIONS)
        ],
    }
    if multi_label:
        summary["mean_average_precision"] = _mean([entry["average_precision"] for entry in per_class.values()])
    return summary
