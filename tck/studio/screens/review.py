"""The report's own assessment of the model, on the workspace's test pictures."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from tck.data.inputs import File
from tck.data.marks import Role
from tck.data.runs import evenly
from tck.errors import TckError
from tck.model.model import Model
from tck.project.calibrating import by_labels
from tck.review.diagnosis import diagnose
from tck.review.exam import Exam, examine
from tck.review.findings import next_steps, verdict
from tck.review.matching import NO_MATCH
from tck.review.measures import in_words
from tck.review.scenes import scenes_section
from tck.studio.originals import test_files, tracks_by_source
from tck.studio.pictures import as_address
from tck.studio.screens.gather import card, tiles_of
from tck.studio.screens.label import track_facts
from tck.studio.wording import in_percent, plain
from tck.studio.workspace import Values, Workspace

MOST_CARDS = 48
FRAMES_A_CLIP = 4  # of its mistakes that are shown, so that one clip does not crowd out the rest


TESTS = Path("Test photos")  # as messages call them


def tested(workspace: Workspace) -> tuple[Exam | None, list[str]]:
    """The exam, and why any file is not in it."""
    files = tuple(test_files(workspace))
    exam, faults = _exam(workspace.trained(), files, tuple(file.path.stat().st_mtime_ns for file in files))
    return exam, [plain(workspace, fault) for fault in faults]


@lru_cache(1)
def _exam(model: Model, files: tuple[File, ...], dates: object) -> tuple[Exam | None, list[TckError]]:
    faults: list[TckError] = []
    if not files or not model.classes:
        return None, faults
    try:
        return examine(model, files, TESTS, on_error=faults.append, with_thumbnails=True), faults
    except TckError as error:
        return None, faults or [error]


def trials(workspace: Workspace) -> list[tuple[float, bool]]:
    """For each thing in the tests: the confidence, and whether the best class is right."""
    exam = tested(workspace)[0]
    return (
        list(zip(exam.evaluation.confidence.tolist(), exam.evaluation.is_guessed.tolist(), strict=True)) if exam else []
    )


def set_threshold(workspace: Workspace, threshold: float) -> None:
    workspace.trained()
    workspace.set_threshold(threshold)


def calibrate(workspace: Workspace) -> None:
    if not (files := test_files(workspace)):
        raise TckError("There are no test photos to set the threshold by. Add some first.")
    workspace.calibrate(TESTS, partial(by_labels, tests=files, name=TESTS))


def review(workspace: Workspace) -> Values:
    model = workspace.trained()
    exam, faults = tested(workspace)
    diagnosis = diagnose(model, exam)
    examples = model.examples

    def suspect(row: int, rather: str) -> Values:
        return {**track_facts(examples, np.flatnonzero(examples.track == examples.track[row])), "rather": rather}

    doubts = diagnosis.doubts[:MOST_CARDS]
    tests = {name: tiles for (shelf, name), tiles in tiles_of(workspace).items() if shelf == "test"}
    scenes = scenes_section(exam) if exam and exam.evaluation.has_boxes else {}
    tone, sentence = verdict(model, exam)
    return {
        "tone": tone,
        "verdict": sentence,
        "cautions": faults[:MOST_CARDS],
        "advice": [
            {**vars(each), "reason": in_percent(each.reason)} for each in next_steps(model, exam, diagnosis, examples)
        ],
        "figures": class_figures(exam.summary) if exam else [],
        "doubts": [suspect(doubt.row, examples.classes[examples.labels[doubt.rival, 0]]) for doubt in doubts],
        "doubted_tests": _doubted_tests(workspace, exam, diagnosis.doubted_tests[:MOST_CARDS]) if exam else [],
        "mislabelled": [suspect(row, name) for row, name in diagnosis.mislabelled[:MOST_CARDS]],
        "mistakes": _mistakes(workspace, exam) if exam and not scenes else [],
        "scenes": [as_address(drawing["image"]) for drawing in scenes.get("drawings", ())],
        "colours": scenes.get("colours", {}),
        "tests": [{"name": name, **card(tiles)} for name, tiles in tests.items()],
    }


def class_figures(summary: Values) -> list[Values]:
    """The worst first."""
    figures = [
        {"name": name, "right": entry["right"], "words": in_words(entry["right"], entry["count"])}
        for name, entry in summary["per_class"].items()
    ]
    return sorted(figures, key=lambda each: each["right"])


def _mistakes(workspace: Workspace, exam: Exam) -> list[Values]:
    result = exam.evaluation
    by_file = defaultdict[Path, list[int]](list)
    for thing in np.flatnonzero(result.is_taught & ~result.is_guessed & (result.guess != NO_MATCH)).tolist():
        by_file[exam.files[result.picture[thing]].path].append(thing)
    return [
        {
            "source": workspace.relative(path),
            "time": exam.files[result.picture[thing]].time,
            "label": result.names[thing][0],
            "answer": result.classes[result.guess[thing]],
            "missed": len(things),
        }
        for path, things in by_file.items()
        for thing in evenly(things, FRAMES_A_CLIP)
    ][:MOST_CARDS]


def _doubted_tests(workspace: Workspace, exam: Exam, things: Sequence[int]) -> list[Values]:
    result = exam.evaluation
    tracks = tracks_by_source(workspace, Role.TEST)
    files = [exam.files[result.picture[thing]] for thing in things]
    return [
        {
            "source": (source := workspace.relative(file.path)),
            "time": file.time,
            "track": None if file.has_zones or file.time is not None else tracks.get(source),
            "label": result.names[thing][0],
            "rather": result.classes[result.guess[thing]],
        }
        for thing, file in zip(things, files, strict=True)
    ]
