"""The report's own assessment of the model, on the workspace's test pictures."""

import dataclasses
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from tck.errors import TckError
from tck.model.desk import File
from tck.model.model import Model
from tck.review.assessment import assess
from tck.review.scoring import Scored
from tck.review.trials import Trial, trial_of
from tck.studio.inputs import test_table
from tck.studio.originals import test_files
from tck.studio.pictures import as_address
from tck.studio.screens.gather import card, tiles_of
from tck.studio.screens.label import track_facts
from tck.studio.wording import plain
from tck.studio.workspace import Values, Workspace

MOST_CARDS = 48
FRAMES_A_CLIP = 4  # of its mistakes that are shown, so that one clip does not crowd out the rest


def _tested(workspace: Workspace) -> tuple[Trial, list[str]]:
    """The trial, and why any file is not in it."""
    files = tuple(test_files(workspace))
    dates = tuple((workspace.root / file.source).stat().st_mtime_ns for file in files)
    return _trial(workspace, workspace.trained(), files, dates)


@lru_cache(1)
def _trial(workspace: Workspace, model: Model, files: tuple[File, ...], dates: object) -> tuple[Trial, list[str]]:
    faults: list[TckError] = []
    trial = trial_of(model, None)
    try:
        if files and model.classes:
            trial = trial_of(model, test_table(workspace, files), on_error=faults.append)
    except TckError as error:
        faults = faults or [error]
    return trial, [plain(workspace, str(fault)) for fault in faults]


def trials(workspace: Workspace) -> list[tuple[float, bool]]:
    """For each test photo: the confidence, and whether the best class is right."""
    scored = _tested(workspace)[0].scored
    return list(zip(scored.votes.confidence.tolist(), scored.right.tolist(), strict=True)) if scored else []


def review(workspace: Workspace) -> Values:
    trial, faults = _tested(workspace)
    assessment = assess(trial)
    examples = trial.model.examples

    def suspect(row: int, rather: str) -> Values:
        return {**track_facts(examples, np.flatnonzero(examples.track == examples.track[row])), "rather": rather}

    doubts = assessment.doubts[:MOST_CARDS]
    tests = {name: tiles for (shelf, name), tiles in tiles_of(workspace).items() if shelf == "test"}
    scenes = {} if trial.scored else trial.sections().get("scenes", {})
    return {
        "tone": assessment.tone,
        "verdict": assessment.verdict,
        "cautions": faults[:MOST_CARDS],
        "advice": [{**dataclasses.asdict(each), "reason": plain(workspace, each.reason)} for each in assessment.advice],
        "figures": class_figures(trial.summary),
        "doubts": [suspect(doubt.row, examples.classes[examples.labels[doubt.rival, 0]]) for doubt in doubts],
        "mislabelled": [suspect(row, name) for row, name in assessment.diagnosis.mislabelled[:MOST_CARDS]],
        "mistakes": _mistakes(workspace, trial.scored) if trial.scored else [],
        "scenes": [as_address(drawing["image"]) for drawing in scenes.get("drawings", ())],
        "colours": scenes.get("colours", {}),
        "tests": [{"name": name, **card(tiles)} for name, tiles in tests.items()],
    }


def class_figures(summary: Values) -> list[Values]:
    """The worst first."""
    figures = []
    for name, entry in summary.get("per_class", {}).items():
        measure = "accuracy" if "accuracy" in entry else "average_precision"
        figures.append({"name": name, "measure": measure, "figure": entry[measure], "count": entry["count"]})
    return sorted(figures, key=lambda each: each["figure"])


def _mistakes(workspace: Workspace, scored: Scored) -> list[Values]:
    by_file = defaultdict[Path, list[int]](list)
    for row in np.flatnonzero(scored.known & ~scored.right).tolist():
        by_file[scored.items[row].path].append(row)
    return [
        {
            "source": workspace.relative(path),
            "time": scored.items[row].time,
            "label": scored.items[row].labels[0],
            "answer": scored.head.classes[scored.votes.best[row]],
            "missed": len(rows),
        }
        for path, rows in by_file.items()
        for row in (part[len(part) // 2] for part in np.array_split(rows, min(len(rows), FRAMES_A_CLIP)))
    ][:MOST_CARDS]
