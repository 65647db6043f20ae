"""Spreading labels from photos into footage: to the frame most like each, along its span, and to look-alikes."""

import math
from itertools import pairwise

import numpy as np

from tck.gallery.samples import Samples, runs
from tck.media.images import open_thumbnail
from tck.neighbours import Index, blocks, squared_distances, unit

# Reaches are squared distances between unit embeddings; a lead is the nearest distance over the runner-up's.
REACH = 0.35  # with a clear lead
CLOSE = 0.15  # without one, once training is over
CLEAR_LEAD = 0.35
SAME_PICTURE = 6.0  # root mean square of grey levels between two thumbnails
CERTAIN_CUT = 4.0  # seam strength
ROUNDS = 3


def spread_labels(samples: Samples, cautious: bool = False) -> np.ndarray:
    """A class number for each sample, or -1 where no label reaches. The user's own labels never change.

    Training is `cautious`, because a network learns whatever it is told and so would confirm a wrong guess.
    """
    labels = samples.given[:, 0].copy()
    if not ((samples.clip >= 0) & (labels < 0)).any() or not (labels >= 0).any():
        return labels
    points = unit(samples.embedding)
    spans = [span for span in runs(samples.span) if samples.clip[span[0]] >= 0 and labels[span[0]] < 0]
    anchor, distance = _anchors(samples, points, labels, cautious)
    for span in spans:
        labels[span] = _along_span(points[span], anchor[span], distance[span], samples.seam[span])
    for _ in range(ROUNDS):
        spans = [span for span in spans if labels[span[0]] < 0]
        if not spans or not _grow(samples, points, labels, spans, cautious):
            break
    return labels


def _anchors(samples: Samples, points: np.ndarray, labels: np.ndarray, cautious: bool) -> tuple[np.ndarray, np.ndarray]:
    """The label, and the distance, of the photo that claims each frame as its closest."""
    anchor, distance = np.full(len(points), -1), np.full(len(points), np.inf)
    photos, frames = np.flatnonzero((samples.clip < 0) & (labels >= 0)), np.flatnonzero(samples.clip >= 0)
    if not len(photos):
        return anchor, distance
    nearest = frames[Index(points[frames]).nearest(points[photos])[1][:, 0]]
    to_spans = class_distances(points[photos], points[frames], samples.span[frames])[1]
    gaps, runners_up = np.partition(np.pad(to_spans, ((0, 0), (0, 1)), constant_values=np.inf), 1, axis=1)[:, :2].T
    convincing = (gaps < np.minimum(REACH, CLEAR_LEAD * runners_up)) | ((gaps < CLOSE) & (not cautious))
    # The frame must prefer the photo's class too: a stranger that resembles two classes would blur them.
    classes, to_classes = class_distances(points[nearest], points[photos], labels[photos])
    own = classes == labels[photos, None]
    convincing &= to_classes[own] <= (CLEAR_LEAD if cautious else 1) * np.where(own, np.inf, to_classes).min(axis=1)
    for at in np.argsort(-gaps, kind="stable"):
        if convincing[at]:
            anchor[nearest[at]], distance[nearest[at]] = labels[photos[at]], gaps[at]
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


def _grow(samples: Samples, points: np.ndarray, labels: np.ndarray, spans: list[np.ndarray], cautious: bool) -> bool:
    """Labels the spans that clearly look like one class, or plausibly continue a clip about one."""
    waiting = np.concatenate(spans)
    classes, to_classes = class_distances(points[waiting], points, labels)
    before, changed, start = labels.copy(), False, 0
    for span in spans:
        # Next to a pan, a span's first frames always resemble the last thing seen; most of it must agree.
        agreeing = 0.7 if (samples.shot == samples.shot[span[0]]).sum() > len(span) else 0.25
        gaps = np.quantile(to_classes[start : start + len(span)], agreeing, axis=0)
        start += len(span)
        ranking = np.argsort(gaps)
        nearest, runner_up = np.append(gaps[ranking], np.inf)[:2]
        others = waiting[samples.span[waiting] != samples.span[span[0]]]
        if cautious and len(others) and nearest < CLOSE:  # unlabelled things compete too
            rivals = squared_distances(points[span[:: len(span) // 32 + 1]], points[others]).min(axis=1)
            runner_up = min(runner_up, np.quantile(rivals, agreeing))
        label = _clip_subject(samples, before, span)
        if label not in classes[ranking[: math.ceil(len(classes) / 4)]]:
            label = classes[ranking[0]] if nearest < min(CLOSE, CLEAR_LEAD * runner_up) else -1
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


def spread_matrix(samples: Samples) -> np.ndarray:
    """`samples.given` with the spread labels filled in."""
    return np.column_stack([spread_labels(samples), samples.given[:, 1:]])


def keep_settled(samples: Samples, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Undoes any relabelling of the first `len(before)` samples, except in spans that a new photo is a frame of.

    A trained network can put a stranger right beside what it knows, so nearness cannot prove a claim on
    footage that is labelled already.
    """
    count, labels = len(before), after.copy()
    moved = np.flatnonzero((before >= 0) & (after[:count, 0] != before))
    frames, proven = np.flatnonzero(samples.clip[:count] >= 0), []
    photos = count + np.flatnonzero(samples.clip[count:] < 0)
    if len(moved) and len(photos):
        nearest = frames[Index(samples.embedding[frames]).nearest(samples.embedding[photos])[1][:, 0]]
        for photo, frame in zip(photos, nearest, strict=True):
            first, second = (open_thumbnail(samples.thumbnail[row]).astype(float) for row in (photo, frame))
            if np.sqrt(np.mean((first - second) ** 2)) < SAME_PICTURE:
                proven.append(samples.span[frame])
    unproven = moved[~np.isin(samples.span[moved], proven)]
    labels[unproven, 0] = before[unproven]
    return labels
