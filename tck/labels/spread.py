"""Spreading labels from photos into footage, a whole track at a time."""

from itertools import pairwise

import numpy as np

from tck.base.neighbours import Index, unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.labels.walk import Graph
from tck.media.images import THUMBNAIL_SIZE, fit

LIKELY = 0.25  # the chance from which a track takes its likeliest class, unless "unknown" is likelier
CLOSE = 0.15  # squared distance between unit vectors, within which two pictures show the same view
SAME_PICTURE = 6.0  # root mean square of grey levels between two thumbnails that differ only by compression
CERTAIN_CUT = 4.0  # seam strength; a weaker cut may be only a sudden change of viewpoint


def spread(examples: Examples, vectors: np.ndarray, likely: float = LIKELY) -> Examples:
    """The examples with their labels spread afresh. The user's own never change."""
    labels = np.full(len(examples), -1)
    sureness = np.zeros(len(examples))
    if graph := graph_of(examples, vectors):
        for track, chances in zip(graph.tracks, graph.walk()[1], strict=True):
            if chances.max() > max(likely, 1 - chances.sum()):
                labels[track] = chances.argmax()
                sureness[track] = chances.max()
    return examples.with_reach(labels, sureness)


def spread_further(examples: Examples, vectors: np.ndarray) -> Examples:
    """As `spread`, but footage keeps the label that it has, unless a photo of another class is a frame of it.

    A trained network can put an unknown thing right beside what it knows, so nearness alone proves no claim.
    """
    fresh = spread(examples, vectors)
    labels = fresh.labels[:, 0]
    moved = (examples.reached >= 0) & (labels != examples.reached)
    is_labelled_photo = ~examples.is_frame & (examples.given[:, 0] >= 0)
    frames = np.flatnonzero(~is_labelled_photo & ~examples.is_other)
    photos = np.flatnonzero(is_labelled_photo & np.isin(labels, labels[moved]))
    if len(photos):
        nearest = frames[Index(vectors[frames]).nearest(vectors[photos])[1][:, 0]]
        for photo, frame in zip(photos[moved[nearest]].tolist(), nearest[moved[nearest]].tolist(), strict=True):
            first, second = (fit(image, THUMBNAIL_SIZE).astype(float) for image in examples.images([photo, frame]))
            if np.sqrt(np.mean((first - second) ** 2)) < SAME_PICTURE:
                moved[(examples.track == examples.track[frame]) & (labels == labels[photo])] = False
    return examples.with_reach(
        np.where(moved | (labels == examples.reached), examples.reached, labels),
        np.where(moved | (labels == examples.reached), examples.sureness, fresh.sureness),
    )


def graph_of(examples: Examples, vectors: np.ndarray) -> Graph | None:
    """None if there is no label to spread, or no footage to take one. Other things count as one more class."""
    given = np.where(examples.is_other, len(examples.classes), examples.given[:, 0])
    points = unit(vectors)
    every = runs(examples.track)
    sources = [rows for rows in every if given[rows[0]] >= 0]
    if not examples.classes or len(sources) == len(every):
        return None
    pieces = runs(np.cumsum(_missed_cuts(examples, points) | (np.diff(examples.track, prepend=0) != 0)))
    tracks = [rows for rows in pieces if given[rows[0]] < 0]
    new_shot = (np.diff(examples.clip, prepend=-1) == 0) & (np.diff(examples.shot, prepend=-1) != 0)
    doubtful = np.append(new_shot & (examples.seam < CERTAIN_CUT), False)
    firsts, lasts = np.array([(rows[0], rows[-1]) for rows in tracks]).T
    labels = given[[rows[0] for rows in sources]]
    is_doubtful = doubtful[firsts] | doubtful[lasts + 1]
    return Graph(points, sources, labels, len(examples.classes), tracks, examples.clip[firsts], is_doubtful)


def _missed_cuts(examples: Examples, points: np.ndarray) -> np.ndarray:
    """Where photos of two classes lie in one track, and some step between them is longer than either lies from it."""
    cuts = np.zeros(len(points), bool)
    given = examples.given[:, 0]
    photos = np.flatnonzero(~examples.is_frame & (given >= 0))
    if not len(photos):
        return cuts
    frames = np.flatnonzero(examples.is_open)
    gaps, nearest = (found[:, 0] for found in Index(points[frames]).nearest(points[photos]))
    rows = frames[nearest]
    steps = np.sum(np.diff(points, axis=0, prepend=points[:1]) ** 2, axis=1)
    for track in np.unique(examples.track[rows]):
        inside = np.flatnonzero(examples.track[rows] == track)
        if len(set(given[photos[inside]].tolist())) < 2:
            continue
        longest = steps[examples.track == track][1:].max(initial=0)
        inside = inside[gaps[inside] < max(longest, CLOSE / 4)]
        for first, second in pairwise(inside[np.argsort(rows[inside], kind="stable")]):
            left = rows[first]
            right = rows[second]
            if given[photos[first]] == given[photos[second]] or left == right:
                continue
            if max(gaps[first], gaps[second]) < max(steps[left + 1 : right + 1].max(), CLOSE / 4):
                lean = np.cumsum(points[left:right] @ (points[left] - points[right]))
                likeness = (lean - lean.min()) / (np.ptp(lean) + 1e-9)
                cuts[left + 1 + np.argmax(examples.seam[left + 1 : right + 1] + likeness)] = True
    return cuts
