"""The content of the report's sections, from a gallery and an exam."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tck.data.examples import Examples
from tck.data.runs import bounded_sample, runs
from tck.heads.gallery import Gallery
from tck.review import embedding_map, plots
from tck.review.diagnosis import Diagnosis
from tck.review.exam import Exam
from tck.review.matching import NO_MATCH
from tck.review.measures import in_words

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


def _queried(exam: Exam, thing: int) -> Content:
    picture = exam.evaluation.picture[thing]
    label = ", ".join(exam.evaluation.names[thing])
    return {"image": exam.thumbnails[picture], "label": label, "source": exam.files[picture].name}


def _nearest(exam: Exam, thing: int, number: int, count: int = 1) -> list[Content]:
    """The entries of one class that look most like a thing."""
    gallery = exam.model.gallery
    rows = gallery.entries[(gallery.examples.labels[gallery.entries] == number).any(axis=1)]
    embedding = exam.evaluation.found.embeddings[exam.evaluation.answer[thing]]
    nearest = rows[np.argsort(np.linalg.norm(gallery.vectors[rows] - embedding, axis=1))[:count]]
    return [_enrolled(gallery, row) for row in nearest]


def _mistake(exam: Exam, thing: int) -> Content:
    number = int(exam.evaluation.truth[thing].argmax())
    return {
        "number": number,
        "query": _queried(exam, thing),
        "causes": _nearest(exam, thing, exam.evaluation.guess[thing], 2),
        "own": _nearest(exam, thing, number)[0],
        "confidence": float(exam.evaluation.confidence[thing]),
    }


def untaught_named(exam: Exam) -> list[Content]:
    """The surest first, each beside what it was taken for."""
    result = exam.evaluation
    things = np.flatnonzero(result.untaught_named)
    return [
        {
            "query": _queried(exam, thing),
            "causes": _nearest(exam, thing, result.guess[thing], 2),
            "confidence": float(result.confidence[thing]),
        }
        for thing in things[np.argsort(-result.confidence[things], kind="stable")][:MOST_MISTAKES].tolist()
    ]


def test_section(exam: Exam) -> Content:
    result = exam.evaluation
    is_seen = result.is_taught & (result.answer != NO_MATCH)
    truth = result.truth.argmax(axis=1)
    wrong = np.flatnonzero(is_seen & ~result.is_guessed)
    wrong = wrong[np.argsort(-result.confidence[wrong], kind="stable")]
    turn = []
    seen = Counter[int]()
    for number in truth[wrong].tolist():
        turn.append(seen[number])
        seen[number] += 1
    classes = []
    for name, entry in exam.summary["per_class"].items():
        number = result.classes.index(name)
        rivals = Counter(result.guess[wrong[truth[wrong] == number]].tolist()).most_common(2)
        taken_for = ", ".join(f"{result.classes[rival]} ({count})" for rival, count in rivals)
        classes.append({"number": number, "name": name, "taken_for": taken_for, **entry})
    threshold = np.float32(exam.model.head.calibrator.threshold)
    confidence = result.confidence[result.is_taught]
    thresholds = np.unique([0, threshold, *np.quantile(confidence, np.linspace(0, 1, 101), method="lower")])
    curve = plots.coverage_curve(confidence, result.is_guessed[result.is_taught], thresholds)
    current = int(np.searchsorted(thresholds, threshold))
    shown = [] if result.has_boxes else wrong[np.argsort(turn, kind="stable")][:MOST_MISTAKES].tolist()
    taken_as = np.where(result.is_guessed, truth, result.guess)
    return {
        "summary": exam.summary,
        "mistake_count": len(wrong),
        "mistakes": [_mistake(exam, thing) for thing in shown],
        "untaught": [] if result.has_boxes else untaught_named(exam),
        "classes": sorted(classes, key=lambda row: row["right"]),
        "confusion_plot": plots.confusion_plot(truth[is_seen], taken_as[is_seen], len(result.classes)),
        "effects": [_effect(at, each[0], each[1], len(confidence)) for at, each in zip(thresholds, curve, strict=True)],
        "current": current,
        "coverage_plot": plots.coverage_plot(curve, curve[current]),
    }


def _effect(threshold: float, coverage: float, accuracy: float, count: int) -> str:
    names = round(coverage * count)
    right = f" Of those, {in_words(accuracy, names)} are right." if names else ""
    return f"At {threshold:.3f} it accepts {in_words(coverage, count)} of known things.{right}"


def doubted_labels(gallery: Gallery, diagnosis: Diagnosis, exam: Exam | None) -> list[Content]:
    """The model's own photos that look mislabelled, then the test pictures that do."""
    doubts = [
        {"query": _enrolled(gallery, each.row), "rival": _enrolled(gallery, each.rival)} for each in diagnosis.doubts
    ]
    if exam:
        for thing in diagnosis.doubted_tests:
            doubts.append(
                {"query": _queried(exam, thing), "rival": _nearest(exam, thing, exam.evaluation.guess[thing])[0]}
            )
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
