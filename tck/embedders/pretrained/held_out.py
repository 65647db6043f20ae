"""Trials on what a fit has not seen: the discriminant is fitted again, without some photos, footage or classes."""

from collections.abc import Callable

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.detections import Detections
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.embedders.pretrained.discriminant import things_of
from tck.heads.calibrator import Trials
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.heads.vote import Vote

FOLDS = 3
UNTAUGHT_FOLDS = 2  # each leaves out a quarter of the classes
MOST_QUERIES = 500  # a fold


def held_out_trials(
    examples: Examples,
    vectors_without: Callable[[np.ndarray], np.ndarray],
    settings: HeadSettings,
    try_taught: bool,
    progress: Progress,
) -> Trials:
    """`vectors_without` gives every row's vector, from a fit that lacks the rows of its mask.

    A photo or clip that is a fair test weighs 1 in all. With no labels yet, each track stands in for a class.
    """
    has_labels = bool(examples.classes)
    if not has_labels:
        examples = examples.relabelled([(str(thing),) for thing in things_of(examples)])
    labels = examples.labels
    fold, separate = _folds(examples)

    def tried(hidden: np.ndarray) -> tuple[np.ndarray, Detections]:
        vectors = vectors_without(hidden)
        seen = np.flatnonzero(~hidden & (labels[:, 0] >= 0))
        entries = seen[Gallery.enrol(examples.take(seen), vectors[seen], settings.per_class).entries]
        head = Vote(examples.classes, vectors[entries], labels[entries], settings)
        queries = np.flatnonzero(hidden)[:: hidden.sum() // MOST_QUERIES + 1]
        return queries, head.vote(vectors[queries])

    known = [np.zeros((0, 5))]
    untaught = [np.zeros((0, 3))]
    labelled = labels[:, 0] >= 0
    numbers = range(0 if try_taught else FOLDS, FOLDS + UNTAUGHT_FOLDS)
    for number in counted(numbers, len(numbers), "Testing", progress):
        hidden = fold == number if number < FOLDS else ((labels >= 0) & (labels % 4 == number - FOLDS)).any(axis=1)
        if not 0 < hidden.sum() < labelled.sum():
            continue
        rows, votes = tried(hidden)
        if number >= FOLDS:
            untaught.append(votes.evidence)
            continue
        _, example, sizes = np.unique(examples.track[rows], return_inverse=True, return_counts=True)
        right = (votes.best[:, None] == labels[rows]).any(axis=1)
        known.append(np.column_stack([votes.evidence, right, (separate[rows] & has_labels) / sizes[example]]))
    table = np.concatenate(known)
    return Trials(table[:, :3], table[:, 3] > 0, table[:, 4], np.concatenate(untaught))


def _folds(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Each row's fold or -1, and whether it is a fair test: labelled by the user, as another of its class is.

    A class with one such example can only hold out that photo from its footage, or a third of each track.
    Of that third, only a finder's copies are fair, since they are in other scenes.
    """
    fold = np.full(len(examples), -1)
    separate = np.zeros(len(examples), bool)
    given = examples.given[:, 0]
    labels = examples.labels[:, 0]
    for number in range(len(examples.classes)):
        own = np.flatnonzero(labels == number)
        tracks = [own[run] for run in runs(examples.track[own])]
        own_tracks = [rows for rows in tracks if given[rows[0]] >= 0]
        if len(own_tracks) > 1:
            for at, rows in enumerate(own_tracks):
                fold[rows] = (number + at) % FOLDS
                separate[rows] = True
        elif len(own) > 1:
            for rows in tracks:
                _, moment = np.unique(examples.origin[rows], return_inverse=True)  # a copy goes with its frame
                fold[rows] = (number + FOLDS * moment // (moment.max() + 1)) % FOLDS
                separate[rows] = examples.is_copy[rows] & (moment.max() + 1 >= FOLDS)
    return fold, separate
