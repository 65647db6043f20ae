"""Visits: tracks that look unlike the rest in one shared way, as under a new person, place or light.

Footage of other things looks unlike it too. The two are told apart by taking the shared shift away. Tracks of the
user's things then differ from each other as the classes do, and so each points towards a class. Others point nowhere.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tck.base.neighbours import unit

# These are cosines, in a space that is white within tracks.
TO_JOIN = (0.25, 0.35)  # between a track and the shift: at first, while that is only a guess, and in the end
SHARED = 0.45  # and between the members and the shift, on average
POINTED = 0.22  # between most of a visit's tracks and their nearest class; other things reach about half of it
FAINT = 0.1  # and below which one track of a visit is some other thing, and gets no label from it
STRAGGLING = 0.08  # between the shift and a track without a label, which may still join a visit that has been found
POINTED_STRAGGLER = 0.15  # if it has this with its nearest class

KINDRED = 0.3  # a class that leans this far towards a group, beside its members, explains why its own tracks do
MOSTLY = 0.5  # of a group, that neither their class explains nor the user has labelled
NEWS = 0.4  # of its tracks, that must point to a class which they do not have yet; else the shift did no harm
FEWEST_TRACKS = 6  # of a visit, that have no label of their own; fewer cannot show what they share
FEWEST_CLASSES = 4  # that they point towards, if there are as many; one or two other things can do so by chance
RUN = 10  # tracks in a row, whose mean is tried as a shift
MOST_TRIES = 8  # of each way of looking for a shift
ROUNDS = 5  # in which a group's shift and members settle


@dataclass(frozen=True)
class Visit:
    members: np.ndarray  # of the points
    at_home: np.ndarray  # the labelled points that are not members
    ours: np.ndarray  # the members that point towards some class

    def taken_out_of(self, points: np.ndarray) -> np.ndarray:
        """Centred on those at home, and with nothing left in the direction of the shift."""
        centred = points - points[self.at_home].mean(axis=0)
        shift = unit(centred[self.members].mean(axis=0))
        return np.asarray(centred - np.outer(centred @ shift, shift))


def visits_among(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray, folders: np.ndarray) -> Iterator[Visit]:
    """For each photo or track: a vector, its class so far or -1, and a number for the folder that it came from."""
    is_free = np.ones(len(points), bool)
    shifts = list(_likely_shifts(points, labels, is_open))
    # The largest comes first, since one part of a visit also shares a shift, and would leave the rest at home.
    along = partial(_visit_along, points=points, labels=labels, is_open=is_open, folders=folders, is_free=is_free)
    while found := [*filter(None, map(along, shifts))]:
        visit = max(found, key=lambda visit: len(visit.members))
        is_free[visit.members] = False
        yield visit


def _visit_along(
    shift: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    is_open: np.ndarray,
    folders: np.ndarray,
    is_free: np.ndarray,
) -> Visit | None:
    is_labelled = (labels >= 0) & is_free
    sharing = _sharing(shift, points, is_labelled, is_free)
    if not len(sharing):
        return None
    leans = _leans(points, sharing, np.setdiff1d(np.flatnonzero(is_labelled), sharing))
    members = sharing[~_is_kin(sharing, np.where(is_free, labels, -1), leans)]
    at_home = np.setdiff1d(np.flatnonzero(is_labelled), members)
    classes = np.unique(labels[at_home])
    # A track that has been given a class of its own, among them all, was not lost.
    is_lost = is_open[members] & ((labels[members] < 0) | (np.bincount(labels[members] + 1)[labels[members] + 1] > 1))
    if is_lost.sum() < FEWEST_TRACKS or is_open[members].sum() < MOSTLY * len(sharing) or len(classes) < 2:
        return None

    level = unit(Visit(members, at_home, members).taken_out_of(points))
    centres = unit(np.stack([level[at_home[labels[at_home] == own]].mean(axis=0) for own in classes]))
    likeness = level @ centres.T
    pointing = likeness.max(axis=1)
    pointed_at = classes[likeness.argmax(axis=1)]
    is_varied = len(set(pointed_at[members[pointing[members] >= POINTED]])) >= min(FEWEST_CLASSES, len(classes))
    is_news = np.mean((pointed_at != labels)[members[is_open[members]]]) >= NEWS
    if np.median(pointing[members]) < POINTED or not is_varied or not is_news:
        return None
    leans = _leans(points, members, at_home)
    is_straggler = is_open & (labels < 0) & (leans > STRAGGLING) & (pointing > POINTED_STRAGGLER)
    # One that has a label may have it from the rest of the visit, or be at home. The company that it came in tells.
    is_among = np.bincount(folders[members], minlength=folders.max() + 1) > MOSTLY * np.bincount(folders)
    members = np.union1d(members, np.flatnonzero(is_free & (is_straggler | (is_among[folders] & (leans > 0)))))
    return Visit(members, np.setdiff1d(at_home, members), members[pointing[members] >= FAINT])


def _leans(points: np.ndarray, members: np.ndarray, at_home: np.ndarray) -> np.ndarray:
    """Each point's cosine with the way from those at home to the members."""
    directions = unit(points - points[at_home].mean(axis=0))
    return np.asarray(directions @ unit(directions[members].mean(axis=0)))


def _is_kin(members: np.ndarray, labels: np.ndarray, leans: np.ndarray) -> np.ndarray:
    """Which members lie where they do because of their class: the rest of it leans that way too, or there is none.

    Classes that are alike, such as all the juices among cartons, share a direction just as a visit does.
    """
    is_outside = ~np.isin(np.arange(len(labels)), members)
    fellows = [leans[is_outside & (labels == own)] for own in labels[members]]
    is_shared = np.array([not len(rest) or rest.mean() > KINDRED * leans[members].mean() for rest in fellows])
    return np.asarray(is_shared & (labels[members] >= 0))


def _likely_shifts(points: np.ndarray, labels: np.ndarray, is_open: np.ndarray) -> Iterator[np.ndarray]:
    """Towards typical points that have no label. Then towards each run of tracks, since footage arrives in batches,
    and a visit in which the user has answered questions has labels throughout."""
    directions = unit(points - points[labels >= 0].mean(axis=0))
    left = directions[labels < 0]
    for _ in range(MOST_TRIES):
        if len(left):
            typical = left[np.argmax(left @ left.mean(axis=0))]
            yield typical
            left = left[left @ typical < TO_JOIN[1]]
    most = int(np.clip(is_open.sum() // RUN, 1, MOST_TRIES))
    for count in sorted({most, max(most // 2, 1), max(most // 4, 1)}):
        yield from (run.mean(axis=0) for run in np.array_split(directions[is_open], count))


def _sharing(shift: np.ndarray, points: np.ndarray, is_labelled: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """The free points that lie one way from the other labelled ones, near the way of `shift`; or none."""
    is_member = np.zeros(len(points), bool)
    for least in np.linspace(*TO_JOIN, ROUNDS):
        directions = unit(points - points[is_labelled & ~is_member].mean(axis=0))
        is_member = is_free & (directions @ unit(shift) >= least)
        if not is_member.any() or not (is_labelled & ~is_member).any():
            return np.zeros(0, np.int64)
        shift = directions[is_member].mean(axis=0)
    return np.flatnonzero(is_member & (np.linalg.norm(shift) >= SHARED))
