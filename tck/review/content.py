"""The content of the report's sections, from a gallery and its votes on test images."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.examples import Examples
from tck.data.runs import bounded_sample, runs
from tck.heads.gallery import Gallery
from tck.labels.doubts import Doubt
from tck.review import embedding_map, plots
from tck.review.scoring import Scored

# These bound the page's size, whatever the size of the test set.
MOST_MISTAKES = 200
MOST_DOUBTS = 100
MAP_POINTS = 2000

Content = dict[str, Any]


def _shown(shown: Examples, row: int, label: str) -> Content:
    moment = "" if shown.clip[row] < 0 else f" at {shown.time[row]:.1f} s"
    return {"image": shown.thumbnail(row), "label": label, "source": f"{shown.source[row]}{moment}"}


def _enrolled(gallery: Gallery, row: int) -> Content:
    return _shown(gallery.examples, row, gallery.examples.classes[gallery.examples.labels[row, 0]])


def _queried(scored: Scored, row: int) -> Content:
    item = scored.items[row]
    return {"image": scored.thumbnails[row], "label": ", ".join(item.labels), "source": item.name}


def _mistake(gallery: Gallery, scored: Scored, row: int) -> Content:
    number = int(scored.truth[row].argmax())
    voters = gallery.entries[scored.votes.nearest[row]]
    causes = voters[(gallery.examples.labels[voters] == scored.votes.best[row]).any(axis=1)]

    def nearest_of(wanted: int) -> int:
        rows = gallery.entries[(gallery.examples.labels[gallery.entries] == wanted).any(axis=1)]
        return int(rows[np.linalg.norm(gallery.vectors[rows] - scored.embedding[row], axis=1).argmin()])

    return {
        "number": number,
        "query": _queried(scored, row),
        "causes": [_enrolled(gallery, cause) for cause in causes[:2].tolist() or [nearest_of(scored.votes.best[row])]],
        "own": _enrolled(gallery, nearest_of(number)),
        "confidence": float(scored.votes.confidence[row]),
    }


def test_section(gallery: Gallery, scored: Scored, summary: Content) -> Content:
    known = scored.known
    votes = scored.votes
    truth = scored.truth.argmax(axis=1)
    wrong = np.flatnonzero(known & ~scored.right)
    wrong = wrong[np.argsort(-votes.confidence[wrong], kind="stable")]
    turn = []
    seen = Counter[int]()
    for number in truth[wrong].tolist():
        turn.append(seen[number])
        seen[number] += 1

    classes = []
    for number, name in enumerate(gallery.examples.classes):
        if name in summary["per_class"]:
            rivals = Counter(votes.best[wrong[truth[wrong] == number]].tolist()).most_common(2)
            taken_for = ", ".join(f"{gallery.examples.classes[rival]} ({count})" for rival, count in rivals)
            classes.append({"number": number, "name": name, "taken_for": taken_for, **summary["per_class"][name]})

    threshold = np.float32(scored.head.calibration.threshold)
    confidence = votes.confidence[known]
    thresholds = np.unique([0, threshold, *np.quantile(confidence, np.linspace(0, 1, 101), method="lower")])
    curve = plots.coverage_curve(confidence, scored.right[known], thresholds)
    current = int(np.searchsorted(thresholds, threshold))
    return {
        "summary": summary,
        "mistake_count": len(wrong),
        "mistakes": [_mistake(gallery, scored, row) for row in wrong[np.argsort(turn, kind="stable")][:MOST_MISTAKES]],
        "classes": sorted(classes, key=lambda row: row["accuracy"]),
        "confusion_plot": plots.confusion_plot(
            truth[known], np.where(scored.right, truth, votes.best)[known], len(gallery.examples.classes)
        ),
        "curve": np.column_stack([thresholds, curve]).round(4).tolist(),
        "current": current,
        "coverage_plot": plots.coverage_plot(curve, curve[current]),
    }


def doubted_labels(
    gallery: Gallery, own: Sequence[Doubt], scored: Scored | None, tests: Sequence[int]
) -> list[Content]:
    """The model's own photos that look mislabelled, then the test pictures that do."""
    doubts = [{"query": _enrolled(gallery, doubt.row), "rival": _enrolled(gallery, doubt.rival)} for doubt in own]
    if scored:
        for row in tests:
            rival = gallery.entries[scored.votes.nearest[row, 0]]
            doubts.append({"query": _queried(scored, row), "rival": _enrolled(gallery, rival)})
    return doubts


def map_section(examples: Examples, vectors: np.ndarray, rows: np.ndarray) -> Content:
    rows = rows[bounded_sample(examples.track[rows], examples.is_frame[rows], MAP_POINTS)]
    photos = rows[~examples.is_frame[rows]]
    rows = np.union1d(rows[examples.is_frame[rows]], photos[:: len(photos) // (MAP_POINTS // 2) + 1])
    shown = examples.take(rows)
    labels = examples.labels[rows, 0]
    classes = examples.classes
    layout = embedding_map.lay_out(vectors[rows], ~shown.is_frame)
    shots = [shot for shot in runs(shown.shot) if shown.is_filmed[shot[0]]]
    names = [*classes, "no label"]
    return {
        "side": embedding_map.SIDE,
        "tile": embedding_map.TILE,
        "dots": np.column_stack([layout.places, labels]).tolist(),
        "tiles": [
            {"x": layout.places[row, 0], "y": layout.places[row, 1], **_shown(shown, row, names[labels[row]])}
            for row in layout.tiles
        ],
        "paths": [
            {"clip": shown.clip[shot[0]], "number": labels[shot[0]], "points": layout.places[shot].ravel().tolist()}
            for shot in shots
        ],
        "clips": list({shown.clip[shot[0]]: Path(shown.source[shot[0]]).name for shot in shots}.items()),
    }
