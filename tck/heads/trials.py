"""Trying a head on vectors whose labels are known, as evidence for its Calibrator."""

import dataclasses

import numpy as np

from tck.base.neighbours import blocks
from tck.data.examples import Examples
from tck.data.runs import positions, runs
from tck.heads.calibrator import Calibrator, Trials
from tck.heads.gallery import Gallery
from tck.heads.head import Head
from tck.heads.vote import Vote

NEIGHBOUR_SECONDS = 0.5


def calibrated(head: Head, gallery: Gallery, prior: Calibrator) -> Head:
    """Fitted afresh from `prior`, so that a change which is taken back leaves no trace."""
    if head.calibrator.from_service:
        return head
    return dataclasses.replace(head, calibrator=prior.fitted(trials_of(head, gallery)))


def trials_of(head: Head, gallery: Gallery) -> Trials:
    """Each probe is tried twice: with its neighbours in time hidden, and with its whole class hidden."""
    head = dataclasses.replace(head, others=head.others[:0])  # or showing more of those would lower the threshold
    examples = gallery.examples
    rows = positions(gallery.probe_keys, examples.key)
    usable = examples.labels[rows, 0] >= 0
    probes = gallery.probes[usable]
    rows = rows[usable]
    truth = examples.labels[rows]
    taught = np.zeros((len(rows), 3))
    right = np.zeros(len(rows), bool)
    for part in blocks(len(probes), len(gallery.entries)):
        own = (head.labels[None] == truth[part, 0, None, None]).any(axis=2)
        near = neighbours_in_time(examples, rows[part], gallery.entries)
        near[~(own & ~near).any(axis=1)] = False  # a class of one picture has nothing else to be known by
        found = head.vote(probes[part], near)
        taught[part] = found.evidence
        right[part] = (found.best[:, None] == truth[part]).any(axis=1)
    return Trials(taught, right, np.ones(len(rows)), as_if_untaught(head, probes, truth[:, 0])).discounted()


def as_if_untaught(head: Head, embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The evidence on each embedding if its class had never been enrolled."""
    by_knn = Vote(head.classes, head.points, head.labels, head.settings, blind=head.blind, sureness=head.sureness)
    found = [np.zeros((0, 3))]
    for part in blocks(len(embeddings), len(head.points)):
        own = (head.labels[None] == labels[part, None, None]).any(axis=2)
        found.append(by_knn.vote(embeddings[part], own).evidence[~own.all(axis=1)])
    return np.concatenate(found)


def neighbours_in_time(examples: Examples, rows: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """[rows, entries]: whether the entry is the row itself, or a frame too near it to be a fair test."""
    length = np.zeros(len(examples))
    for track in runs(examples.track):
        length[track] = np.nan_to_num(np.ptp(examples.time[track]))
    window = np.minimum(NEIGHBOUR_SECONDS, length[rows] / 4)[:, None]
    apart = np.nan_to_num(np.abs(examples.time[rows][:, None] - examples.time[entries]))
    return (examples.track[rows][:, None] == examples.track[entries]) & (apart <= window)
