"""Labels that look wrong: photos that sit with another class, in the embedding or in the footage."""

from dataclasses import dataclass

import numpy as np

from tck.base.neighbours import Index, blocks, squared_distances, unit
from tck.data.examples import Examples
from tck.labels.spread import CLOSE

DOUBTFUL = 0.07  # a leaning that about one right label in thirty reaches, and most wrong ones do


@dataclass(frozen=True)
class Doubt:
    row: int
    rival: int  # a sample of the class that it looks like
    strength: float


def _leanings(points: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`: from -1 (plainly with its own class) to 1 (plainly with another), and that rival."""
    leaning = np.zeros(len(rows), np.float32)
    rival = np.zeros(len(rows), np.int64)
    order = np.argsort(labels, kind="stable")[(labels < 0).sum() :]  # so that each class is one run of columns
    ordered = points[order]
    place = np.zeros(len(points), np.int64)
    norms = np.einsum("ij,ij->i", ordered, ordered)
    place[order] = np.arange(len(order))
    for label in np.unique(labels[rows]):
        members = np.flatnonzero(labels[rows] == label)
        own = slice(*np.searchsorted(labels[order], [label, label + 1]))
        for part in (members[block] for block in blocks(len(members), len(order))):
            distances = squared_distances(points[rows[part]], ordered, norms)
            distances[np.arange(len(part)), place[rows[part]]] = np.inf
            near = np.sqrt(distances[:, own].min(axis=1))
            distances[:, own] = np.inf
            nearest = distances.argmin(axis=1)
            far = np.sqrt(distances[np.arange(len(part)), nearest])
            comparable = np.isfinite(near) & np.isfinite(far)
            near = np.where(comparable, near, 1)
            far = np.where(comparable, far, 1)
            leaning[part] = (near - far) / (near + far + 1e-6)
            rival[part] = order[nearest]
    return leaning, rival


def _outvoted(examples: Examples, vectors: np.ndarray, rows: np.ndarray) -> dict[int, int]:
    """The places in `rows` of photos alone of their class in a track where others agree, each with one of those others.

    A wrong label spreads to the frames around its photo, which then vouch for it; other photos do not.
    """
    frames = np.flatnonzero(examples.is_frame)
    if not len(frames) or not len(rows):
        return {}
    distance, nearest = Index(unit(vectors[frames])).nearest(unit(vectors[rows]))
    home = np.where(distance[:, 0] < CLOSE, examples.track[frames[nearest[:, 0]]], -1)
    rivals: dict[int, int] = {}
    for track in np.unique(home[home >= 0]):
        places = np.flatnonzero(home == track)
        _, first, counts = np.unique(examples.given[rows[places], 0], return_index=True, return_counts=True)
        if counts.max() > 1:
            rivals |= dict.fromkeys(places[first[counts == 1]].tolist(), int(rows[places[first[counts.argmax()]]]))
    return rivals


def labelled_photos(examples: Examples) -> np.ndarray:
    return np.flatnonzero(~examples.is_frame & ((examples.given >= 0).sum(axis=1) == 1))


def suspicion(examples: Examples, vectors: np.ndarray) -> np.ndarray:
    """Each sample's leaning towards another class; 0 for frames."""
    rows = labelled_photos(examples)
    result = np.zeros(len(examples), np.float32)
    result[rows] = _leanings(vectors, examples.labels[:, 0], rows)[0]
    return result


def find_doubts(examples: Examples, vectors: np.ndarray) -> list[Doubt]:
    """A network ends by learning even wrong labels, so what it thought early in training counts too."""
    rows = labelled_photos(examples)
    now, rivals = _leanings(vectors, examples.labels[:, 0], rows)
    strength = np.maximum(now, examples.suspicion[rows])
    for at, rival in _outvoted(examples, vectors, rows).items():
        strength[at] = 1
        rivals[at] = rival
    order = np.argsort(-strength, kind="stable")
    return [Doubt(int(rows[at]), int(rivals[at]), float(strength[at])) for at in order if strength[at] > DOUBTFUL]
