"""What each screen shows, as plain values."""

import dataclasses
import io
from collections import Counter
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tck.api.info import describe
from tck.data.examples import Examples
from tck.data.runs import bounded_sample, runs
from tck.errors import TckError
from tck.labels.suggest import frames_to_label
from tck.media.images import fit, read_image
from tck.media.paths import is_video, natural_key
from tck.media.video import Reader
from tck.review.assessment import assess
from tck.review.scoring import Scored
from tck.review.trials import Trial, trial_of
from tck.studio.actions import JOURNAL, undoable
from tck.studio.workspace import EMPTY, FOOTAGE, MARKER, TEST, Workspace, token

TILE = 160  # pixels
STRIP = 8  # frames that stand for a track
TILES_A_CLASS = 8
PAGE = 48
ASKED = 8
CHOSEN_FROM = 600  # frames, or one a track if that is more
Values = dict[str, Any]


def overview(workspace: Workspace) -> Values:
    folders = [*workspace.classes().values(), *(workspace.root / shelf for shelf in (FOOTAGE, EMPTY))]
    places = (*folders, *(workspace.notes / name for name in (JOURNAL, "taken.json", "touched")))
    return _overview(
        workspace, workspace.revision, tuple((path, path.stat().st_mtime_ns) for path in places if path.exists())
    )


@lru_cache(1)
def _overview(workspace: Workspace, *_: object) -> Values:
    """The other arguments change whenever the result may."""
    model = workspace.model()
    things, others = workspace.waiting()
    held = {name: [] for name in model.classes} if model else dict[str, list[np.ndarray]]()
    filmed = model.examples.frames_a_class() if model else {}
    for rows in runs(model.collection.track) if model else ():
        for name in model.collection.names[rows[0]] if model else ():
            held[name].append(rows)
    folders = workspace.classes()
    classes = []
    # A folder whose files were all taken in is a class only while the model says so.
    unseen = [
        name
        for name, files in things.items()
        if files or ((folders[name] / MARKER).exists() and not workspace.files(folders[name]))
    ]
    for name in sorted({*held, *unseen}, key=natural_key):
        files = things.get(name, [])
        tracks = held.get(name, [])
        clips = sum(map(is_video, files)) + sum(bool(model and model.collection.is_frame[rows[0]]) for rows in tracks)
        classes.append(
            {
                "name": name,
                "photos": len(files) + len(tracks) - clips,
                "clips": clips,
                "frames": filmed.get(name, 0),
                "new": len(files),
                "tiles": _tiles(workspace, files, tracks, TILES_A_CLASS),
            }
        )
    facts = describe(model, "") if model else None
    return {
        "name": workspace.name,
        "folder": str(workspace.root),
        "classes": classes,
        **{shelf: _shelf(workspace, shelf, others[shelf]) for shelf in (FOOTAGE, EMPTY)},
        "model": facts
        and {**{key: facts[key] for key in facts if key not in ("config", "versions")}, "revision": workspace.revision},
        "undo": undoable(workspace),
    }


def _shelf(workspace: Workspace, shelf: str, waiting: list[Path]) -> Values:
    files = workspace.files(workspace.root / shelf)
    tiles = [
        {"file": workspace.relative(file), "clip": is_video(file), "fixed": file not in waiting}
        for file in files[-TILES_A_CLASS:]
    ]
    return {"count": len(files), "new": len(waiting), "tiles": tiles}


def _tiles(workspace: Workspace, files: list[Path], tracks: list[np.ndarray], most: int) -> list[Values]:
    """The newest first."""
    tiles: list[Values] = [{"file": workspace.relative(file), "clip": is_video(file)} for file in files[::-1][:most]]
    for rows in tracks[::-1][: most - len(tiles)]:
        collection = workspace.trained().collection
        tiles.append({"track": int(collection.track[rows[0]]), "clip": bool(collection.is_frame[rows[0]])})
    return tiles


def class_tiles(workspace: Workspace, name: str) -> list[Values]:
    model = workspace.model()
    tracks = [rows for rows in runs(model.collection.track) if name in model.collection.names[rows[0]]] if model else []
    return _tiles(workspace, workspace.waiting()[0].get(name, []), tracks, 10 * PAGE)


def _track(examples: Examples, rows: np.ndarray) -> Values:
    number = int(np.bincount(examples.labels[rows, 0] + 1).argmax()) - 1
    return {
        "track": int(examples.track[rows[0]]),
        "source": Path(examples.source[rows[0]]).name,
        "start": float(np.nan_to_num(examples.time[rows[0]])),
        "end": float(np.nan_to_num(examples.time[rows[-1]])),
        "frames": len(rows),
        "label": examples.classes[number] if number >= 0 else None,
        "given": bool(examples.given[rows[0], 0] >= 0),
        "sureness": float(examples.sureness[rows].mean()),
    }


def _footage(examples: Examples) -> list[np.ndarray]:
    filmed = np.flatnonzero(examples.is_filmed)
    return [filmed[track] for track in runs(examples.track[filmed])]


def tracks(workspace: Workspace, name: str | None, start: int) -> Values:
    """The least sure first. `name` keeps one class's, or if it is empty, those with no label."""
    model = workspace.trained()
    every = [_track(model.examples, rows) for rows in _footage(model.examples)]
    frames = Counter[str]()
    for track in every:
        frames[track["label"] or ""] += track["frames"]
    wanted = [track for track in every if name in (None, track["label"] or "")]
    wanted.sort(key=lambda track: (track["given"], track["label"] is None, track["sureness"]))
    return {"frames": list(frames.items()), "count": len(wanted), "tracks": wanted[start : start + PAGE]}


def questions(workspace: Workspace) -> list[Values]:
    """The tracks whose labels would teach most, each with the frame to show and the model's guesses."""
    model = workspace.trained()
    examples = model.examples
    vectors = model.gallery.vectors
    rows = np.flatnonzero(examples.is_filmed & examples.is_open)
    rows = rows[bounded_sample(examples.track[rows], examples.is_frame[rows], CHOSEN_FROM)] if len(rows) else rows
    confidence = np.zeros(len(examples))
    asked = dict[int, Values]()
    if model.classes and len(rows):
        confidence[rows] = model.head.vote(vectors[rows]).confidence
    for row in islice(frames_to_label(examples, vectors, confidence, rows), 4 * ASKED) if len(rows) else ():
        track = _track(examples, np.flatnonzero(examples.track == examples.track[row]))
        ranking = model.head.ranking(vectors[row], model.head.vote(vectors[[row]]).scores[0]) if model.classes else ()
        asked.setdefault(
            track["track"], {**track, "key": int(examples.key[row]), "guesses": [name for name, _ in ranking[:9]]}
        )
        if len(asked) == ASKED:
            break
    return list(asked.values())


def tested(workspace: Workspace) -> Trial:
    files = tuple((name, file, token(file)) for name, files in workspace.labelled(TEST).items() for file in files)
    model = workspace.trained()
    return _tested(workspace, files, workspace.revision) if files and model.classes else Trial(model)


@lru_cache(1)
def _tested(workspace: Workspace, *_: object) -> Trial:
    """The other arguments are all that the result depends on."""
    table = workspace.table("test.csv", workspace.labelled(TEST))
    return trial_of(workspace.trained(), table, on_error=lambda _: None)


def trials(workspace: Workspace) -> list[tuple[float, bool]]:
    """For each test photo: the confidence, and whether the best class is right."""
    scored = tested(workspace).scored
    return list(zip(scored.votes.confidence.tolist(), scored.right.tolist(), strict=True)) if scored else []


def review(workspace: Workspace) -> Values:
    trial = tested(workspace)
    assessment = assess(trial)
    examples = trial.model.examples

    def suspect(row: int, rather: str) -> Values:
        return {**_track(examples, np.flatnonzero(examples.track == examples.track[row])), "rather": rather}

    doubts = assessment.doubts[:PAGE]
    return {
        "tone": assessment.tone,
        "verdict": assessment.verdict,
        "advice": [*map(dataclasses.asdict, assessment.advice)],
        "doubts": [suspect(doubt.row, examples.classes[examples.labels[doubt.rival, 0]]) for doubt in doubts],
        "mislabelled": [suspect(row, name) for row, name in assessment.diagnosis.mislabelled[:PAGE]],
        "tests": [[name, len(files)] for name, files in workspace.labelled(TEST).items()],
        "mistakes": _mistakes(workspace, trial.scored) if trial.scored else [],
    }


def _mistakes(workspace: Workspace, scored: Scored) -> list[Values]:
    return [
        {
            "file": workspace.relative(scored.items[row].path),
            "label": scored.items[row].labels[0],
            "answer": scored.head.classes[scored.votes.best[row]],
        }
        for row in np.flatnonzero(scored.known & ~scored.right)[:PAGE].tolist()
    ]


def _jpeg(images: list[np.ndarray], side: int = TILE) -> bytes:
    Image.fromarray(np.hstack([fit(image, side) for image in images])).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()


def file_picture(workspace: Workspace, file: str) -> bytes:
    path = workspace.file(file)
    return _jpeg([next(iter(Reader(path))).pixels(2 * TILE) if is_video(path) else read_image(path)])


def held_picture(workspace: Workspace, column: str, value: int, frames: int) -> bytes:
    """The row with this key, or so many frames of this track, side by side."""
    model = workspace.trained()
    held = model.examples if value in getattr(model.examples, column) else model.collection
    if not len(rows := np.flatnonzero(getattr(held, column) == value)):
        raise TckError("The model no longer holds that picture. Reload the page.")
    return _jpeg(
        list(held.images(rows[np.linspace(0, len(rows) - 1, frames).astype(int)])),
        TILE if column == "track" else 2 * TILE,
    )
