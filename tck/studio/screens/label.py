"""The footage's tracks, and the questions most worth asking about them."""

from collections import Counter
from functools import lru_cache
from pathlib import PureWindowsPath

import numpy as np

from tck.data.examples import Examples
from tck.data.runs import bounded_sample, runs
from tck.labels.questions import most_telling
from tck.model.model import Model
from tck.studio.workspace import Values, Workspace

PAGE = 48  # tracks
GUESSES = 9  # one for each digit's key
CHOSEN_FROM = 600  # frames, or one a track if that is more


def track_facts(examples: Examples, rows: np.ndarray) -> Values:
    number = int(np.bincount(examples.labels[rows, 0] + 1).argmax()) - 1
    return {
        "track": int(examples.track[rows[0]]),
        "source": PureWindowsPath(examples.source[rows[0]]).name,
        "start": float(np.nan_to_num(examples.time[rows[0]])),
        "end": float(np.nan_to_num(examples.time[rows[-1]])),
        "frames": len(rows),
        "label": examples.classes[number] if number >= 0 else None,
        "given": not examples.is_open[rows[0]],
        "sureness": float(examples.sureness[rows].mean()),
    }


@lru_cache(1)
def _footage(model: Model) -> list[Values]:
    examples = model.examples
    filmed = np.flatnonzero(examples.is_filmed)
    return [track_facts(examples, filmed[track]) for track in runs(examples.track[filmed])]


def tracks(workspace: Workspace, name: str | None = None, count: int = PAGE) -> Values:
    """The least sure first. `name` keeps one class's, or if it is empty, those with no label."""
    every = _footage(workspace.trained())
    frames = Counter[str]()
    for track in every:
        if track["label"] or not track["given"]:
            frames[track["label"] or ""] += track["frames"]
    name = name if name in frames else None
    wanted = [track for track in every if name in (None, track["label"] or "")]
    wanted.sort(key=lambda track: (track["given"], track["label"] is None, track["sureness"]))
    return {"frames": list(frames.items()), "only": name, "count": len(wanted), "tracks": wanted[:count]}


def question(workspace: Workspace, skipped: list[int] | None = None) -> Values:
    """The track whose label would teach most, with the frame to show and the model's guesses."""
    model = workspace.trained()
    examples = model.examples
    vectors = model.gallery.vectors
    is_open = examples.is_filmed & examples.is_open
    rows = np.flatnonzero(is_open & ~np.isin(examples.track, skipped or []))
    if not len(rows):
        return {"question": None, "skipped": bool(is_open.any())}
    rows = rows[bounded_sample(examples.track[rows], examples.is_frame[rows], CHOSEN_FROM)]
    found = model.head.vote(vectors[rows])
    at = next(most_telling(examples, rows, found.embeddings, 1 - found.confidence))
    row = rows[at]
    ranking = model.head.ranking(vectors[row], found.scores[at]) if model.classes else ()
    track = track_facts(examples, np.flatnonzero(examples.track == examples.track[row]))
    return {"question": {**track, "key": int(examples.key[row]), "guesses": [name for name, _ in ranking[:GUESSES]]}}
