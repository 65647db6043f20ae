"""Spreading labels from photos into footage: to the frame most like each, along its span, and to look-alikes."""

import math
from itertools import pairwise

import numpy as np

from tck.gallery.samples import Samples, runs
from tck.neighbours import Index, blocks, squared_distances, unit

# Squared distances between unit embeddings.
PHOTO_REACH = 0.35
SPAN_REACH = 0.25
CLEAR_LEAD = 0.5  # the nearest class must be this much nearer than the next
CERTAIN_CUT = 4.0  # seam strength
ROUNDS = 3


def spread_labels(samples: Samples) -> np.ndarray:
    """A class number for each sample, or -1 where no label reaches. The user's own labels never change."""
    labels = samples.given[:, 0].copy()
    if not ((samples.clip >= 0) & (labels < 0)).any() or not (labels >= 0).any():
        return labels
    points = unit(samples.embedding)
    spans = [span for span in runs(samples.span) if samples.clip[span[0]] >= 0 and labels[span[0]] < 0]
    anchor, distance = _anchors(points, labels, samples.clip >= 0)
    for span in spans:
        labels[span] = _along_span(points[span], anchor[span], distance[span], samples.seam[span])
    for _ in range(ROUNDS):
        spans = [span for span in spans if labels[span[0]] < 0]
        if not spans or not _grow(samples, points, labels, spans):
            break
    return labels


def _anchors(points: np.ndarray, labels: np.ndarray, is_frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label, and the distance, of the photo that claims each frame as its closest."""
    anchor, distance = np.full(len(points), -1), np.full(len(points), np.inf)
    photos, frames = np.flatnonzero(~is_frame & (labels >= 0)), np.flatnonzero(is_frame)
    if len(photos):
        gaps, nearest = (found[:, 0] for found in Index(points[frames]).nearest(points[photos]))
        rivals = Index(points[photos]).nearest(points[frames[nearest]])[1][:, 0]
        for at in np.argsort(-gaps, kind="stable"):
            if gaps[at] < PHOTO_REACH and labels[photos[rivals[at]]] == labels[photos[at]]:
                anchor[frames[nearest[at]]], distance[frames[nearest[at]]] = labels[photos[at]], gaps[at]
    return anchor, distance


def _along_span(points: np.ndarray, anchor: np.ndarray, distance: np.ndarray, seam: np.ndarray) -> np.ndarray:
    """Anchors of two classes in one span mean a missed cut or a slow change: part them where it is likeliest."""
    held = np.flatnonzero((anchor >= 0) & (distance <= 2 * distance.min() + 0.08))
    labels = np.full(len(points), anchor[held[0]] if len(held) else -1)
    for left, right in pairwise(held):
        if anchor[left] != anchor[right]:
            lean = np.cumsum(points[left:right] @ (points[left] - points[right]))
            fit = (lean - lean.min()) / (np.ptp(lean) + 1e-9)
            labels[left + 1 + np.argmax(seam[left + 1 : right + 1] + fit) :] = anchor[right]
    return labels


def class_distances(queries: np.ndarray, points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes among `labels`, and each query's squared distance to the nearest point of each."""
    order = np.flatnonzero(labels >= 0)
    order = order[np.argsort(labels[order], kind="stable")]
    classes, starts = np.unique(labels[order], return_index=True)
    known = points[order]
    parts = [
        np.minimum.reduceat(squared_distances(queries[rows], known), starts, axis=1)
        for rows in blocks(len(queries), len(known))
    ]
    return classes, np.concatenate(parts)


def _grow(samples: Samples, points: np.ndarray, labels: np.ndarray, spans: list[np.ndarray]) -> bool:
    """Labels the spans that clearly look like one class, or plausibly continue a clip about one."""
    classes, distances = class_distances(points[np.concatenate(spans)], points, labels)
    before, changed = labels.copy(), False
    for span, rows in zip(spans, np.split(distances, np.cumsum([len(span) for span in spans])), strict=False):
        # Next to a pan, a span's first frames always resemble the last thing seen; most of it must agree.
        panned = (samples.shot == samples.shot[span[0]]).sum() > len(span)
        gaps = np.quantile(rows, 0.7 if panned else 0.25, axis=0)
        ranking = np.argsort(gaps)
        clear = len(classes) == 1 or gaps[ranking[0]] < CLEAR_LEAD * gaps[ranking[1]]
        label = _clip_subject(samples, before, span)
        if label not in classes[ranking[: math.ceil(len(classes) / 4)]]:
            label = classes[ranking[0]] if clear and gaps[ranking[0]] < SPAN_REACH else -1
        labels[span] = label
        changed |= label >= 0
    return changed


def _clip_subject(samples: Samples, labels: np.ndarray, span: np.ndarray) -> int:
    """The one class that fills much of this span's clip, if only a doubtful cut lies between them; else -1."""
    in_clip = labels[samples.clip == samples.clip[span[0]]]
    found = np.unique(in_clip[in_clip >= 0])
    if len(found) != 1 or (in_clip >= 0).mean() < 0.25:
        return -1
    for neighbour, later in ((span[0] - 1, span[0]), (span[-1] + 1, span[-1] + 1)):
        if 0 <= neighbour < len(labels) and samples.clip[neighbour] == samples.clip[span[0]]:
            across_cut = samples.shot[neighbour] != samples.shot[span[0]]
            if labels[neighbour] >= 0 and across_cut and samples.seam[later] < CERTAIN_CUT:
                return int(found[0])
    return -1
