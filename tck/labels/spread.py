"""Spreading labels from photos into footage, a whole track at a time."""

from itertools import pairwise

import numpy as np

from tck.base.neighbours import Index, unit
from tck.data.examples import Examples
from tck.data.runs import runs
from tck.labels.sameness import is_photo_of
from tck.labels.walk import Graph

LIKELY = 0.25  # the chance from which a track takes its likeliest class, unless "unknown" is likelier
CLOSE = 0.15  # squared distance between unit vectors, within which two pictures show the same view


def spread(examples: Examples, vectors: np.ndarray, likely: float = LIKELY, keep: bool = False) -> Examples:
    """The examples with their labels spread afresh. The user's own never change.

    With `keep`, footage keeps the label that it has, unless a labelled photo is a frame of it. A trained network can
    put an unknown thing right beside what it knows, so nearness alone proves no claim.
    """
    labels = np.where(keep, examples.reached, -1)
    sureness = examples.sureness.copy()
    if graph := graph_of(examples, vectors):
        answers = answered_tracks(examples, graph)
        for track, chances, answer in zip(graph.tracks, graph.walk()[1], answers, strict=True):
            if answer.any():
                labels[track] = answer.argmax()
                sureness[track] = 1
            elif chances.max() > max(likely, 1 - chances.sum()):
                free = track[labels[track] < 0]
                labels[free] = chances.argmax()
                sureness[free] = chances.max()
    return examples.with_reach(labels, sureness)


def answered_tracks(examples: Examples, graph: Graph) -> np.ndarray:
    """[tracks, classes]: whether a photo of that class, and none of another, is one of the track's own frames."""
    answers = np.zeros((len(graph.tracks), graph.classes), bool)
    frames = np.concatenate(graph.tracks)
    track_of_frame = np.repeat(np.arange(len(graph.tracks)), [*map(len, graph.tracks)])
    photos = np.flatnonzero(~examples.is_frame & (examples.given[:, 0] >= 0))
    if not len(photos):
        return answers
    gaps, nearest = (found[:, 0] for found in Index(graph.points[frames]).nearest(graph.points[photos]))
    claims = np.column_stack([track_of_frame[nearest], examples.given[photos, 0]])
    # Decoding takes time, and of a class's photos only the nearest to a track can be a frame of it.
    by_gap = np.argsort(gaps, kind="stable")
    for at in by_gap[np.unique(claims[by_gap], axis=0, return_index=True)[1]]:
        frame = frames[nearest[at]]
        if examples.is_frame[frame] and is_photo_of(*examples.images([int(photos[at]), frame])):
            answers[tuple(claims[at])] = True
    return np.asarray(answers & (answers.sum(axis=1, keepdims=True) == 1))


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
    return Graph(points, sources, given[[rows[0] for rows in sources]], len(examples.classes), tracks)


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
